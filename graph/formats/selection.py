"""Which records an export holds: a lineage, an impact, a Space or all, as far as the caller sees."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import apsw
import orjson
from pydantic import Field

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.records import Owned
from claimgraph.graph.context.records import Manifest
from claimgraph.graph.errors import Invalid, TooLarge
from claimgraph.graph.evidence.citations import SUPERSEDES, remarks_on
from claimgraph.graph.evidence.lineage import PROVENANCE, walk_from
from claimgraph.graph.evidence.records import Observation, belief_types
from claimgraph.graph.inputs import Identifier, Instant, Query
from claimgraph.graph.managed.records import Space
from claimgraph.graph.runs.records import Run
from claimgraph.graph.scratch import scratch_database
from claimgraph.graph.spaces.records import Session
from claimgraph.graph.store.protocol import Direction, Walk
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import RECORD_TYPES, Record
from claimgraph.graph.work.artifacts.records import Artifact
from claimgraph.graph.work.records import Effect

T = TypeVar("T")
Model = type[Record]

MOST_SERVED = 20_000
"""Records and edges together. A route holds its whole answer in memory."""
BATCH = 1000

_ASK_FOR_LESS = "Ask for a Space or a lineage, or have the operator run `claimgraph export`."
_SCHEMA = """
    CREATE TABLE reached (turn INTEGER PRIMARY KEY, id UNIQUE, label);
    CREATE TABLE edges (source, type, target, dismissed)"""
_WAITING = "SELECT turn, id FROM reached WHERE turn > ? ORDER BY turn LIMIT ?"
_NOT_REACHED = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM reached r WHERE r.id = value)"
_EDGES_WITHIN = """
    SELECT source, type, target, dismissed, s.label, t.label
    FROM edges CROSS JOIN reached s ON s.id = source CROSS JOIN reached t ON t.id = target
    WHERE s.label IS NOT NULL AND t.label IS NOT NULL ORDER BY source, type, target"""


class Extent(Query):
    lineage_of: Identifier | None = Field(None, description="A record's id: it, and all that it came from.")
    impact_of: Identifier | None = Field(None, description="A record's id: it, and all that came of it.")
    space_id: Identifier | None = Field(None, description="A Space's records, and all that they came from.")
    known_at: Instant | None = None


class Link(NamedTuple):
    """An edge, with all that a format needs to know of its ends."""

    source: str
    type: str
    target: str
    dismissed: bool
    source_model: Model
    target_model: Model


class Selection(NamedTuple):
    """Its records and edges may be streams: take each once, and all the records before any edge."""

    records: Iterable[Owned]
    edges: Iterable[Link]
    org_id: str
    view: View
    query: Extent


def select(
    graph: Reader, caller: Caller, query: Extent, most: int = MOST_SERVED, advice: str = _ASK_FOR_LESS
) -> Selection:
    """A selection held in memory. It is whole or refused, since a reader could not tell that it was cut."""
    with streamed(graph, caller, query) as selection:
        if not (most > MOST_SERVED and _plainly_more_than(most, graph, caller, query)):
            records = list(islice(selection.records, most + 1))
            edges = list(islice(selection.edges, most + 1 - len(records)))
            if len(records) + len(edges) <= most:
                return selection._replace(records=records, edges=edges)
    raise TooLarge(f"This export would hold more than {most:,} records and edges. {advice}")


def _plainly_more_than(most: int, graph: Reader, caller: Caller, query: Extent) -> bool:
    """A count of an organization's records, which is worth its store calls only under a high limit."""
    if query.lineage_of or query.impact_of or query.space_id:
        return False
    known_at = graph.sequence_at(query.known_at)
    found = (row for model in _kinds() for row in graph.skim(model, ["visibility"], caller.sight, known_at))
    return any(islice(found, most, None))


def _kinds() -> list[type[Owned]]:
    return [Observation, *belief_types(), Manifest, Run, Session, Artifact, Effect]


@contextmanager
def streamed(graph: Reader, caller: Caller, query: Extent) -> Iterator[Selection]:
    """A selection of any size, read from the store as it is taken."""
    if sum(map(bool, (query.lineage_of, query.impact_of, query.space_id))) > 1:
        raise Invalid("Name only one of a record's lineage, its impact and a Space.")
    with scratch_database(_SCHEMA) as db:
        search = _Search(db, graph, caller, query)
        yield Selection(search.records(), search.edges(), caller.org_id, caller.view, query)


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, BATCH)):
        yield batch


class _Search:
    """A walk whose queue is on disk. Only ids go there."""

    def __init__(self, db: apsw.Connection, graph: Reader, caller: Caller, query: Extent) -> None:
        self._db, self._graph, self._caller, self._query = db, graph, caller, query
        self._known_at = graph.sequence_at(query.known_at)
        self._direction: Direction = "downstream" if query.impact_of else "upstream"
        self._credit = BATCH
        """How many more records may be read that turn out to have been reached already."""

    def records(self) -> Iterator[Owned]:
        for batch in batches(self._starts()):
            yield from self._reach(batch)
        turn = 0
        while page := list[Any](self._db.execute(_WAITING, (turn, BATCH))):
            turn = page[-1][0]
            for beyond in batches(self._follow([record_id for _, record_id in page])):
                yield from self._walk(beyond)

    def edges(self) -> Iterator[Link]:
        for source, kind, target, dismissed, first, second in self._db.execute(_EDGES_WITHIN):
            yield Link(source, kind, target, bool(dismissed), RECORD_TYPES[first], RECORD_TYPES[second])

    def _starts(self) -> Iterator[Record]:
        graph, caller, query, known_at = self._graph, self._caller, self._query, self._known_at
        if focus := query.lineage_of or query.impact_of:
            yield from walk_from(graph, caller, focus, self._direction, BATCH, known_at).nodes.values()
            return
        if query.space_id:
            caller.fetch(graph, Space, query.space_id, known_at)
        chosen = caller.sight.where(project_id=query.space_id)
        for model in _kinds():
            yield from graph.scan(model, where=chosen, known_at=known_at)

    def _follow(self, ids: list[str]) -> list[str]:
        """Note the edges that lead on from these records, and give the far ends that are new."""
        edges = self._graph.links(ids, (*PROVENANCE, SUPERSEDES), self._direction, self._known_at)
        self._db.executemany(
            "INSERT INTO edges VALUES (?, ?, ?, ?)",
            ((*edge[:3], "dismissed_by" in remarks_on(edge)) for edge in edges),
        )
        upstream = self._direction == "upstream"
        return self._new(sorted({e.source if upstream else e.target for e in edges if e.type != SUPERSEDES}))

    def _walk(self, ids: list[str]) -> list[Owned]:
        """These records and some beyond them, so that a deep chain does not cost a store call a hop.

        Looking ahead stops while it mostly finds nothing new, as when every hop also leads to one hub.
        """
        depth = None if self._credit > 0 else 0
        walk = Walk(ids, PROVENANCE, self._direction, depth, BATCH, self._caller.sight, self._known_at)
        found = self._graph.walk(walk).nodes.values()
        new = self._reach(found)
        self._credit += len(new) - (len(found) - len(new))
        return new

    def _reach(self, records: Collection[Record]) -> list[Owned]:
        """Queue those that are new. One that nobody owns is passed through, and not shown."""
        new = set(self._new([record.id for record in records]))
        records = [record for record in records if record.id in new]
        self._db.executemany(
            "INSERT INTO reached VALUES (NULL, ?, ?)",
            ((each.id, type(each).__name__ if isinstance(each, Owned) else None) for each in records),
        )
        return [record for record in records if isinstance(record, Owned)]

    def _new(self, ids: list[str]) -> list[str]:
        return [record_id for (record_id,) in self._db.execute(_NOT_REACHED, (orjson.dumps(ids).decode(),))]
