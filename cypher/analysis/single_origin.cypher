// Which live claims have all their support from one source, however many observations that is?
// $org_id: the organization's id
MATCH (claim:Claim {org_id: $org_id})
WHERE claim.status IN ['active', 'disputed']
CALL (claim) {
  MATCH (claim)<-[links:SUPPORTS*1..]-(root)
  WHERE all(link IN links WHERE endNode(link).status IN ['active', 'disputed'])
    AND root:Observation AND root.retractions IS NULL AND root.purged IS NULL AND root.approved_as IS NULL
  // A second origin settles it, so the search stops there. Do not put DISTINCT root before this:
  // Neo4j 5.26 then takes this DISTINCT to be redundant, and drops it.
  WITH DISTINCT root.source_type AS type, root.source_ref AS ref LIMIT 2
  RETURN collect([type, ref]) AS origins
}
WITH claim, origins WHERE size(origins) = 1
RETURN claim.id AS id,
  claim.statement AS statement,
  claim.status AS status,
  origins[0][0] AS source_type,
  origins[0][1] AS source_ref
ORDER BY id
