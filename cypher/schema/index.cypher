// An index that gives its matches in order.
CREATE INDEX claimgraph_{{name}} IF NOT EXISTS FOR (n:{{label}}) ON ({{properties}})
