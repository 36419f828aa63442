"""Any record as a node of a picture of the graph, whatever its type."""

from dataclasses import dataclass
from typing import Self

from claimgraph.graph.access.levels import Trust, Visibility
from claimgraph.graph.evidence.citations import remarks_on
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.evidence.views import SourceView
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.records import Record

LONGEST_TEXT = 1000


@dataclass(slots=True)
class NodeView:
    id: str
    type: str
    text: str
    """Untrusted, and cut short with an ellipsis if it is long."""
    status: str | None
    trust: Trust | None
    visibility: Visibility | None
    source: SourceView | None
    stale: bool

    @classmethod
    def of(cls, record: Record) -> Self:
        text, fields = getattr(record, "summary", ""), record.__dict__
        source = SourceView(record.source_type, record.source_ref) if type(record) is Observation else None
        return cls(
            record.id,
            record.noun,
            text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…",
            getattr(record, "status", None),
            fields.get("trust"),
            fields.get("visibility"),
            source,
            bool(fields.get("stale")),
        )


@dataclass(slots=True)
class EdgeView:
    source: str
    type: str
    target: str
    dismissed: bool

    @classmethod
    def of(cls, edge: Edge) -> Self:
        return cls(edge.source, edge.type.lower(), edge.target, "dismissed_by" in remarks_on(edge))
