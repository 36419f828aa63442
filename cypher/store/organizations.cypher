// Which organizations does the store hold, and how long is the ledger of each?
MATCH (head:Ledger) USING INDEX SEEK head:Ledger(org_id)
WHERE head.org_id > '' AND head.sequence IS NOT NULL
RETURN head.org_id, head.sequence ORDER BY head.org_id
