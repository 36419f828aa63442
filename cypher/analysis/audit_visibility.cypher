// Can anyone read a claim who cannot read one of its sources? A healthy graph gives no rows.
// $org_id: the organization's id
MATCH (source)-[link:SUPPORTS|ECHOES|CONTRADICTS|QUALIFIES]->(claim:Claim {org_id: $org_id})
// A property that is missing compares as null, and is a finding too.
WHERE NOT coalesce(source.org_id = claim.org_id AND CASE source.visibility
  WHEN 'organization' THEN true
  WHEN 'team' THEN claim.visibility IN ['team', 'private'] AND claim.workspace_id = source.workspace_id
  WHEN 'private' THEN claim.visibility = 'private' AND claim.actor_id = source.actor_id
END, false)
RETURN claim.id AS id,
  claim.statement AS statement,
  claim.visibility AS visibility,
  source.id AS source,
  toLower(type(link)) AS relation,
  source.visibility AS source_visibility,
  source.org_id <> claim.org_id AS from_another_organization
ORDER BY id, source, relation
