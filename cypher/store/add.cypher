// Create records of one type.
UNWIND $lists.rows AS row
CREATE (n:{{label}}:Record {org_id: $org})
{{store_fields}}
