// Where does the organization's ledger end, and how many commits have replaced or removed something?
MATCH (head:Ledger {org_id: $org}) USING INDEX SEEK head:Ledger(org_id)
RETURN head.sequence, head.hash, head.at, head.access_sequence, head._checksum, head._rewrites
