"""`q` on lists: the same filters as the plain list, over the best matches first.

A process that searches only once gives no index, since a sweep is quicker than building one.
"""

from collections.abc import Callable
from contextlib import nullcontext
from itertools import islice
from typing import Protocol, TypeVar

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.context import matching
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.context.shard import Scope
from claimgraph.graph.context.sweep import Sweep
from claimgraph.graph.context.words import query_terms
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.claims import ClaimList, ClaimQuery, list_claims
from claimgraph.graph.evidence.observations import ObservationList, ObservationQuery, list_observations
from claimgraph.graph.evidence.records import Belief, Claim, Evidence, Observation
from claimgraph.graph.evidence.views import ClaimView, ObservationView
from claimgraph.graph.inputs import Prose
from claimgraph.graph.store.reader import LARGEST_SCAN_PAGE, Reader

E = TypeVar("E", bound=Evidence)

WORDS = Field(None, description="Words to look for. The best matches come first.")


class Search(Protocol):
    @property
    def q(self) -> str | None: ...
    @property
    def subject_id(self) -> str | None: ...
    @property
    def known_at(self) -> str | None: ...
    @property
    def limit(self) -> int: ...
    @property
    def cursor(self) -> str | None: ...


class ClaimSearch(ClaimQuery):
    q: Prose | None = WORDS


class ObservationSearch(ObservationQuery):
    q: Prose | None = WORDS


def find_claims(graph: Reader, caller: Caller, index: SearchIndex | None, query: ClaimSearch) -> ClaimList:
    if query.q is None:
        return list_claims(graph, caller, query)
    where = query.narrowing(caller.sight)
    found, cursor = best_matches(
        graph,
        caller,
        index,
        query,
        Claim,
        lambda claim: where.admits(claim) and (not query.at or claim.valid_at(query.at)),
    )
    return ClaimList([ClaimView.of(claim) for claim in found], cursor)


def find_beliefs(
    graph: Reader, caller: Caller, index: SearchIndex | None, query: ClaimSearch
) -> list[Belief]:
    """Claims, memories and notes alike."""
    return best_matches(graph, caller, index, query, Belief, query.narrowing(caller.sight).admits)[0]


def find_observations(
    graph: Reader, caller: Caller, index: SearchIndex | None, query: ObservationSearch
) -> ObservationList:
    if query.q is None:
        return list_observations(graph, caller, query)
    found, cursor = best_matches(
        graph, caller, index, query, Observation, query.narrowing(caller.sight).admits
    )
    return ObservationList([ObservationView.of(observation) for observation in found], cursor)


def best_matches(
    graph: Reader,
    caller: Caller,
    index: SearchIndex | None,
    query: Search,
    model: type[E],
    keep: Callable[[E], bool],
) -> tuple[list[E], str | None]:
    if query.cursor and not (query.cursor.isascii() and query.cursor.isdigit() and len(query.cursor) < 10):
        raise Invalid.field("cursor", "is not one that this search gave")
    terms = query_terms(query.q or "", whole_words=True).wanted
    known_at, found = graph.sequence_at(query.known_at), list[tuple[int, E]]()
    with (
        index.open(graph, caller, Scope(query.subject_id, None, everything=True))
        if index
        else nullcontext([Sweep(graph, caller.sight, query.subject_id, terms)])
    ) as shards:
        matches = matching.every_match(shards, terms, graph.patience, beliefs=issubclass(model, Belief))
        ranked, size = islice(enumerate(matches), int(query.cursor or 0), None), query.limit + 1
        while len(found) <= query.limit and (page := list(islice(ranked, size))):
            stored = graph.get_many(model, [each for _, each in page], known_at)
            records = {record.id: record for record in stored.values() if not record.in_trash}
            found += [(n, records[each]) for n, each in page if each in records and keep(records[each])]
            size = min(size * 4, LARGEST_SCAN_PAGE)
    cursor = str(found[query.limit][0]) if len(found) > query.limit else None
    return [record for _, record in found[: query.limit]], cursor
