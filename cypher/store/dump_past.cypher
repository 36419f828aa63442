// The versions that had ended, for a page of records.
{{next_records}}
RETURN collect([n._born, n.id, labels(n), [
  p IN [(n)-[:HAD_VERSION]->(past) WHERE past._ended <= $known_at | properties(past)] |
  {{packed}}
]])
