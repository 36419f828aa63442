"""What an erasure takes, and where the text may live on after it. It shows only what the caller can see."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.records import Owned
from claimgraph.graph.context.records import Feedback, Manifest
from claimgraph.graph.erasure.backups import oldest_first
from claimgraph.graph.erasure.copies import Copies
from claimgraph.graph.erasure.redaction import DIGEST
from claimgraph.graph.evidence.citations import RELATIONS, RETRACTS
from claimgraph.graph.evidence.lineage import PROVENANCE
from claimgraph.graph.evidence.records import Belief, Observation
from claimgraph.graph.spaces.knowledge.records import FileVersion
from claimgraph.graph.spaces.records import Resource, ResourceLink
from claimgraph.graph.spaces.sources.records import SourceRecord
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.protocol import Walk
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record
from claimgraph.graph.work.approvals.records import Approval

MOST_LISTED = 1000

_IN_SOURCE = "Its source still holds the text. Later syncs pass over an erased source record."
_WILL_RETURN = (
    "Its source names it only by a digest of its text, which is erased too. "
    "Remove it from the source, or the next sync will read it in again."
)
_IN_FILE = "The note's file is not touched. Indexing passes over the path of an erased note."
_IMPORTED = "No digest is kept to know the text by, so importing its file again would bring it back."


@dataclass(slots=True)
class Named:
    """No text, since this may be stored as a reply or kept in a log."""

    id: str
    type: str


@dataclass(slots=True)
class Listed:
    records: list[Named] = field(default_factory=list)
    truncated: bool = False

    @classmethod
    def of(cls, caller: Caller, records: Iterable[Record]) -> Self:
        seen = (each for each in records if isinstance(each, Owned) and caller.sees(each))
        first = [Named(each.id, each.noun) for each in islice(seen, MOST_LISTED + 1)]
        return cls(first[:MOST_LISTED], len(first) > MOST_LISTED)


@dataclass(slots=True)
class Backup:
    created_at: str
    path: str | None
    """Only the operator is told."""


@dataclass(slots=True, kw_only=True)
class Remains:
    erased: Listed = field(default_factory=Listed)
    """The record, and those that hold the same text by construction."""
    may_quote: Listed = field(default_factory=Listed)
    """Derived from those, in words of their own. They are left for someone to read."""
    backups: list[Backup] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Remains.__slots__}


def remains(graph: Reader, caller: Caller, record: Owned, copies: Copies) -> Remains:
    seen = [each for each in copies.whole.values() if caller.sees(each)]
    return Remains(
        erased=Listed.of(caller, seen),
        may_quote=Listed.of(caller, _derived(graph, caller, seen, copies)),
        backups=backups_holding(graph, caller, record, seen),
        notices=sorted(set(_notices(seen, copies))),
    )


def downstream(graph: Reader, caller: Caller, ids: list[str], types: Iterable[str]) -> list[Record]:
    walk = Walk(ids, tuple(types), "downstream", limit=len(ids) + 2 * MOST_LISTED, where=caller.sight)
    return list(graph.walk(walk).nodes.values())[len(ids) :]


def backups_holding(graph: Reader, caller: Caller, record: Owned, copies: list[Record]) -> list[Backup]:
    """A copy may be the older one, as a message is than the observation that cites it."""
    born = min(version.began for version in graph.versions(*{each.id for each in (record, *copies)}))
    return [
        Backup(note.created_at, note.path if caller.operator else None)
        for note in oldest_first(graph)
        if note.sequence >= born and (record.erased_at is None or note.created_at <= record.erased_at)
    ]


def _derived(graph: Reader, caller: Caller, seen: list[Record], copies: Copies) -> list[Record]:
    ids = {each.id for each in seen}
    # A walk follows neither a link that was withdrawn, nor one from a retraction, whose reason may quote.
    beside = [
        source if kind == RETRACTS else target
        for source, kind, target, _ in (link.edge for link in copies.edges)
        if (kind == RETRACTS and target in ids) or (kind in RELATIONS and source in ids)
    ]
    found = [
        *downstream(graph, caller, sorted(ids), PROVENANCE),
        *map(copies.met.__getitem__, sorted(beside)),
        *_remarks_on(graph, seen),
    ]
    return list({each.id: each for each in found if each.id not in copies.whole}.values())


def _remarks_on(graph: Reader, records: list[Record]) -> Iterator[Record]:
    """What was written about these, and names them in a field where a walk would need an edge."""
    if claims := [each.id for each in records if isinstance(each, Belief)]:
        yield from graph.scan(Approval, "claim_id", claims)
    if resources := [each.id for each in records if isinstance(each, Resource)]:
        yield from graph.scan(ResourceLink, "resource_id", resources)
    if contexts := [each.id for each in records if isinstance(each, Manifest)]:
        yield from graph.scan(Feedback, where=ANYTHING.where(context_id=contexts))


def _notices(erased: list[Record], copies: Copies) -> Iterator[str]:
    has_a_source = any(isinstance(each, SourceRecord | FileVersion) for each in copies.met.values())
    for record in erased:
        match record:
            case SourceRecord():
                yield _WILL_RETURN if DIGEST.search(record.native_id) else _IN_SOURCE
            case FileVersion() if record.item_id in copies.whole:
                yield _IN_FILE
            case Observation(kind="imported_source") if not has_a_source:
                yield _IMPORTED
