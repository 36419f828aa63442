// Which runs were given a claim that has since fallen?
// $org_id: the organization's id
// A claim that had fallen before it was shown misled nobody.
MATCH (claim:Claim {org_id: $org_id})-[given:RETRIEVED_INTO]->(manifest:Manifest)-[:SUPPLIED_TO]->(run:Run)
WHERE NOT claim.status IN ['active', 'disputed'] AND given.already_fallen IS NULL
RETURN run.id AS run,
  run.label AS label,
  manifest.actor_id AS given_to,
  manifest.created_at AS given_at,
  manifest.id AS context,
  claim.id AS claim,
  claim.statement AS statement,
  claim.status AS status
ORDER BY given_at DESC, context, claim
