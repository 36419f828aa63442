"""The OpenAPI description, which FastAPI writes from the routes' own types."""

import json
import re
import warnings
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from importlib.resources import files
from inspect import Parameter, Signature, getdoc
from typing import Annotated, Any, Generic, Literal, TypeVar

from fastapi import Header, Query, Response, Security
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field, create_model

from claimgraph.api.wire import examples, refusals
from claimgraph.api.wire.envelope import STATUS_OF
from claimgraph.api.wire.routes import Route
from claimgraph.graph import inputs
from claimgraph.graph.access.caller import View

T = TypeVar("T")

_JSON = "application/json"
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


def describe(routes: Sequence[Route]) -> dict[str, Any]:
    with warnings.catch_warnings():
        # FastAPI gives each body an alias and silences this itself, but misses models that are built late.
        warnings.filterwarnings("ignore", "The 'alias' attribute with value 'body'")
        described = get_openapi(
            title="claimgraph",
            version=version("claimgraph"),
            summary="Evidence, the claims that rest on it, and why each is believed.",
            routes=[_operation(route) for route in routes],
        )
    described["components"]["responses"] = refusals.responses({"$ref": "#/components/schemas/Failure"})
    answers = json.loads(files(__package__).joinpath("answers.json").read_bytes())
    for route in routes:
        _complete(described["paths"][route.path][route.method.lower()], route, answers.get(route.name))
    return described


def _complete(operation: dict[str, Any], route: Route, answer: object) -> None:
    """Add the errors and examples, which FastAPI would repeat in full or strip of their nulls."""
    responses = operation["responses"]
    del responses["default"]
    if answer:
        responses["201" if route.creates else "200"]["content"][_JSON]["example"] = answer
    for status in refusals.statuses(route):
        responses[str(status)] = {"$ref": f"#/components/responses/{status}"}
    if route.body and route.body is not bytes:
        needs_fields = any(each.is_required() for each in route.hints["body"].model_fields.values())
        if route.name in examples.BODIES or not needs_fields:
            operation["requestBody"]["content"][_JSON]["example"] = examples.BODIES.get(route.name, {})
    for parameter in operation.get("parameters", ()):
        if example := examples.QUERIES.get(route.name, {}).get(parameter["name"]):
            parameter["example"] = example


def _operation(route: Route) -> APIRoute:
    def endpoint() -> None:
        """Never called: it shows FastAPI the inputs that the dispatcher reads."""

    endpoint.__signature__ = Signature(list(_parameters(route)))  # type: ignore[attr-defined]
    answer = route.data_type and Answer[route.data_type]  # type: ignore[name-defined]
    # A default keeps FastAPI from describing its own 422, which is never sent.
    responses: dict[int | str, dict[str, Any]] = {"default": {"model": Failure}}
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
        responses[200] = _document(route)
    about = " ".join((getdoc(route.handler) or "").split())
    return APIRoute(
        route.path,
        endpoint,
        methods=[route.method],
        operation_id=route.name,
        summary=re.split(r"\.(?: |$)", about)[0],
        description=f"{about}\n\n{_who_may_call(route)}",
        tags=[route.family],
        status_code=201 if route.creates else 200,
        response_model=answer,
        responses=responses,
        dependencies=[] if route.public else [Security(_OPERATOR if route.operator else _BEARER)],
        openapi_extra=extra,
        **({} if answer else {"response_class": Response}),  # type: ignore[arg-type]
    )


def _document(route: Route) -> dict[str, Any]:
    documents = route.documents or {route.media_type: None}
    if model := documents.get(_JSON):
        return {"model": model}
    return {
        "content": {each: {"schema": {"type": "object" if each == _JSON else "string"}} for each in documents}
    }


def _who_may_call(route: Route) -> str:
    if route.scope:
        return f"Scope: `{route.scope.replace(' or ', '` or `')}`."
    if route.operator:
        return "Scope: none. It takes the operator's token."
    return "Scope: none. It takes no key." if route.public else "Scope: none. Any key will do."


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
