// The times that a stretch of events is indexed by.
MATCH (e:LedgerEvent) USING INDEX SEEK e:LedgerEvent(org_id, sequence)
WHERE e.org_id = $org AND $first <= e.sequence <= $last AND e._last_at IS NOT NULL
RETURN collect([e.sequence, e._last_at])
