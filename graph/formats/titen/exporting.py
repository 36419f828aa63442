"""One page of an export: a header, and no more records than one import request can take."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Literal, get_args

from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.records import ApiKey, KeyUse, Membership, Workspace
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.formats.titen.claim_pages import Step, claim_steps, foreign_cursor
from claimgraph.graph.formats.titen.lines import FORMAT_VERSION, HEADER, MOST_BYTES, MOST_RECORDS, PageType
from claimgraph.graph.formats.titen.rendering import Fields, line_of
from claimgraph.graph.inputs import Query, json_text, text
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.records import ProjectDetails, Space
from claimgraph.graph.spaces.projects import repository_project
from claimgraph.graph.store.filters import ANYTHING, Filter
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record

READING_EVERYTHING = "export:all"
USUAL_PAGE = 500
ROOM_FOR_THE_HEADER_AND_ACTOR_MAPS = 32_768

_DEPENDS_ON: dict[PageType, list[PageType]] = {
    "memberships": ["workspaces"],
    "observations": ["workspaces", "memberships", "projects"],
    "claims": ["workspaces", "memberships", "projects", "observations"],
}


class ExportQuery(Query):
    type: PageType = "observations"
    limit: Annotated[int, Field(ge=1, le=MOST_RECORDS)] = USUAL_PAGE
    after: Annotated[str, text(240)] | None = Field(None, description="The last page's `next_cursor`.")
    all: Literal["true", "false"] = Field(
        "false", description=f"Private records too. It needs `{READING_EVERYTHING}`, and is logged."
    )


def log_whole_export(tx: Transaction, caller: Caller, query: ExportQuery) -> None:
    """Reading past other people's visibility is itself on the record."""
    _exporter(caller, query)
    tx.emit("audit.exported", caller.key, {"record_type": query.type}, visibility="operator")


def export_page(graph: Reader, caller: Caller, query: ExportQuery) -> bytes:
    caller = _exporter(caller, query)
    page: list[bytes] = []
    room, cursor, complete = MOST_BYTES - ROOM_FOR_THE_HEADER_AND_ACTOR_MAPS, None, True
    for step in _steps(graph, caller, query):
        lines = list(map(_encoded, step.lines))
        room -= sum(map(len, lines))
        if page and (room < 0 or len(page) + len(lines) > query.limit):
            complete = False
            break
        page += lines
        cursor = step.cursor
    header = {
        "type": HEADER,
        "format_version": FORMAT_VERSION,
        "record_type": query.type,
        "dependency_order": get_args(PageType),
        "depends_on": _DEPENDS_ON.get(query.type, []),
        "org_id": caller.org_id,
        "scope": "deployment" if caller.view == "organization" else "principal",
        "exported_at": clock.now(),
        "count": len(page),
        "next_cursor": None if complete else cursor,
        "complete": complete,
    }
    return b"".join([_encoded(header), *page])


def _exporter(caller: Caller, query: ExportQuery) -> Caller:
    if query.type == "keys":
        caller.require_scope("keys:manage")
        if query.all == "false":
            raise Invalid.field("all", 'must be "true" to export keys')
    if query.all == "false":
        return caller
    caller.require_scope(READING_EVERYTHING)
    return caller.auditing()


def _steps(graph: Reader, caller: Caller, query: ExportQuery) -> Iterator[Step]:
    # Records can be large, so a long page is read in parts and stops when it is full.
    expected = min(query.limit, USUAL_PAGE) + 1
    if query.type == "claims":
        yield from claim_steps(graph, caller.sight, query.after, expected)
        return
    if query.type == "projects":
        yield from _space_steps(graph, caller, query.after, expected)
        return
    model, sight = _records_in_sight(caller, query.type)
    if query.after and not ((last := graph.get(model, query.after)) and sight.admits(last)):
        raise foreign_cursor()
    current = sight.where(removed_at=[None]) if model is Membership else sight
    records = graph.scan(model, where=current, after=query.after, expected=expected)
    if model is ApiKey:
        yield from _key_steps(graph, list(islice(records, query.limit + 1)))
    else:
        yield from (Step([line_of(record)], record.id) for record in records)


def _records_in_sight(caller: Caller, page_type: PageType) -> tuple[type[Record], Filter]:
    own = caller.view == "principal"
    match page_type:
        case "keys":
            return ApiKey, ANYTHING
        case "workspaces":
            return Workspace, ANYTHING.where(id=[each for each in caller.roles if each] if own else None)
        case "memberships":
            return Membership, ANYTHING.where(principal_id=caller.principal_id if own else None)
    return Observation, caller.sight.where(approved_as=[None])


def _space_steps(graph: Reader, caller: Caller, after: str | None, expected: int) -> Iterator[Step]:
    if after and not ((last := graph.get(Space, after)) and _as_exported(graph, caller, last)):
        raise foreign_cursor()
    for space in graph.scan(Space, after=after, expected=expected):
        if shown := _as_exported(graph, caller, space):
            yield Step([line_of(shown)], space.id)


def _as_exported(graph: Reader, caller: Caller, space: Space) -> Space | None:
    """A hidden Space can hold evidence that the caller sees. That needs a Space, and already shows its id."""
    if caller.is_in_audience_of(space):
        return space
    for first in graph.find(Observation, "project_id", [space.id], caller.sight, limit=1):
        bare = repository_project(space.id, space.id, caller.principal_id, first.ingested_at)
        return bare.but(visibility="private", reference=None, project=ProjectDetails())
    return None


def _key_steps(graph: Reader, keys: list[Record]) -> Iterator[Step]:
    uses = graph.get_many(KeyUse, [KeyUse.id_for(key.id) for key in keys])
    for key in keys:
        use = uses.get(KeyUse.id_for(key.id))
        yield Step([line_of(key) | {"last_used_at": use and use.last_used_at}], key.id)


def _encoded(line: Fields) -> bytes:
    # JSON allows these three in a string, but some readers end a line at them.
    encoded = json_text(line)
    for separator in () if encoded.isascii() else "\x85\u2028\u2029":
        encoded = encoded.replace(separator, f"\\u{ord(separator):04x}")
    return encoded.encode() + b"\n"
