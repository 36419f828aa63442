// Where does the organization's ledger end?
MATCH (head:Ledger {org_id: $org}) USING INDEX head:Ledger(org_id)
RETURN head.sequence, head.hash, head.at, head.access_sequence
