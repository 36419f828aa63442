"""One request for a page: who is asking, and the API's operations on their behalf."""

import hmac
import re
from hashlib import sha256
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, Response
from pydantic import AfterValidator
from starlette.datastructures import ImmutableMultiDict

from claimgraph.api.explorer.computations import Computation, Computations, Computed
from claimgraph.api.explorer.rendering import render
from claimgraph.api.explorer.sessions import Sessions
from claimgraph.api.routes import ROUTES
from claimgraph.api.wire import request as wire
from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Document, Envelope
from claimgraph.graph import clock
from claimgraph.graph.access import keys, organizations
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Forbidden, Invalid
from claimgraph.graph.inputs import Input, parse
from claimgraph.graph.ledger.replies import Idempotency
from claimgraph.graph.serving import ServedGraph

SESSION_COOKIE, VIEW_COOKIE = "claimgraph_session", "claimgraph_view"
OPERATIONS = {route.name: route for route in ROUTES}
ALWAYS_AUDITED = {"audit.verification"}
SECONDS_AT_FIRST, SECONDS_ON_RETURN = 0.05, 10.0

T = TypeVar("T")
Form = ImmutableMultiDict[str, str]


class Visit:
    def __init__(self, request: Request, caller: Caller, form_token: str, form: Form) -> None:
        self.request, self.caller, self.form_token, self.form = request, caller, form_token, form
        self.graph: ServedGraph = request.app.state.graph
        self.query = {name: value for name, value in request.query_params.items() if value}
        self.view = self.query.get("view") or request.cookies.get(VIEW_COOKIE) or "principal"
        self._seconds_to_wait = SECONDS_ON_RETURN if self.query.pop("wait", None) else SECONDS_AT_FIRST
        self.awaited: str | None = None
        """Where the whole page is, if a part of it is still being worked out."""
        self._auditor: Caller | None = None

    def may(self, operation: str) -> bool:
        scope = OPERATIONS[operation].scope
        return scope is None or any(map(self.caller.holds, scope.split(" or ")))

    def require(self, operation: str) -> None:
        if scope := OPERATIONS[operation].scope:
            self.caller.require_scope(scope)

    def address(self, **changed: str | None) -> str:
        """This page's, with another query."""
        query = urlencode({name: value for name, value in (self.query | changed).items() if value})
        return f"{self.request.url.path}{'?' if query else ''}{query}"

    async def ask(
        self, operation: str, /, *ids: str, model: type[Input] | None = None, **fields: object
    ) -> Any:
        """Run an operation as the API would. `model` is a subclass of its query, with more filters."""
        route, call = OPERATIONS[operation], Call(self.graph)
        self.require(operation)
        wire.check_ids(ids)
        arguments: dict[str, object] = dict(zip(re.findall(r"{(\w+)}", route.path), ids, strict=True))
        for name in {"query", "body"} & route.hints.keys():
            given = {field: value for field, value in fields.items() if value is not None}
            arguments[name] = parse(model or route.hints[name], given)
        call.caller = await self.caller_for(operation)
        if route.method != "GET":
            call.idempotency = self._sending(operation)
        answer = await route.handler(call=call, **arguments)
        return answer.data if isinstance(answer, Envelope) else answer

    def _sending(self, operation: str) -> Idempotency | None:
        """A form sent twice from one showing of its page, as by a double click, is one request."""
        if "showing" not in self.form:
            return None
        sent = operation, self.address(), self.view, self.form.multi_items()
        digest = sha256(repr(sent).encode()).hexdigest()
        return Idempotency(digest, digest)

    async def ask_if_allowed(self, operation: str, /, *ids: str, **fields: Any) -> Any:
        """For one part of a page, which says so if the key lacks its scope."""
        return await self.ask(operation, *ids, **fields) if self.may(operation) else None

    async def compute(self, computation: Computation[T]) -> Computed[T] | None:
        """None if it is not ready at once. The page then comes back, and waits longer.

        It takes an answer from as early as its `since`, so that it ends however busy the graph is.
        """
        self.require(computation.operation)
        now = self.graph.graph.now()
        try:
            since = min(now, clock.parse_instant(self.query.get("since", now)))
        except ValueError as error:
            raise Invalid.field("since", str(error)) from None
        computations: Computations = self.request.app.state.computations
        caller = await self.caller_for(computation.operation)
        computed = await computations.answer(caller, computation, since, self._seconds_to_wait)
        self.awaited = None if computed else self.address(since=since, wait="1")
        return computed

    async def auditor(self) -> Caller:
        """The organization's view, logged once for each page."""
        if self._auditor is None:
            page = f"explorer.{self.request.scope['route'].name}"
            await self.graph.write(self.caller, organizations.log_audit_view, page)
            self._auditor = self.caller.auditing()
        return self._auditor

    async def show(self, template: str, /, **facts: object) -> HTMLResponse:
        page = await self.graph.in_thread(render, template, {"visit": self, **facts})
        return HTMLResponse(page, 202, {"location": self.awaited}) if self.awaited else HTMLResponse(page)

    async def caller_for(self, operation: str) -> Caller:
        wanted = wire.asks_to_audit(self.view) or operation in ALWAYS_AUDITED
        auditing = wanted and OPERATIONS[operation].takes_view
        return await self.auditor() if auditing else self.caller


async def confirmed(graph: ServedGraph, api_key: str) -> Caller:
    caller = await graph.authenticate(api_key)
    await graph.read(caller, keys.principal)
    return caller


async def read_form(request: Request) -> Form:
    """Browsers say where a form was sent from, and one from anywhere else is refused."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site not in (None, "same-origin") or (
        site is None and origin and urlsplit(origin).netloc != request.headers.get("host")
    ):
        raise Forbidden("This form was sent from another site.")
    body = await wire.read_body(dict(request.scope["headers"]), request.receive, wire.LARGEST_BODY)
    return ImmutableMultiDict(parse_qsl(body.decode(errors="replace")))


async def _begin(request: Request) -> Visit:
    sessions: Sessions = request.app.state.sessions
    if "authorization" in request.headers:
        api_key, token = wire.bearer_secret(dict(request.scope["headers"])), ""
    else:
        cookie = request.cookies.get(SESSION_COOKIE, "")
        api_key, token = sessions.key_in(cookie), sessions.form_token(cookie)
    caller = await confirmed(request.app.state.graph, api_key)
    form: Form = await read_form(request) if request.method == "POST" else ImmutableMultiDict()
    visit = request.state.visit = Visit(request, caller, token, form)
    sent = form.get("token", "").encode()
    if request.method == "POST" and token and not hmac.compare_digest(sent, token.encode()):
        raise Forbidden("This form is not from your current session. Reload its page, and try again.")
    return visit


Visiting = Annotated[Visit, Depends(_begin)]
PathId = Annotated[str, AfterValidator(lambda segment: unquote(segment))]


def download(document: Document, name: str) -> Response:
    plain = re.sub(r"[^A-Za-z0-9_.-]", "_", name)
    headers = {"content-disposition": f'attachment; filename="{plain}"'}
    return Response(document.content, headers=headers, media_type=document.media_type.decode())
