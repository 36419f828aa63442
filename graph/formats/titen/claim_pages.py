"""Exporting claims: in stored order, except that each brings forward the claims that it needs.

A page works out what earlier pages gave from the neighbourhood of its own claims. That is only sound on
a graph that holds still, so a cursor pins every page to the ledger as the first one found it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple, cast

from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.citations import RELATIONS, SUPERSEDES, Citation
from claimgraph.graph.evidence.records import NOT_AN_APPROVAL, Claim, Evidence
from claimgraph.graph.evidence.standing import standing
from claimgraph.graph.formats.titen.ordering import links, needed_first, reachable
from claimgraph.graph.formats.titen.rendering import Fields, line_of
from claimgraph.graph.store.filters import ANYTHING, Filter
from claimgraph.graph.store.protocol import Direction, Subgraph, Walk
from claimgraph.graph.store.reader import Reader

SMALLEST_WINDOW = 100

_NEEDS = (*RELATIONS, SUPERSEDES)
_CURSOR = re.compile(r"([0-9]{1,18})\.([0-9]{1,9})\.(.*)", re.DOTALL)


class Step(NamedTuple):
    """Lines that must share a page, and the cursor of what follows them."""

    lines: list[Fields]
    cursor: str


def foreign_cursor() -> Invalid:
    return Invalid.field("after", "is not a cursor that this export gave")


def claim_steps(graph: Reader, sight: Filter, cursor: str | None, expected: int) -> Iterator[Step]:
    """A cursor holds the pinned sequence, the last claim whose turn is over, and how far the next got."""
    if not (parsed := _CURSOR.fullmatch(cursor or f"{graph.head.sequence}.0.")):
        raise foreign_cursor()
    sequence, given, after = int(parsed[1]), int(parsed[2]), parsed[3]
    pinned = _Pinned(graph, sight, sequence if sequence < graph.head.sequence else None)
    if after and not ((last := graph.get(Claim, after, pinned.known_at)) and sight.admits(last)):
        raise foreign_cursor()
    size = max(expected, SMALLEST_WINDOW)
    while True:
        window = graph.find(Claim, where=sight, after=after or None, limit=size, known_at=pinned.known_at)
        for claim_id, groups in pinned.turns([claim.id for claim in window], after):
            for n, lines in enumerate(groups[given:], given + 1):
                place = f"0.{claim_id}" if n == len(groups) else f"{n}.{after}"
                yield Step(lines, f"{sequence}.{place}")
            given, after = 0, claim_id
        if len(window) < size:
            return


@dataclass
class _Pinned:
    graph: Reader
    sight: Filter
    known_at: int | None

    def turns(self, window: list[str], after: str) -> Iterator[tuple[str, list[list[Fields]]]]:
        """Each claim, with the groups of lines that go out at its turn: none, if it was brought forward."""
        nodes, _, edges = self._walk(window, "upstream", NOT_AN_APPROVAL)
        hidden = {each for each, record in nodes.items() if not self.sight.admits(record)}
        left_out = reachable(hidden, links(edges)[1]) if hidden else hidden
        claims = {each for each, record in nodes.items() if type(record) is Claim} - hidden
        into = defaultdict(list)
        for edge in edges:
            into[edge.target].append(edge)
        needs, _ = links(edge for edge in edges if edge.source in claims)
        given = self._already_given(reachable(window, needs), window, after)

        shown = self._without_hidden_names([cast("Claim", nodes[each]) for each in claims])

        def line(claim_id: str) -> Fields:
            claim = shown[claim_id]
            if claim.ceiling == "policy_approved":
                cited = [Citation(cast("Evidence", nodes[edge.source]), edge) for edge in into[claim_id]]
                claim = claim.but(ceiling="verified", trust=standing("verified", cited).trust)
            return line_of(claim, [e for e in into[claim_id] if e.type in RELATIONS], claims)

        for claim_id in window:
            due = reachable([claim_id], needs, avoiding=given)
            given |= due
            groups = needed_first(due, [edge for each in due for edge in into[each]])
            yield claim_id, [[line(each) for each in group] for group in groups if group[0] not in left_out]

    def _without_hidden_names(self, claims: list[Claim]) -> dict[str, Claim]:
        named = self.graph.get_many(Evidence, {each for c in claims for each in c.withdrawn_sources or ()})
        hidden = {each for each, source in named.items() if not self.sight.admits(source)}
        shown = {claim.id: claim for claim in claims}
        for claim in claims if hidden else ():
            seen = [each for each in claim.withdrawn_sources or () if each not in hidden]
            shown[claim.id] = claim.but(withdrawn_sources=seen or None)
        return shown

    def _already_given(self, candidates: set[str], window: list[str], after: str) -> set[str]:
        """Those that were stored no later than `after`, or that such a claim needs."""
        if not after:
            return set()
        old = self._up_to(after, candidates.difference(window))
        nodes, _, edges = self._walk(candidates - old, "downstream", self.sight)
        dependants = {each for each, record in nodes.items() if type(record) is Claim}
        return old | reachable(self._up_to(after, dependants.difference(window)), links(edges)[0])

    def _up_to(self, last: str, ids: Collection[str]) -> set[str]:
        if not ids:
            return set()
        oldest_first = list(self._walk({last, *ids}, "upstream", ANYTHING, depth=0).nodes)
        return set(oldest_first[: oldest_first.index(last) + 1])

    def _walk(
        self, start: Collection[str], direction: Direction, where: Filter, depth: int | None = None
    ) -> Subgraph:
        return self.graph.walk(Walk(start, _NEEDS, direction, depth, None, where, self.known_at))
