// Create relationships of one type.
UNWIND $lists.rows AS row
MATCH (source:Record {id: row[0]}) USING INDEX SEEK source:Record(id)
MATCH (target:Record {id: row[1]}) USING INDEX SEEK target:Record(id)
CREATE (source)-[r:{{type}}]->(target)
SET r = row[2]
