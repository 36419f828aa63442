// Overwrite the properties of relationships, current or ended.
UNWIND $lists.rows AS row
MATCH (source:Record {id: row[0]}) USING INDEX SEEK source:Record(id)
MATCH (target:Record {id: row[1]}) USING INDEX SEEK target:Record(id)
WITH row, source, target SKIP 0
MATCH (source)-[r]->(target) WHERE coalesce(r._type, type(r)) = row[3] AND r._began = row[2]._began
SET r = row[2]
