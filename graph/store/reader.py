"""The typed face of a session, which is all that rules see of the store."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, TypeVar, cast

from claimgraph.graph.store.filters import ANYTHING, Filter
from claimgraph.graph.store.patience import Patience
from claimgraph.graph.store.protocol import (
    Direction,
    Edge,
    EdgeVersion,
    Event,
    EventSearch,
    Head,
    Search,
    Session,
    Subgraph,
    Version,
    Walk,
)
from claimgraph.graph.store.records import EVERY, Record

R = TypeVar("R", bound=Record)
T = TypeVar("T")
Memos = Callable[[str, Callable[[], Any]], object]

LARGEST_SCAN_PAGE = 1000
LARGEST_SKIM_PAGE = 5000


class Outrun(Exception):
    """Something derived from the ledger is already ahead of this reader. The read starts again."""


class Reader:
    def __init__(
        self, org_id: str, session: Session, patience: Patience | None = None, memos: Memos | None = None
    ) -> None:
        self.org_id, self.patience, self._memos = org_id, patience, memos
        self.head: Head = session.head
        self._session = session

    @property
    def page_size(self) -> int:
        return min(self._session.page_size, LARGEST_SCAN_PAGE)

    def memo(self, kind: Callable[[], T]) -> T:
        """Something derived that outlives this read, and is shared with others. It may be new each time."""
        return cast("T", self._memos(self.org_id, kind)) if self._memos else kind()

    def get(self, model: type[R], record_id: str, known_at: int | None = None) -> R | None:
        return self.get_many(model, (record_id,), known_at).get(record_id)

    def get_many(self, model: type[R], ids: Collection[str], known_at: int | None = None) -> dict[str, R]:
        records = self._current(ids=ids).get(ids, known_at) if ids else ()
        return {record.id: record for record in records if isinstance(record, model)}

    def find(
        self,
        model: type[R],
        index: str = EVERY,
        values: Collection[str] = ("",),
        where: Filter = ANYTHING,
        *,
        after: str | None = None,
        limit: int | None = None,
        known_at: int | None = None,
    ) -> list[R]:
        search = Search(model.__name__, index, values, where, after, limit, known_at)
        return cast("list[R]", self._current(search=search).find(search)) if values else []

    def scan(
        self,
        model: type[R],
        index: str = EVERY,
        values: Collection[str] = ("",),
        where: Filter = ANYTHING,
        *,
        after: str | None = None,
        known_at: int | None = None,
        expected: int = LARGEST_SCAN_PAGE,
    ) -> Iterator[R]:
        """`find` without a limit, in bounded memory. `expected` is how many the caller will likely take."""
        size = min(expected, self.page_size)
        while True:
            page = self.find(model, index, values, where, after=after, limit=size, known_at=known_at)
            yield from page
            if len(page) < size:
                return
            after, size = page[-1].id, min(size * 4, self.page_size)

    def skim(
        self,
        model: type[R],
        fields: Sequence[str],
        where: Filter = ANYTHING,
        known_at: int | None = None,
        *,
        after: str | None = None,
        by: tuple[str, ...] = (EVERY, ""),
    ) -> Iterator[list[Any]]:
        """Each record's id and these fields, oldest first, at a fraction of the cost of whole records."""
        search = Search(model.__name__, by[0], by[1:], where, after, LARGEST_SKIM_PAGE, known_at)
        while True:
            page = self._current(search=search).skim(search, fields)
            yield from page
            if len(page) < LARGEST_SKIM_PAGE:
                return
            search = search._replace(after=page[-1][0])

    def count(
        self, model: type[R], index: str = EVERY, values: Collection[str] = ("",), where: Filter = ANYTHING
    ) -> int:
        search = Search(model.__name__, index, values, where)
        return self._current(search=search).count(search)

    def tally(self, model: type[R], field: str, values: Collection[str], where: Filter) -> dict[str, int]:
        """How many records have each of these values of an indexed field."""
        return self._current().tally(Search(model.__name__, field, values, where), field) if values else {}

    def walk(self, walk: Walk) -> Subgraph:
        return self._current().walk(walk) if walk.start else Subgraph({}, {}, [])

    def links(
        self, ids: Collection[str], types: Collection[str], direction: Direction, known_at: int | None = None
    ) -> list[Edge]:
        return self._current().links(ids, types, direction, known_at) if ids else []

    def versions(self, *ids: str) -> list[Version]:
        return self._current().versions(*ids) if ids else []

    def edge_versions(self, ids: Collection[str]) -> list[EdgeVersion]:
        return self._current().edge_versions(ids) if ids else []

    def events(self, search: EventSearch) -> Sequence[tuple[Event, Record | None]]:
        return self._current().events(search)

    def ledger(self, after: int, limit: int) -> list[Event]:
        return self._current().ledger(after, limit)

    def sequence_at(self, instant: str | None) -> int | None:
        """Turn a caller's `known_at` into a place in the ledger."""
        return None if instant is None else self._current().sequence_at(instant)

    def _current(self, ids: Collection[str] | None = None, search: Search | None = None) -> Session:
        """The session, ready to answer for these ids or this search, or for anything."""
        return self._session
