// The properties `p` as pairs. Times go as text, since the driver is twenty times slower with its own type.
[name IN keys(p) WHERE NOT name STARTS WITH '_by_' |
  [name, CASE WHEN p[name] IS :: ZONED DATETIME THEN toString(p[name]) ELSE p[name] END]]
