// These records, as they stood.
UNWIND $lists.ids AS id
MATCH (n:Record {id: id}) USING INDEX SEEK n:Record(id)
WHERE n.org_id = $org AND n._born <= $known_at
{{as_known}}
RETURN collect([labels(n),
{{packed}}
])
