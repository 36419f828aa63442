// Whether the relationship `r`, current or ended, was one of $lists.types at the sequence $known_at.
(r._began <= $known_at AND (r._ended IS NULL OR (r._ended > $known_at AND r._type IN $lists.types)))
