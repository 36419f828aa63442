// The events after a sequence, without their records.
MATCH (e:LedgerEvent) USING INDEX SEEK e:LedgerEvent(org_id, sequence)
WHERE e.org_id = $org AND $after < e.sequence <= $known_at
WITH e ORDER BY e.org_id, e.sequence LIMIT $limit
RETURN collect(
{{event}}
)
