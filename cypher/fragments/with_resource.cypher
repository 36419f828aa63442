// Keep the events `e` of the wanted kinds whose records meet the filter, and give the first $limit.
WITH e WHERE ($lists.kinds IS NULL OR e.kind IN $lists.kinds)
  AND ($kind_prefix = '' OR e.kind STARTS WITH $kind_prefix)
  AND ($lists.visibilities IS NULL OR e.visibility IN $lists.visibilities)
OPTIONAL MATCH (n:Record {id: e.resource_id}) USING INDEX SEEK n:Record(id)
WHERE n.org_id = $org
{{as_known}}
WITH e, n, p WHERE
{{admitted}}
WITH e, n, p ORDER BY e.org_id, e.sequence LIMIT $limit
RETURN collect([labels(n),
{{packed}}
,
{{event}}
])
