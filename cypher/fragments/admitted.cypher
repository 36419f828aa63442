// Whether the properties `p` meet the filter $lists.where.
any(clause IN $lists.where WHERE all(field IN clause WHERE coalesce(p[field[0]], '') IN field[1]))
