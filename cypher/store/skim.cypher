// The ids and some fields of the records under these keys of one index, as `find` would choose them.
{{page}}
RETURN collect([n.id] + [name IN $lists.fields |
  CASE WHEN p[name] IS :: ZONED DATETIME THEN toString(p[name]) ELSE p[name] END])
