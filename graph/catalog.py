"""Every module that declares records. A walk may meet any of them."""

from functools import cache
from importlib import import_module

_MODULES = (
    "ledger.replies",
    "ledger.restore_marker",
    "access.records",
    "managed.records",
    "runs.records",
    "evidence.records",
    "context.records",
    "spaces.memory.records",
    "spaces.knowledge.records",
    "spaces.sources.records",
    "spaces.records",
    "notifications.records",
    "work.records",
    "work.approvals.records",
    "work.artifacts.records",
    "work.routing.records",
    "extraction.records",
    "erasure.records",
    "system.records",
    "audit.records",
)


@cache
def declare_records() -> None:
    for module in _MODULES:
        import_module(f"claimgraph.graph.{module}")
