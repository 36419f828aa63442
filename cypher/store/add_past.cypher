// Restore versions that have ended.
UNWIND $lists.rows AS row
MATCH (record:Record {id: row.fields.id}) USING INDEX SEEK record:Record(id)
CREATE (record)-[:HAD_VERSION]->(n:PastVersion {org_id: $org})
{{store_fields}}
