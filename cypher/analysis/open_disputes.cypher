// Which claims are disputed, and by what? The one that most live claims rest on comes first.
// $org_id: the organization's id
MATCH (claim:Claim {org_id: $org_id, status: 'disputed'})
WITH claim, {unverified: 0, asserted: 1, verified: 2, policy_approved: 3} AS rank
CALL (claim) {
  MATCH (claim)-[links:SUPPORTS*1..]->(dependant)
  WHERE all(link IN links WHERE endNode(link).status IN ['active', 'disputed'])
  RETURN count(DISTINCT dependant) AS dependants
}
RETURN claim.id AS id,
  claim.statement AS statement,
  claim.dispute_reasons AS reasons,
  dependants,
  COLLECT {
    MATCH (source)-[link:CONTRADICTS]->(claim)
    WHERE link.dismissed_by IS NULL
      AND coalesce(source.status, 'active') IN ['active', 'disputed']
      AND source.retractions IS NULL AND source.purged IS NULL
    RETURN source.id ORDER BY source.id
  } AS contradicted_by,
  COLLECT {
    MATCH (support {status: 'disputed'})-[:SUPPORTS]->(claim)
    WHERE 'disputed_support' IN claim.dispute_reasons AND rank[support.trust] >= rank[claim.trust]
    RETURN support.id ORDER BY support.id
  } AS disputed_supports,
  COLLECT {
    // _by_topic is equal for claims with one organization, subject, project and attribute.
    MATCH (rival:Record {_by_topic: claim._by_topic})
    WHERE rival._born IS NOT NULL AND rival.status IN ['active', 'disputed'] AND rival.value <> claim.value
      AND all(start IN [rival.valid_from, claim.valid_from]
        WHERE all(end IN [rival.valid_to, claim.valid_to] WHERE end IS NULL OR start < end))
      AND CASE rival.visibility
        WHEN 'organization' THEN true
        WHEN 'team' THEN claim.visibility <> 'organization' AND claim.workspace_id = rival.workspace_id
        ELSE claim.visibility = 'private' AND claim.actor_id = rival.actor_id
      END
    RETURN rival.id ORDER BY rival.id
  } AS rivals
ORDER BY dependants DESC, id
