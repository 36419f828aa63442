"""Which model, at which provider, a piece of work should use."""

from claimgraph.graph.work.routing.resolving import resolve_route

__all__ = ["resolve_route"]
