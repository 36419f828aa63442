// Take the organization's write lock, and only then read where its ledger ends. Reads alone take no locks.
MERGE (head:Ledger {org_id: $org})
SET head._lock = true
REMOVE head._lock
WITH head
RETURN head.sequence, head.hash, head.at, head.access_sequence
