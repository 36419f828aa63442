// Which organization holds this record?
MATCH (n:Record {id: $id}) USING INDEX SEEK n:Record(id)
RETURN n.org_id
