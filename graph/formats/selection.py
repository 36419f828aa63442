"""Which records an export holds: a lineage, an impact, a Space or all, as far as the caller sees."""

from typing import NamedTuple

from pydantic import Field

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.records import Owned
from claimgraph.graph.context.records import Manifest
from claimgraph.graph.errors import Invalid, TooLarge
from claimgraph.graph.evidence.citations import SUPERSEDES
from claimgraph.graph.evidence.lineage import PROVENANCE, walk_from
from claimgraph.graph.evidence.records import Observation, belief_types
from claimgraph.graph.inputs import Identifier, Instant, Query
from claimgraph.graph.managed.records import Space
from claimgraph.graph.runs.records import Run
from claimgraph.graph.spaces.records import Session
from claimgraph.graph.store.protocol import Edge, Walk
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.artifacts.records import Artifact
from claimgraph.graph.work.records import Effect

MOST_SERVED = 20_000
"""Records and edges together. A whole document is held in memory."""


class Extent(Query):
    lineage_of: Identifier | None = Field(None, description="A record's id: it, and all that it came from.")
    impact_of: Identifier | None = Field(None, description="A record's id: it, and all that came of it.")
    space_id: Identifier | None = Field(None, description="A Space's records, and all that they came from.")
    known_at: Instant | None = None


class Selection(NamedTuple):
    records: dict[str, Owned]
    edges: list[Edge]
    org_id: str
    view: View
    query: Extent


def select(graph: Reader, caller: Caller, query: Extent, most: int | None = MOST_SERVED) -> Selection:
    """An export is whole or refused, since a reader could not tell that one was cut."""
    if sum(map(bool, (query.lineage_of, query.impact_of, query.space_id))) > 1:
        raise Invalid("Name only one of a record's lineage, its impact and a Space.")
    known_at, beyond = graph.sequence_at(query.known_at), most and most + 1
    if query.lineage_of:
        found = walk_from(graph, caller, query.lineage_of, "upstream", beyond, known_at)
    elif query.impact_of:
        found = walk_from(graph, caller, query.impact_of, "downstream", beyond, known_at)
    else:
        if query.space_id:
            caller.fetch(graph, Space, query.space_id, known_at)
        chosen = caller.sight.where(project_id=query.space_id)
        ends: list[str] = []
        kinds: list[type[Owned]] = [Observation, *belief_types(), Manifest, Run, Session, Artifact, Effect]
        for model in kinds:
            ends += [each.id for each in graph.find(model, where=chosen, limit=beyond, known_at=known_at)]
            _require_within(len(ends), most)
        found = graph.walk(Walk(ends, PROVENANCE, "upstream", None, beyond, caller.sight, known_at))
    _require_within(len(found.nodes) + len(found.edges), most)

    records = {key: record for key, record in found.nodes.items() if isinstance(record, Owned)}
    replaced = graph.walk(Walk(records, (SUPERSEDES,), "downstream", 1, None, caller.sight, known_at)).edges
    edges = [e for e in sorted(found.edges + replaced) if e.source in records and e.target in records]
    return Selection(records, edges, caller.org_id, caller.view, query)


def _require_within(size: int, most: int | None) -> None:
    if most and size > most:
        raise TooLarge(
            f"This export would hold more than {most:,} records and edges. Ask for a Space or a lineage, "
            "or have the operator run `claimgraph export`, which has no limit."
        )
