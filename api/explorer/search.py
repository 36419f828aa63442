"""Finding claims, memories and what sources said."""

from functools import partial
from typing import Any, NamedTuple, get_args

from fastapi import APIRouter
from fastapi.responses import Response

from claimgraph.api.explorer.computations import Computation
from claimgraph.api.explorer.visit import Visiting
from claimgraph.graph.access.levels import Trust
from claimgraph.graph.context.finding import ClaimSearch, ObservationSearch
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.records import ClaimKind, ObservationKind, Status
from claimgraph.graph.spaces.memory.reading import MemoryQuery
from claimgraph.graph.spaces.memory.records import MemoryStatus
from claimgraph.graph.store.filters import Filter

router = APIRouter(prefix="/explore")

PAGE = 25


class _MemorySearch(MemoryQuery):
    kind: ClaimKind | None = None
    trust: Trust | None = None


class _SourceSearch(ObservationSearch):
    trust: Trust | None = None

    def narrowing(self, sight: Filter) -> Filter:
        return super().narrowing(sight).where(trust=self.trust)


class _Shelf(NamedTuple):
    operation: str
    model: Any
    space_field: str
    choices: dict[str, tuple[str, ...]]


def _choices(**types: object) -> dict[str, tuple[str, ...]]:
    return {name: get_args(allowed) for name, allowed in types.items()}


_SHELVES = {
    "claims": _Shelf(
        "claims.list", ClaimSearch, "project_id", _choices(status=Status, kind=ClaimKind, trust=Trust)
    ),
    "memories": _Shelf(
        "memory.query", _MemorySearch, "space_id", _choices(status=MemoryStatus, kind=ClaimKind, trust=Trust)
    ),
    "sources": _Shelf(
        "observations.list", _SourceSearch, "project_id", _choices(kind=ObservationKind, trust=Trust)
    ),
}


@router.get("/search")
async def search(visit: Visiting) -> Response:
    asked, among = visit.query, visit.query.get("among", "claims")
    if (shelf := _SHELVES.get(among)) is None:
        raise Invalid.field("among", f"must be one of {', '.join(_SHELVES)}")
    fields: dict[str, Any] = {name: asked.get(name) for name in ("cursor", *shelf.choices)}
    fields |= {"q": asked.get("q", "").strip() or None, shelf.space_field: asked.get("space")}
    # The first search by words builds an index, and a filter that few records meet passes over them all.
    work = partial(visit.ask, shelf.operation, model=shelf.model, limit=PAGE, **fields)
    computed = await visit.compute(Computation(shelf.operation, tuple(fields.items()), work, reusable=False))
    return await visit.show(
        "search",
        among=among,
        shelves=list(_SHELVES),
        choices=shelf.choices,
        computed=computed,
        spaces=await visit.ask_if_allowed("spaces.list", limit=200),
    )
