// End relationships. Each leaves a FORMERLY in its place, so that plain patterns match only the present.
UNWIND $rows AS row
MATCH (source:Record {id: row.source}) USING INDEX source:Record(id)
MATCH (target:Record {id: row.target}) USING INDEX target:Record(id)
MATCH (source)-[r]->(target) WHERE type(r) = row.type
CREATE (source)-[former:FORMERLY]->(target)
SET former = properties(r), former._type = row.type, former._ended = row.ended
DELETE r
