"""claimgraph from Python: against a server or on a data folder, blocking or awaited. See docs/client.md."""

from claimgraph.api.client.clients import AsyncClient, Client
from claimgraph.api.client.failures import Unreachable, Unreadable
from claimgraph.graph.errors import (
    Conflict,
    ExtractionFailed,
    Forbidden,
    Invalid,
    NotFound,
    Refusal,
    TooLarge,
    Unauthenticated,
    Unavailable,
    UnresolvedReference,
)
from claimgraph.graph.evidence.observations import NewObservation, Source

__all__ = [
    "AsyncClient",
    "Client",
    "Conflict",
    "ExtractionFailed",
    "Forbidden",
    "Invalid",
    "NewObservation",
    "NotFound",
    "Refusal",
    "Source",
    "TooLarge",
    "Unauthenticated",
    "Unavailable",
    "Unreachable",
    "Unreadable",
    "UnresolvedReference",
]
