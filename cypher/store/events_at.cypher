// The events at these sequences, each with its record.
UNWIND $sequences AS sequence
MATCH (e:LedgerEvent {org_id: $org, sequence: sequence}) USING INDEX e:LedgerEvent(org_id, sequence)
WHERE $after < sequence <= $known_at
{{with_resource}}
