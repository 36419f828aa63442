"""The scopes that a key can hold."""

EVERY_SCOPE = "*"

_IN_USE = {
    "approvals": "read write approve",
    "artifacts": "read write",
    "audit": "all read export",
    "claims": "read write",
    "context": "compile compile:all read",
    "deletions": "read write erase",
    "events": "read",
    "evidence": "read write",
    "export": "read all",
    "extraction": "read write",
    "feedback": "write",
    "import": "write",
    "inbox": "read write",
    "keys": "manage",
    "knowledge": "read write",
    "memberships": "read write",
    "memory": "read write",
    "notifications": "read write",
    "observations": "read write purge",
    "projects": "resolve create",
    "providers": "read write",
    "resources": "read write",
    "retention": "read write",
    "routing": "read write",
    "runs": "read write",
    "sessions": "read write",
    "sources": "read write",
    "spaces": "read write",
    "tasks": "read write",
    "workers": "read write",
    "workspaces": "read write",
}

# Keys made for Titen may name these, though no route here asks for them.
_ACCEPTED = {
    "channel": "compile",
    "checkpoints": "read write",
    "enrichment": "write",
    "federation": "read write",
    "governance": "read write",
    "grants": "read write",
    "handoffs": "read write",
    "identity": "read write",
    "index": "write",
    "leases": "read write",
    "mcp": "call",
    "models": "read probe",
    "principals": "read",
    "projects": "read",
    "releases": "read write approve",
    "subjects": "read",
    "views": "compile compile:all",
    "webhooks": "read write",
}

SCOPES = frozenset(
    f"{domain}:{verb}"
    for table in (_IN_USE, _ACCEPTED)
    for domain, verbs in table.items()
    for verb in verbs.split()
) | {EVERY_SCOPE}
