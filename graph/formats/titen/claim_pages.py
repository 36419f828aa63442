"""An export's claims as lines, from any cursor."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.citations import RELATIONS, Citation
from claimgraph.graph.evidence.records import Claim, Evidence
from claimgraph.graph.evidence.standing import standing
from claimgraph.graph.formats.titen.claim_order import Group, Pinned, Place, Stretch
from claimgraph.graph.formats.titen.rendering import Fields, line_of
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.protocol import Subgraph
from claimgraph.graph.store.reader import Reader

SMALLEST_WINDOW = 100
MOST_STRETCHES_KEPT = 8

_CURSOR = re.compile(r"([0-9]{1,18})\.([0-9]{1,9})\.(.*)", re.DOTALL)

Export = tuple[int, Filter]
"""A place in the ledger and a caller's sight, which together fix the order."""


class Step(NamedTuple):
    """Lines that must share a page, and the cursor of what follows them."""

    lines: list[Fields]
    cursor: str


def foreign_cursor() -> Invalid:
    return Invalid.field("after", "is not a cursor that this export gave")


def claim_steps(graph: Reader, sight: Filter, cursor: str | None, expected: int) -> Iterator[Step]:
    """A cursor holds the pinned sequence and a place in the order."""
    if not (parsed := _CURSOR.fullmatch(cursor or f"{graph.head.sequence}.0.")):
        raise foreign_cursor()
    sequence = min(int(parsed[1]), graph.head.sequence)
    pinned = Pinned(graph, sight, sequence if sequence < graph.head.sequence else None)
    if parsed[3] and not ((last := graph.get(Claim, parsed[3], pinned.known_at)) and sight.admits(last)):
        raise foreign_cursor()
    for group, lines in _from(pinned, (sequence, sight), Place(int(parsed[2]), parsed[3]), expected):
        yield Step(lines, f"{sequence}.{group.leads_to.given}.{group.leads_to.after}")


def _from(
    pinned: Pinned, export: Export, start: Place, expected: int
) -> Iterator[tuple[Group, list[Fields]]]:
    kept, size = pinned.graph.memo(_LongStretches), max(expected, SMALLEST_WINDOW)
    place: Place | None = start
    while place:
        if found := kept.find(export, place):
            stretch, first = found
            for n in range(first, len(stretch.groups), size):
                groups = stretch.groups[n : n + size]
                sources = pinned.needs([each for group in groups for each in group.ids], depth=1)
                yield from _rendered(pinned, groups, sources)
        else:
            stretch, sources = pinned.stretch(place, size)
            if len(stretch.groups) > size:
                kept.keep(export, place, stretch)
            yield from _rendered(pinned, stretch.groups, sources)
        place = stretch.end


class _LongStretches:
    """Those that outlast a page. A process that lacks one works out the same order again."""

    def __init__(self) -> None:
        self._kept: deque[tuple[Export, Stretch, dict[Place, int]]] = deque(maxlen=MOST_STRETCHES_KEPT)

    def keep(self, export: Export, start: Place, stretch: Stretch) -> None:
        places = [start, *(group.leads_to for group in stretch.groups)]
        self._kept.append(
            (export, stretch, {place: n for n, place in enumerate(places) if place != stretch.end})
        )

    def find(self, export: Export, place: Place) -> tuple[Stretch, int] | None:
        """A stretch, and the first of its groups that follow this place."""
        for its_export, stretch, firsts in self._kept.copy():
            if its_export == export and place in firsts:
                return stretch, firsts[place]
        return None


def _rendered(
    pinned: Pinned, groups: Sequence[Group], sources: Subgraph
) -> Iterator[tuple[Group, list[Fields]]]:
    nodes, into = cast("dict[str, Evidence]", sources.nodes), defaultdict(list)
    for edge in sources.edges:
        if edge.type in RELATIONS:
            into[edge.target].append(edge)
    claims = {each: record for each, record in nodes.items() if type(record) is Claim}
    withdrawn = {each for claim in claims.values() for each in claim.withdrawn_sources or ()}
    named = pinned.graph.get_many(Evidence, withdrawn)
    hidden = {each for each, source in named.items() if not pinned.sight.admits(source)}

    def line(claim: Claim) -> Fields:
        if not hidden.isdisjoint(claim.withdrawn_sources or ()):
            seen = [each for each in claim.withdrawn_sources or () if each not in hidden]
            claim = claim.but(withdrawn_sources=seen or None)
        if claim.ceiling == "policy_approved":
            cited = [Citation(nodes[edge.source], edge) for edge in into[claim.id]]
            claim = claim.but(ceiling="verified", trust=standing("verified", cited).trust)
        return line_of(claim, into[claim.id], claims)

    return ((group, [line(claims[each]) for each in group.ids]) for group in groups)
