// Which version of the schema is this store at, and which indexes has it been given?
MATCH (s:ClaimgraphStore {name: 'claimgraph'})
RETURN s.schema_version, s.indexes
