// Every relationship, current or ended, that leads to or from these records.
UNWIND $lists.ids AS id
MATCH (n:Record {id: id}) USING INDEX SEEK n:Record(id)
WHERE n.org_id = $org
MATCH (n)-[r]-() WHERE r._began <= $known_at
WITH DISTINCT r
RETURN collect([startNode(r).id, type(r), endNode(r).id, properties(r)])
