// What these records are indexed by, each with the salt of the version that it now has.
UNWIND $ids AS id MATCH (n:Record {id: id}) USING INDEX SEEK n:Record(id) WHERE n.org_id = $org
RETURN collect([id, n._salt, [name IN keys(n) WHERE name STARTS WITH $prefix | [name, n[name]]]])
