"""Declaring routes, and finding the one that a request is for."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypedDict, TypeVar, Unpack, get_args, get_type_hints

from pydantic import BaseModel, TypeAdapter

from claimgraph.api.wire.envelope import MethodNotAllowed
from claimgraph.api.wire.request import LARGEST_BODY
from claimgraph.graph.errors import NotFound

Handler = Callable[..., Awaitable[Any]]
H = TypeVar("H", bound=Handler)


class Options(TypedDict, total=False):
    creates: bool
    lenient: bool
    public: bool
    operator: bool
    auditable: bool
    media_type: str
    largest_body: int
    refuses: tuple[int, ...]
    documents: Mapping[str, Any]


@dataclass
class Route:
    """A handler takes its path's parameters, `call`, and a model named `body` or `query` if it has one."""

    method: str
    path: str
    handler: Handler
    family: str
    scope: str | None
    creates: bool = False
    lenient: bool = False
    """Unknown fields are ignored and named, as Titen's clients expect, rather than refused."""
    public: bool = False
    operator: bool = False
    """Takes the operator's token, and no organization's key."""
    auditable: bool = False
    """Takes `view=organization` although it is not a GET."""
    media_type: str = "application/json"
    """Of a body that the handler takes as bytes, or of a document that it answers with."""
    largest_body: int = LARGEST_BODY
    refuses: tuple[int, ...] = ()
    """The statuses of its errors, besides those that its method and inputs imply."""
    documents: Mapping[str, Any] = field(default_factory=dict)
    """In place of `media_type`: each that it can answer with, and the model of its content or None."""

    @cached_property
    def name(self) -> str:
        return f"{self.family}.{self.handler.__name__.rstrip('_')}"

    @cached_property
    def takes_view(self) -> bool:
        return not (self.public or self.operator) and (self.method == "GET" or self.auditable)

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.handler)

    @cached_property
    def body(self) -> type[BaseModel] | type[bytes] | None:
        return self.hints.get("body")

    @cached_property
    def query(self) -> type[BaseModel] | None:
        return self.hints.get("query")

    @cached_property
    def data_type(self) -> Any:
        """What the envelope holds, or None for a route that answers with a document."""
        return next(iter(get_args(self.hints["return"])), None)

    @cached_property
    def dump(self) -> Callable[[Any], bytes]:
        return TypeAdapter(self.data_type).serializer.to_json


class Router:
    """One family of routes. An operation is named after the family and its handler: `claims.revoke`."""

    def __init__(self, family: str, prefix: str = "/v1") -> None:
        self.routes: list[Route] = []
        self.family, self._prefix = family, prefix

    def get(self, path: str, scope: str | None, **options: Unpack[Options]) -> Callable[[H], H]:
        return self._declare("GET", path, scope, options)

    def post(self, path: str, scope: str | None, **options: Unpack[Options]) -> Callable[[H], H]:
        return self._declare("POST", path, scope, options)

    def patch(self, path: str, scope: str | None, **options: Unpack[Options]) -> Callable[[H], H]:
        return self._declare("PATCH", path, scope, options)

    def delete(self, path: str, scope: str | None, **options: Unpack[Options]) -> Callable[[H], H]:
        return self._declare("DELETE", path, scope, options)

    def _declare(self, method: str, path: str, scope: str | None, options: Options) -> Callable[[H], H]:
        def declare(handler: H) -> H:
            self.routes.append(Route(method, self._prefix + path, handler, self.family, scope, **options))
            return handler

        return declare


class _Branch:
    def __init__(self) -> None:
        self.next: defaultdict[str, _Branch] = defaultdict(_Branch)
        self.methods: dict[str, tuple[Route, list[str]]] = {}


class RouteTable:
    """A tree of path segments, so that finding a route costs the same however many there are."""

    _PARAMETER = ""

    def __init__(self, routes: Iterable[Route]) -> None:
        self._root = _Branch()
        for route in routes:
            branch, names = self._root, []
            for segment in route.path.split("/")[1:]:
                if segment.startswith("{"):
                    names.append(segment[1:-1])
                branch = branch.next[self._PARAMETER if segment.startswith("{") else segment]
            branch.methods[route.method] = route, names

    def find(self, method: str, segments: Iterable[str]) -> tuple[Route, dict[str, Any]]:
        branch, values = self._root, []
        for segment in segments:
            if segment in branch.next:
                branch = branch.next[segment]
            elif self._PARAMETER in branch.next:
                branch = branch.next[self._PARAMETER]
                values.append(segment)
            else:
                raise NotFound("There is no such route. /openapi.json lists them.")
        if not branch.methods:
            raise NotFound("There is no such route. /openapi.json lists them.")
        if method not in branch.methods:
            raise MethodNotAllowed(f"This route allows only {', '.join(branch.methods)}.")
        route, names = branch.methods[method]
        return route, dict(zip(names, values, strict=True))
