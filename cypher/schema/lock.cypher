// Hold off other migrations and every organization's writers, and only then read the schema's version.
MATCH (s:ClaimgraphStore {name: 'claimgraph'})
SET s._lock = true
REMOVE s._lock
WITH s
CALL () {
  MATCH (head:Ledger) WHERE head.org_id > '' AND head.access_sequence IS NOT NULL
  SET head._lock = true
  REMOVE head._lock
}
RETURN s.schema_version, s.indexes
