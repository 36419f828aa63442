"""Querying memories and knowledge items."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.paging import page_of
from claimgraph.graph.context.finding import WORDS, best_matches
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.evidence.curated import Curated
from claimgraph.graph.evidence.records import LIVE
from claimgraph.graph.inputs import Identifier, Prose
from claimgraph.graph.managed.reading import Listing, ListQuery, require_known_status
from claimgraph.graph.managed.records import Sensitivity
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import EVERY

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
    require_known_status(model, query)
    equal = {name: value for name, value in query if name in model.model_fields}
    where = caller.sight.where(**equal | {"status": query.status or LIVE, "project_id": query.space_id})
    if query.q is not None:

        def wanted(record: C) -> bool:
            return where.admits(record) and (keep is None or keep(record))

        return Listing(*best_matches(graph, caller, index, query, model, wanted))
    narrowest_first = {
        "path": equal.get("path"),
        "project_id": query.space_id,
        "subject_id": query.subject_id,
        # An index holds only the present, and a status changes.
        "unusual_status": None if query.known_at or query.status == "active" else query.status,
    }
    by = next(((name, value) for name, value in narrowest_first.items() if value), (EVERY, None))
    known_at = graph.sequence_at(query.known_at)
    return Listing(
        *page_of(graph, model, query, caller.sight, by=by, known_at=known_at, keep=keep, where=where)
    )
