// Every version of these records, oldest first.
UNWIND $lists.ids AS id
MATCH (n:Record {id: id}) USING INDEX SEEK n:Record(id)
WHERE n.org_id = $org
UNWIND [properties(n)] + [(n)-[:HAD_VERSION]->(past) | properties(past)] AS p
WITH n, p WHERE p._began <= $known_at
WITH n, p ORDER BY p._began
RETURN collect([labels(n),
{{packed}}
])
