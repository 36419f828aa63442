// Create records of one type.
UNWIND $rows AS row
CREATE (n:{{label}}:Record {org_id: $org})
{{store_fields}}
