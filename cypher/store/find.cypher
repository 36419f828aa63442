// The records under these keys of one index, oldest first, that come after a given record and meet a filter.
{{page}}
RETURN collect([labels(n),
{{packed}}
])
