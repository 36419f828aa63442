"""The OpenAPI description, which FastAPI writes from the routes' own types."""

import warnings
from collections.abc import Iterable
from importlib.metadata import version
from inspect import Parameter, Signature, getdoc
from typing import Annotated, Any, Generic, Literal, TypeVar

from fastapi import Header, Query, Response, Security
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field, create_model

from claimgraph.api.wire.envelope import STATUS_OF
from claimgraph.api.wire.routes import Route
from claimgraph.graph import inputs
from claimgraph.graph.access.caller import View

T = TypeVar("T")

_BEARER = HTTPBearer(
    scheme_name="key", description="An API key. Each operation names the scope that it needs."
)
_OPERATOR = HTTPBearer(scheme_name="operator", description="The token set as CLAIMGRAPH_OPERATOR_TOKEN.")
_VIEW = Field(
    "principal", description='"organization" reads every record. It needs `audit:all`, and is logged.'
)
_IDEMPOTENCY_KEY = Header(description="Makes a retry within 24 hours return the first answer.")


class Meta(BaseModel, extra="allow"):
    request_id: str
    replayed: bool | None = None
    ignored_fields: list[str] | None = None


class Answer(BaseModel, Generic[T]):
    data: T
    meta: Meta


class Error(BaseModel):
    code: Literal[tuple(STATUS_OF)]  # type: ignore[valid-type]
    message: str


class Failure(BaseModel):
    error: Error
    meta: Meta


def describe(routes: Iterable[Route]) -> dict[str, Any]:
    with warnings.catch_warnings():
        # FastAPI gives each body an alias and silences this itself, but misses models that are built late.
        warnings.filterwarnings("ignore", "The 'alias' attribute with value 'body'")
        return get_openapi(
            title="claimgraph",
            version=version("claimgraph"),
            summary="Evidence, the claims that rest on it, and why each is believed.",
            routes=[_operation(route) for route in routes],
        )


def _operation(route: Route) -> APIRoute:
    def endpoint() -> None:
        """Never called: it shows FastAPI the inputs that the dispatcher reads."""

    endpoint.__signature__ = Signature(list(_parameters(route)))  # type: ignore[attr-defined]
    answer = route.data_type and Answer[route.data_type]  # type: ignore[name-defined]
    responses: dict[int | str, dict[str, Any]] = {
        "4XX": {"model": Failure, "description": "Refused. Nothing was stored."},
        "5XX": {"model": Failure, "description": "The service or its store failed."},
    }
    if route.creates:
        responses[200] = {"model": answer, "description": "It was already there."}
    scopes = route.scope.split(" or ") if route.scope else []
    extra: dict[str, Any] = {"x-scope": scopes[0], "x-scopes": scopes} if scopes else {}
    if route.body is bytes:
        extra["requestBody"] = {
            "required": True,
            "content": {route.media_type: {"schema": {"type": "string"}}},
        }
    if not answer:
        responses[200] = {"content": {route.media_type: {}}}
    return APIRoute(
        route.path,
        endpoint,
        methods=[route.method],
        operation_id=route.name,
        summary=route.name,
        description=(getdoc(route.handler) or "") + (f"\n\nScope: `{route.scope}`." if route.scope else ""),
        tags=[route.family],
        status_code=201 if route.creates else 200,
        response_model=answer,
        responses=responses,
        dependencies=[] if route.public else [Security(_OPERATOR if route.operator else _BEARER)],
        openapi_extra=extra,
        **({} if answer else {"response_class": Response}),  # type: ignore[arg-type]
    )


def _parameters(route: Route) -> Iterable[Parameter]:
    def parameter(name: str, kind: Any, default: object = Parameter.empty) -> Parameter:
        return Parameter(name, Parameter.KEYWORD_ONLY, annotation=kind, default=default)

    for name, kind in route.hints.items():
        if name not in ("call", "query", "return") and kind is not bytes:
            yield parameter(name, kind)
    query = route.query
    if route.method != "GET" and not route.operator:
        yield parameter("idempotency_key", Annotated[str | None, _IDEMPOTENCY_KEY], None)
    if route.takes_view:
        query = create_model("Options", __base__=query or inputs.Query, view=(View, _VIEW))
    if query is not None:
        yield parameter("query", Annotated[query, Query()])
