// Which was the last event at or before an instant? Only the last of a run with one time is indexed.
MATCH (e:LedgerEvent) USING INDEX SEEK e:LedgerEvent(org_id, _last_at, sequence)
WHERE e.org_id = $org AND e._last_at <= $instant AND e.sequence IS NOT NULL
RETURN e.sequence ORDER BY e.org_id DESC, e._last_at DESC, e.sequence DESC LIMIT 1
