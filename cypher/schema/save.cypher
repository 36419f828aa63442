// Note that the schema is in place.
MERGE (s:ClaimgraphStore {name: 'claimgraph'})
SET s.schema_version = $version, s.indexes = $indexes
