// How many records under these keys of one index meet a filter?
UNWIND $lists.keys AS key
MATCH (n:Record) USING INDEX SEEK n:Record({{index}}, _born)
WHERE n.{{index}} = key AND n._born <= $known_at
{{as_known}}
WITH p WHERE
{{admitted}}
RETURN count(*)
