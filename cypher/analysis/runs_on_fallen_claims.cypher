// Which runs were given a claim that has since fallen?
// $org_id: the organization's id
// Only live claims are given, so one that is not live now fell afterwards.
MATCH (claim:Claim {org_id: $org_id})-[:RETRIEVED_INTO]->(manifest:Manifest)-[:SUPPLIED_TO]->(run:Run)
WHERE NOT claim.status IN ['active', 'disputed']
RETURN run.id AS run,
  run.label AS label,
  manifest.actor_id AS given_to,
  manifest.created_at AS given_at,
  manifest.id AS context,
  claim.id AS claim,
  claim.statement AS statement,
  claim.status AS status
ORDER BY given_at DESC, context, claim
