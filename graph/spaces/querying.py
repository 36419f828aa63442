"""Querying memories and knowledge items."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.paging import page_of
from claimgraph.graph.context.finding import WORDS, best_matches
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.curated import Curated
from claimgraph.graph.evidence.records import LIVE
from claimgraph.graph.inputs import Identifier, Prose
from claimgraph.graph.managed.reading import Listing, ListQuery
from claimgraph.graph.managed.records import Sensitivity
from claimgraph.graph.store.reader import Reader

C = TypeVar("C", bound=Curated)


class CuratedQuery(ListQuery):
    status: Identifier | None = Field(None, description="By default, active or disputed.")
    subject_id: Identifier | None = None
    sensitivity: Sensitivity | None = None
    q: Prose | None = WORDS


def matching(
    graph: Reader,
    caller: Caller,
    index: SearchIndex,
    model: type[C],
    query: CuratedQuery,
    keep: Callable[[C], bool] | None = None,
) -> Listing[C]:
    """The query's fields that the type also has must be equal."""
    if query.status and query.status not in model.statuses():
        raise Invalid.field("status", f"must be one of {', '.join(model.statuses())}")
    equal = {name: value for name, value in query if name in model.model_fields}
    where = caller.sight.where(**equal | {"status": query.status or LIVE, "project_id": query.space_id})
    if query.q is not None:

        def wanted(record: C) -> bool:
            return where.admits(record) and (keep is None or keep(record))

        return Listing(*best_matches(graph, caller, index, query, model, wanted))
    by = ("project_id", query.space_id) if query.space_id else ("subject_id", query.subject_id)
    known_at = graph.sequence_at(query.known_at)
    return Listing(
        *page_of(graph, model, query, caller.sight, by=by, known_at=known_at, keep=keep, where=where)
    )
