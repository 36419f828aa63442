// Remove some nodes of one label. Another program's nodes may have that label too, but lack our property.
MATCH (n:{{label}})
WHERE n.org_id IS NOT NULL AND n[$property] IS NOT NULL AND (n.id IS NULL OR n.id <> $spared)
WITH n LIMIT 5000
DETACH DELETE n
RETURN count(*)
