// Which claims rest on a source, at any distance, and which of them would fall without it?
// $org_id: the organization's id
// $source_ref: the source's reference, exactly as it is stored
MATCH (observation:Observation {org_id: $org_id, source_ref: $source_ref})
MATCH (observation)-[:SUPPORTS*1..]->(claim)
WITH DISTINCT claim
RETURN claim.id AS id,
  claim.statement AS statement,
  claim.status AS status,
  EXISTS { (:Observation {source_ref: $source_ref})-[:SUPPORTS]->(claim) } AS cites_it,
  claim.status IN ['active', 'disputed'] AND NOT EXISTS {
    MATCH (claim)<-[links:SUPPORTS*1..]-(other)
    WHERE all(link IN links WHERE endNode(link).status IN ['active', 'disputed'])
    WITH DISTINCT other
    WHERE other:Observation AND other.retractions IS NULL AND other.purged IS NULL AND other.approved_as IS NULL
      AND coalesce(other.source_ref <> $source_ref, true)
    RETURN other
  } AS would_fall
ORDER BY would_fall DESC, id
