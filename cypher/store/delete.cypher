// Remove records, with their history and relationships.
UNWIND $lists.ids AS id
MATCH (n:Record {id: id}) USING INDEX SEEK n:Record(id)
WHERE n.org_id = $org
FOREACH (past IN [(n)-[:HAD_VERSION]->(version) | version] | DETACH DELETE past)
DETACH DELETE n
