// The records `n` under these keys of one index, oldest first, that follow $after and meet the filter.
OPTIONAL MATCH (last:Record {id: $after}) USING INDEX SEEK last:Record(id)
WITH coalesce(last._born, -1) AS after_born
UNWIND $lists.keys AS key
CALL (key, after_born) {
  MATCH (n:Record) USING INDEX SEEK n:Record({{index}}, _born)
  WHERE n.{{index}} = key AND after_born <= n._born <= $known_at AND (n._born > after_born OR n.id > $after)
  WITH n ORDER BY n.{{index}}, n._born
  {{as_known}}
  WITH n, p WHERE p IS NULL OR
  {{admitted}}
  RETURN n, p ORDER BY n.{{index}}, n._born, n.id LIMIT $limit
}
WITH n, p ORDER BY n._born, n.id LIMIT $limit
