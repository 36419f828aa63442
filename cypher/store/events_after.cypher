// The events after a sequence, each with its record.
MATCH (e:LedgerEvent) USING INDEX SEEK e:LedgerEvent(org_id, sequence)
WHERE e.org_id = $org AND $after < e.sequence <= $through
{{with_resource}}
