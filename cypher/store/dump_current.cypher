// A page of records, as they stood.
{{next_records}}
{{as_known}}
RETURN collect([n._born, n.id, labels(n),
{{packed}}
])
