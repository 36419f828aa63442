// The next $limit records `n` of one type, oldest first.
MATCH (n:Record) USING INDEX SEEK n:Record(_by_all, _born)
WHERE n._by_all = $key AND $after_born <= n._born <= $known_at AND (n._born > $after_born OR n.id > $after)
WITH n ORDER BY n._by_all, n._born, n.id LIMIT $limit
