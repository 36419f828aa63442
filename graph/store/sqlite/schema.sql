-- The head of each organization's ledger.
CREATE TABLE organizations (
    pk INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    sequence INTEGER NOT NULL DEFAULT 0,
    hash BLOB NOT NULL DEFAULT x'',
    at TEXT NOT NULL DEFAULT '',
    access_sequence INTEGER NOT NULL DEFAULT 0
) STRICT;

-- The current version of each record. `pk` orders records as they were born.
CREATE TABLE nodes (
    pk INTEGER PRIMARY KEY,
    org INTEGER NOT NULL,
    id TEXT NOT NULL UNIQUE,
    label TEXT NOT NULL,
    born INTEGER NOT NULL,
    began INTEGER NOT NULL,
    salt BLOB NOT NULL,
    body TEXT NOT NULL
) STRICT;

CREATE TABLE past_versions (
    node INTEGER NOT NULL,
    began INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    salt BLOB NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (node, began)
) STRICT;

-- One table serves every declared index: `key` is a digest of organization, type, index and value.
CREATE TABLE index_entries (
    key BLOB NOT NULL,
    node INTEGER NOT NULL,
    PRIMARY KEY (key, node)
) STRICT, WITHOUT ROWID;

CREATE TABLE edges (
    target INTEGER NOT NULL,
    source INTEGER NOT NULL,
    type TEXT NOT NULL,
    began INTEGER NOT NULL,
    ended INTEGER,
    salt BLOB NOT NULL,
    properties TEXT,
    PRIMARY KEY (target, source, type, began)
) STRICT, WITHOUT ROWID;

CREATE INDEX edges_by_source ON edges (source);

CREATE TABLE events (
    org INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    actor_id TEXT NOT NULL,
    resource_type TEXT NOT NULL,
    resource_id TEXT NOT NULL,
    visibility TEXT NOT NULL,
    payload TEXT,
    causation_id TEXT,
    correlation_id TEXT,
    digests BLOB NOT NULL,
    previous BLOB NOT NULL,
    UNIQUE (org, sequence)
) STRICT;
