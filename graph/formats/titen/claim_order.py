"""The order of an export's claims: as stored, except that each brings forward the claims that it needs.

What earlier pages gave is worked out from the neighbourhood of the next claims. That is only sound on a
graph that holds still, so every page is pinned to the ledger as the first one found it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from claimgraph.graph.evidence.citations import RELATIONS, SUPERSEDES
from claimgraph.graph.evidence.records import NOT_AN_APPROVAL, Claim
from claimgraph.graph.formats.titen.needs import links, needed_first, reachable
from claimgraph.graph.store.filters import ANYTHING, Filter
from claimgraph.graph.store.protocol import Direction, Subgraph, Walk
from claimgraph.graph.store.reader import Reader

_NEEDS = (*RELATIONS, SUPERSEDES)


class Place(NamedTuple):
    """A point in the order."""

    given: int
    """How many groups of the next claim's turn have gone out."""
    after: str
    """The last claim whose turn is over, if any."""


class Group(NamedTuple):
    """Claims that must share a page."""

    ids: list[str]
    leads_to: Place


@dataclass
class Stretch:
    """A part of the order, as ids."""

    groups: list[Group]
    end: Place | None
    """None if it is the last."""


@dataclass
class Pinned:
    graph: Reader
    sight: Filter
    known_at: int | None

    def stretch(self, start: Place, size: int) -> tuple[Stretch, Subgraph]:
        """The turns of at least `size` claims, and all that those need.

        Claims with a far wider neighbourhood, as in a long chain, get a stretch as long as that. Otherwise
        each page would read all of it again.
        """
        near = _Neighbourhood(self, start.after, size)
        if near.beyond > 2 * size and near.is_full:
            near = _Neighbourhood(self, start.after, near.beyond + size)
        end = Place(0, near.window[-1]) if near.is_full else None
        return Stretch(list(near.groups(start)), end), near.needed

    def needs(self, ids: Collection[str], depth: int | None = None) -> Subgraph:
        return self.walk(ids, "upstream", NOT_AN_APPROVAL, depth)

    def walk(
        self, start: Collection[str], way: Direction, where: Filter, depth: int | None = None
    ) -> Subgraph:
        return self.graph.walk(Walk(start, _NEEDS, way, depth, None, where, self.known_at))


class _Neighbourhood:
    """Of a window: the `size` claims that were stored next after one."""

    def __init__(self, pinned: Pinned, after: str, size: int) -> None:
        self._pinned, self._after = pinned, after
        found = pinned.graph.find(
            Claim, where=pinned.sight, after=after or None, limit=size, known_at=pinned.known_at
        )
        self.window, self.is_full = [claim.id for claim in found], len(found) == size
        self.needed = nodes, depths, edges = pinned.needs(self.window)
        self.beyond = sum(depth > 1 for depth in depths.values())
        """How many records were read besides the window and its own sources."""
        hidden = {each for each, record in nodes.items() if not pinned.sight.admits(record)}
        self._left_out = reachable(hidden, links(edges)[1]) if hidden else hidden
        claims = {each for each, record in nodes.items() if type(record) is Claim} - hidden
        self._between = [edge for edge in edges if edge.source in claims]
        self._needs, _ = links(self._between)
        self._given = self._already_given(reachable(self.window, self._needs)) if after else set[str]()

    def groups(self, start: Place) -> Iterator[Group]:
        """A claim that was brought forward has none at its own turn."""
        into = defaultdict(list)
        for edge in self._between:
            into[edge.target].append(edge)
        skipped, after = start
        for claim_id in self.window:
            due = reachable([claim_id], self._needs, avoiding=self._given)
            self._given |= due
            ordered = needed_first(due, [edge for each in due for edge in into[each]])
            groups = [ids for ids in ordered if ids[0] not in self._left_out]
            for n, ids in enumerate(groups[skipped:], skipped + 1):
                yield Group(ids, Place(0, claim_id) if n == len(groups) else Place(n, after))
            skipped, after = 0, claim_id

    def _already_given(self, candidates: set[str]) -> set[str]:
        """Those that were stored before the window, or that such a claim needs."""
        old = self._earlier(candidates)
        nodes, depths, edges = self._pinned.walk(candidates - old, "downstream", self._pinned.sight)
        self.beyond += sum(depth > 0 for depth in depths.values())
        dependants = {each for each, record in nodes.items() if type(record) is Claim}
        return old | reachable(self._earlier(dependants), links(edges)[0])

    def _earlier(self, ids: set[str]) -> set[str]:
        if not (others := ids.difference(self.window)):
            return set()
        oldest_first = list(self._pinned.walk({self._after, *others}, "upstream", ANYTHING, depth=0).nodes)
        return set(oldest_first[: oldest_first.index(self._after) + 1])
