// Where does a claim's trust come from? Each row alone is enough to give it.
// $claim_id: the claim's id
MATCH (claim:Record {id: $claim_id})
WITH claim,
  {unverified: 0, asserted: 1, verified: 2, policy_approved: 3} AS rank,
  // An approval is of one claim, so a claim passes on no more than verified.
  {unverified: 0, asserted: 1, verified: 2, policy_approved: 2} AS passed_on

// The search ends at a claim whose author's ceiling holds it below its evidence.
CALL (claim, rank, passed_on) {
  MATCH (claim)<-[:SUPPORTS*0..]-(behind)
  WITH DISTINCT behind
  WHERE EXISTS {
    MATCH (support)-[:SUPPORTS]->(behind)
    WHERE CASE
      WHEN support:Observation
      THEN support.retractions IS NULL AND support.purged IS NULL AND rank[support.trust] > rank[behind.trust]
      ELSE support.status IN ['active', 'disputed'] AND passed_on[support.trust] > rank[behind.trust]
    END
  }
  RETURN collect(behind) AS held_down
}

MATCH (claim)<-[links:SUPPORTS*0..]-(source)
WHERE all(link IN links WHERE
  NOT endNode(link) IN held_down
  AND rank[endNode(link).trust] <= CASE
    WHEN startNode(link).status IN ['active', 'disputed'] THEN passed_on[startNode(link).trust]
    WHEN startNode(link):Observation AND startNode(link).retractions IS NULL AND startNode(link).purged IS NULL
    THEN rank[startNode(link).trust]
    ELSE -1
  END)
WITH DISTINCT source, held_down
WHERE source:Observation OR source IN held_down
RETURN source.id AS id,
  source.trust AS trust,
  CASE WHEN source:Observation THEN 'observation' ELSE 'ceiling' END AS set_by,
  source.actor_id AS author,
  source.source_ref AS source_ref,
  coalesce(source.statement, source.content) AS text
ORDER BY id
