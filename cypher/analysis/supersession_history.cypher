// What replaced a claim, and what did it replace? Each claim comes before its replacement.
// $claim_id: the id of any claim in the succession
MATCH (start:Record {id: $claim_id})
MATCH (start)<-[:SUPERSEDES*0..]-(latest)
WHERE NOT (latest)<-[:SUPERSEDES]-()
// A claim has at most one replacement, so there is only one path to each.
MATCH (latest)-[steps:SUPERSEDES*0..]->(claim)
WITH claim, min(size(steps)) AS replacements_since
RETURN claim.id AS id,
  claim.statement AS statement,
  claim.status AS status,
  claim.created_at AS created_at,
  claim.superseded_by AS superseded_by,
  claim.decided_by AS decided_by,
  claim.decided_at AS decided_at,
  claim.reason AS reason
ORDER BY replacements_since DESC, id
