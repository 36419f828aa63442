// Give records new versions. The ones that they replace become history.
UNWIND $lists.rows AS row
MATCH (n:Record {id: row.fields.id}) USING INDEX SEEK n:Record(id)
WHERE n.org_id = $org
FOREACH (_ IN CASE WHEN row.ledgered THEN [1] ELSE [] END |
  CREATE (n)-[:HAD_VERSION]->(past:PastVersion)
  SET past = properties(n), past._ended = row.fields._began
)
{{store_fields}}
