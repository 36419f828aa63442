// What is the evidence behind a claim, to any depth?
// $claim_id: the claim's id
MATCH (claim:Record {id: $claim_id})
MATCH (claim)<-[:SUPPORTS|ECHOES|CONTRADICTS|QUALIFIES*0..]-(target)
// DISTINCT makes the planner visit each record once, instead of listing every path to it.
WITH DISTINCT claim, target
MATCH (source)-[link:SUPPORTS|ECHOES|CONTRADICTS|QUALIFIES]->(target)
RETURN source.id AS id,
  toLower(type(link)) AS relation,
  target.id AS bears_on,
  coalesce(source.statement, source.content) AS text,
  source.source_ref AS source_ref,
  CASE
    WHEN source.purged THEN 'purged'
    WHEN source.retractions IS NOT NULL THEN 'retracted'
    ELSE coalesce(source.status, 'live')
  END AS status,
  source.trust AS trust,
  link.dismissed_by AS dismissed_by
ORDER BY target = claim DESC, bears_on DESC, relation DESC, id
