// Create relationships of one type.
UNWIND $rows AS row
MATCH (source:Record {id: row[0]}) USING INDEX source:Record(id)
MATCH (target:Record {id: row[1]}) USING INDEX target:Record(id)
CREATE (source)-[r:{{type}}]->(target)
SET r = row[2]
