// Which relationships of some types lead on from these records? The records themselves are not read.
UNWIND $lists.ids AS id
MATCH (near:Record {id: id}) USING INDEX SEEK near:Record(id)
WHERE near.org_id = $org
MATCH (near){{tail}}[r:{{types}}]{{tip}}() WHERE
{{held}}
RETURN collect([startNode(r).id, coalesce(r._type, type(r)), endNode(r).id,
  [name IN keys(r) WHERE NOT name STARTS WITH '_' | [name, r[name]]]])
