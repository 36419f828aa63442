// The events about these records, each with its record.
UNWIND $lists.about AS id
MATCH (e:LedgerEvent) USING INDEX SEEK e:LedgerEvent(resource_id, sequence)
WHERE e.resource_id = id AND $after < e.sequence <= $through
WITH e ORDER BY e.org_id, e.sequence
WHERE e.org_id = $org AND ($lists.sequences IS NULL OR e.sequence IN $lists.sequences)
{{with_resource}}
