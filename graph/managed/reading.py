"""Reading managed records: one, a list, or one's versions."""

from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.paging import Page, page_of, slice_of
from claimgraph.graph.errors import Invalid
from claimgraph.graph.inputs import Identifier, Instant, Query
from claimgraph.graph.managed.records import Managed
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import EVERY

M = TypeVar("M", bound=Managed)
T = TypeVar("T")


class KnownAt(Query):
    known_at: Instant | None = Field(None, description="Answer as the graph stood at this time.")


class ListQuery(Page, KnownAt):
    """A subclass's own fields filter by the record's fields of the same names."""

    space_id: Identifier | None = None
    status: Identifier | None = None


@dataclass(slots=True)
class Listing(Generic[T]):
    items: list[T]
    cursor: str | None


def get(graph: Reader, caller: Caller, model: type[M], record_id: str, when: KnownAt) -> M:
    return caller.fetch(graph, model, record_id, graph.sequence_at(when.known_at))


def listed(
    graph: Reader, caller: Caller, model: type[M], query: ListQuery, **fixed: str | None
) -> Listing[M]:
    return listed_within(graph, caller.sight, model, query, **fixed)


def listed_within(
    graph: Reader, sight: Filter, model: type[M], query: ListQuery, **fixed: str | None
) -> Listing[M]:
    """Oldest first, through the first of the type's indexes that the query names."""
    require_known_status(model, query)
    wanted = query.model_dump(exclude={*Page.model_fields, "known_at"}, exclude_none=True) | fixed
    wanted["project_id"] = wanted.pop("space_id", None)
    # An index holds only the present, and a status changes.
    usable = (
        name for name in model.indexed if wanted.get(name) and not (name == "status" and query.known_at)
    )
    index = next(usable, EVERY)
    known_at, where = graph.sequence_at(query.known_at), sight.where(**wanted)
    return Listing(
        *page_of(graph, model, query, sight, by=(index, wanted.get(index)), known_at=known_at, where=where)
    )


def require_known_status(model: type[Managed], query: ListQuery) -> None:
    if query.status and query.status not in model.statuses():
        raise Invalid.field("status", f"must be one of {', '.join(model.statuses())}")


def versions(graph: Reader, caller: Caller, model: type[M], record_id: str, page: Page) -> Listing[M]:
    """Each says who made it, when and why."""
    caller.fetch(graph, model, record_id)
    found, cursor = slice_of(graph.versions(record_id), page.cursor, page.limit)
    return Listing([cast("M", version.record) for version in found], cursor)
