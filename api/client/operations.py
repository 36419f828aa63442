"""An operation of the API: how its arguments become a request, and its answer a view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, make_dataclass
from datetime import date
from difflib import get_close_matches
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, cast
from urllib.parse import quote, urlencode

from pydantic import BaseModel

from claimgraph.api.client.reading import Shape
from claimgraph.graph.errors import Invalid, NotFound, OutOfReach
from claimgraph.graph.inputs import DEEPEST_JSON, Input, Query, parse, require_storable

if TYPE_CHECKING:
    from claimgraph.api.wire.routes import Route, RouteTable

T = TypeVar("T")
Fields = Mapping[str, object]


class Request(NamedTuple):
    method: str
    path: str
    query: str
    headers: dict[str, str]
    body: bytes


@dataclass(frozen=True)
class Operation(Generic[T]):
    method: str
    path: str
    model: type[BaseModel]
    """An `Input` is sent as the body, and a `Query` in the URL."""
    answer: type[T]
    """`bytes` for a file, and a message's type for a stream."""
    upload: str | None = None
    """The media type of a body that is sent as it is."""
    repeatable: bool = True
    """False for a write that takes no idempotency key."""

    def request(self, ids: Sequence[str], fields: Fields, view: str | None, content: bytes = b"") -> Request:
        """Fields are checked here too, since the routes shared with Titen would skip a misspelt one."""
        checked = parse(self.model, _as_json(dict(fields)))
        options, headers = {"view": view}, {}
        if isinstance(checked, Input):
            content = checked.model_dump_json(exclude_unset=True).encode()
        else:
            options |= checked.model_dump(mode="json", exclude_unset=True)
        if content:
            headers["content-type"] = self.upload or "application/json"
        query = urlencode({name: _spelt(value) for name, value in options.items() if value is not None})
        return Request(self.method, self._filled(ids), query, headers, content)

    def read(self, content: bytes) -> T:
        return cast(T, content if self.answer is bytes else self._envelope.read(content).data)

    def read_message(self, content: bytes) -> T:
        return cast(T, self._message.read(content))

    @cached_property
    def _envelope(self) -> Shape:
        return Shape(make_dataclass("Answer", [("data", self.answer)]))

    @cached_property
    def _message(self) -> Shape:
        return Shape(self.answer)

    def _filled(self, ids: Sequence[str]) -> str:
        if len(ids) != self.path.count("{"):
            raise Invalid(
                f"{self.method} {self.path} takes {self.path.count('{')} id(s), and got {len(ids)}."
            )
        segments = map(_segment, ids)
        return "/".join(next(segments) if part.startswith("{") else part for part in self.path.split("/"))


def _as_json(value: Any, depth: int = 0) -> Any:
    """A copy, since checking takes nulls out of it."""
    if depth > DEEPEST_JSON:
        raise Invalid(f"The request is nested more than {DEEPEST_JSON} levels deep.")
    if isinstance(value, dict):
        return {name: _as_json(each, depth + 1) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(each, depth + 1) for each in value]
    return value.isoformat() if isinstance(value, date) else value


def _spelt(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


def _segment(record_id: str) -> str:
    if not record_id:
        raise Invalid("An id must not be empty.")
    try:
        require_storable(record_id)
    except ValueError as problem:
        raise Invalid(f"An id {problem}.") from None
    # Bare dots would be taken for a step up the path.
    return quote(record_id, safe="").replace(".", "%2E")


def named(operation_id: str, ids: Sequence[str] = ()) -> Operation[Any]:
    """Any operation, from the server's own declarations, which are loaded only when this is first used."""
    routes, table = _routes()
    if operation_id not in routes:
        near = ", ".join(get_close_matches(operation_id, routes))
        raise NotFound(f'There is no operation "{operation_id}".' + (near and f" The nearest are: {near}."))
    route = routes[operation_id]
    if len(ids) == route.path.count("{"):
        given = iter(ids)
        segments = [next(given) if part.startswith("{") else part for part in route.path.split("/")[1:]]
        # The id "due" would otherwise turn spaces.get into spaces.due.
        if table.find(route.method, segments)[0] is not route:
            raise OutOfReach
    return _operation(operation_id)


@cache
def _operation(operation_id: str) -> Operation[Any]:
    from claimgraph.api.wire.streaming import Stream

    route = _routes()[0][operation_id]
    body = route.body if route.body and issubclass(route.body, BaseModel) else None
    answer: Any = route.data_type or (dict if route.hints["return"] is Stream else bytes)
    upload = route.media_type if route.body is bytes else None
    repeatable = route.method == "GET" or not route.operator
    return Operation(route.method, route.path, body or route.query or Query, answer, upload, repeatable)


@cache
def _routes() -> tuple[dict[str, "Route"], "RouteTable"]:
    from claimgraph.api.routes import ROUTES
    from claimgraph.api.wire.routes import RouteTable

    return {route.name: route for route in ROUTES}, RouteTable(ROUTES)
