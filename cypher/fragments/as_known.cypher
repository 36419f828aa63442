// The properties of the record `n` as they stood at the sequence $known_at.
CALL (n) {
  WITH properties(n) AS now
  RETURN CASE
    WHEN now._began <= $known_at THEN now
    ELSE head([(n)-[:HAD_VERSION]->(past) WHERE past._began <= $known_at < past._ended | properties(past)])
  END AS p
}
