// How many of the records under these keys of one index, that meet a filter, have each value of a field?
UNWIND $lists.keys AS key
MATCH (n:Record) USING INDEX SEEK n:Record({{index}}, _born)
WHERE n.{{index}} = key AND n._born <= $known_at
{{as_known}}
WITH p WHERE p[$field] IS NOT NULL AND
{{admitted}}
WITH p[$field] AS value, count(*) AS records
RETURN collect([value, records])
