"""Lists, a page at a time. A cursor is the id of the last record given, so it shows nothing hidden."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Annotated, TypeVar

from pydantic import Field

from claimgraph.graph.access.records import Owned
from claimgraph.graph.errors import Invalid
from claimgraph.graph.inputs import Identifier, Query
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import EVERY, Record

R = TypeVar("R", bound=Record)
T = TypeVar("T")
PageSize = Annotated[int, Field(ge=1, le=1000)]


class Page(Query):
    limit: PageSize = 100
    cursor: Identifier | None = None


def offset(cursor: str | None) -> int:
    """For a list that is worked out whole, and so is paged by position."""
    if cursor and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 16):
        raise Invalid.field("cursor", "is not one that this list gave")
    return int(cursor or 0)


def slice_of(items: Sequence[T], cursor: str | None, limit: int) -> tuple[list[T], str | None]:
    end = offset(cursor) + limit
    return list(items[end - limit : end]), str(end) if end < len(items) else None


class LongPage(Page):
    limit: PageSize = 500


def page_of(
    graph: Reader,
    model: type[R],
    page: Page,
    sight: Filter,
    *,
    by: tuple[str, str | None] = (EVERY, None),
    known_at: int | None = None,
    keep: Callable[[R], bool] | None = None,
    where: Filter | None = None,
) -> tuple[list[R], str | None]:
    """Records in sight, or in a narrower `where`, oldest first, and the cursor of the next page.

    `by` names an index and a value to look under; with no value, every record of the type is considered.
    """
    if page.cursor and not ((last := graph.get(model, page.cursor)) and sight.admits(last)):
        raise Invalid.field("cursor", "is not one that this list gave")
    index, value = by if by[1] is not None else (EVERY, "")
    matching = graph.scan(
        model,
        index,
        [value or ""],
        where or sight,
        after=page.cursor,
        known_at=known_at,
        expected=page.limit + 1,
    )
    in_place = (each for each in matching if not (isinstance(each, Owned) and each.in_trash))
    records = list(islice(filter(keep, in_place), page.limit + 1))
    return records[: page.limit], records[page.limit - 1].id if len(records) > page.limit else None
