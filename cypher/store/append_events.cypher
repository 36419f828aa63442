// Append events, and move the head past them.
MATCH (head:Ledger {org_id: $org}) USING INDEX SEEK head:Ledger(org_id)
SET head += $head, head._rewrites = coalesce(head._rewrites, 0) + toInteger($rewrote)
FOREACH (row IN $lists.rows |
  CREATE (:LedgerEvent {
    org_id: $org, sequence: row[0], at: datetime(row[1]), kind: row[2], actor_id: row[3],
    resource_type: row[4], resource_id: row[5], visibility: row[6], payload: row[7],
    causation_id: row[8], correlation_id: row[9], digests: row[10], previous: row[11], _last_at: row[12]
  })
)
