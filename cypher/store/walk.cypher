// What lies within a number of hops of these records, and by which relationships?
// DISTINCT lets the planner search breadth first, so it visits each node once and never lists paths.
UNWIND $lists.frontier AS id
MATCH (start:Record {id: id}) USING INDEX SEEK start:Record(id)
WHERE start.org_id = $org AND start._born <= $known_at
CALL (start) {
  MATCH (start){{tail}}[path:{{types}}*0..{{hops_before_last}}]{{tip}}(near)
  WHERE all(r IN path WHERE
  {{held}}
  )
  RETURN DISTINCT near
}
WITH DISTINCT near
CALL (near) {
  MATCH (near){{tail}}[r:{{types}}]{{tip}}(n) WHERE
  {{held}}
  RETURN n, [near.id, coalesce(r._type, type(r)),
    [name IN keys(r) WHERE NOT name STARTS WITH '_' | [name, r[name]]]] AS edge
  UNION ALL
  WITH near WHERE $with_frontier
  RETURN near AS n, null AS edge
}
WITH n, collect(edge) AS edges
{{as_known}}
WITH n, p, edges WHERE p IS NULL OR
{{admitted}}
WITH n, p, edges ORDER BY n.id IN $lists.kept DESC, n._born, n.id LIMIT $limit
RETURN collect([labels(n),
{{packed}}
, edges])
