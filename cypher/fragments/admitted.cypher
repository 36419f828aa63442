// Whether the properties `p` meet the filter $where.
any(clause IN $where WHERE all(field IN clause WHERE coalesce(p[field[0]], '') IN field[1]))
