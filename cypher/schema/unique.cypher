// A uniqueness constraint, and the index behind it.
CREATE CONSTRAINT claimgraph_{{name}} IF NOT EXISTS FOR (n:{{label}}) REQUIRE ({{properties}}) IS UNIQUE
