// The relationships, current and ended, that lead to a page of records.
{{next_records}}
RETURN collect([n._born, n.id, [
  (n)<-[r]-(source:Record) WHERE r._began <= $known_at | [source.id, type(r), properties(r)]
]])
