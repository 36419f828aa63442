// Overwrite versions, current or past, and keep nothing of what they were.
UNWIND $lists.rows AS row
MATCH (record:Record {id: row.fields.id}) USING INDEX SEEK record:Record(id)
WHERE record.org_id = $org
UNWIND [record] + [(record)-[:HAD_VERSION]->(past) | past] AS n
WITH row, n WHERE n._began = row.fields._began
{{store_fields}}
