// The events at these sequences, each with its record.
UNWIND $lists.sequences AS sequence
MATCH (e:LedgerEvent {org_id: $org, sequence: sequence}) USING INDEX SEEK e:LedgerEvent(org_id, sequence)
WHERE $after < sequence <= $through
{{with_resource}}
