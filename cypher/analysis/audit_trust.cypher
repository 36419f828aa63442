// Is any claim trusted above its evidence, or above its author's ceiling? A healthy graph gives no rows.
// $org_id: the organization's id
MATCH (claim:Claim {org_id: $org_id})
WITH claim,
  {unverified: 0, asserted: 1, verified: 2, policy_approved: 3} AS rank,
  // An approval is of one claim, so a claim passes on no more than verified.
  {unverified: 0, asserted: 1, verified: 2, policy_approved: 2} AS passed_on
CALL (claim, rank, passed_on) {
  MATCH (support)-[:SUPPORTS]->(claim)
  RETURN coalesce(max(CASE
    WHEN support:Observation AND support.retractions IS NULL AND support.purged IS NULL
    THEN rank[support.trust]
    WHEN support.status IN ['active', 'disputed'] THEN passed_on[support.trust]
  END), 0) AS best
}
// A trust that is missing or unknown compares as null, and is a finding too.
WITH claim, best WHERE coalesce(rank[claim.trust] > best OR rank[claim.trust] > rank[claim.ceiling], true)
RETURN claim.id AS id,
  claim.statement AS statement,
  claim.trust AS trust,
  ['unverified', 'asserted', 'verified', 'policy_approved'][best] AS evidence_gives,
  claim.ceiling AS ceiling
ORDER BY id
