// End relationships. Each leaves a FORMERLY in its place, so that plain patterns match only the present.
UNWIND $lists.rows AS row
MATCH (source:Record {id: row.source}) USING INDEX SEEK source:Record(id)
MATCH (target:Record {id: row.target}) USING INDEX SEEK target:Record(id)
// With both ends fixed first, Neo4j looks from the one that has fewer relationships.
WITH row, source, target SKIP 0
MATCH (source)-[r]->(target) WHERE type(r) = row.type
CREATE (source)-[former:FORMERLY]->(target)
SET former = properties(r), former._type = row.type, former._ended = row.ended
DELETE r
