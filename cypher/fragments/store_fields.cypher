// Give the node `n` the properties in `row`, with its times as native values.
SET n += row.fields
FOREACH (name IN keys(row.times) | SET n[name] = datetime(row.times[name]))
