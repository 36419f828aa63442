// Which organizations does the store hold?
MATCH (head:Ledger) USING INDEX SEEK head:Ledger(org_id)
WHERE head.org_id > '' AND head.sequence IS NOT NULL
RETURN head.org_id ORDER BY head.org_id
