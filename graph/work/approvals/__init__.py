"""Asking a person, and the grants that come of it."""

from claimgraph.graph.work.approvals.grants import require_approval

__all__ = ["require_approval"]
