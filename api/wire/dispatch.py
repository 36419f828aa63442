"""Serves one request. Checks run in the order that the wire promises: path, method, key, scope, body.

FastAPI's own handling reads the body before it runs any dependency, so it cannot keep that order.
"""

import logging
from collections.abc import Iterable
from time import perf_counter
from typing import Any

from starlette.types import Receive, Scope, Send

from claimgraph.api.wire import envelope, request
from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import STATUS_OF, Document, Envelope, Internal
from claimgraph.api.wire.operations import Operations
from claimgraph.api.wire.routes import Route, RouteTable
from claimgraph.api.wire.streaming import Stream
from claimgraph.graph.access import keys, organizations
from claimgraph.graph.errors import Forbidden, Invalid, Refusal, TooLarge
from claimgraph.graph.inputs import Input, Query, parse, parse_json_object
from claimgraph.graph.serving import ServedGraph
from claimgraph.graph.store.records import new_id

log = logging.getLogger("claimgraph")


class Dispatcher:
    def __init__(self, graph: ServedGraph, routes: Iterable[Route], operations: Operations) -> None:
        self._graph, self._table = graph, RouteTable(routes)
        self._operations = operations

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request_id, operation, started = new_id("req"), "unmatched", perf_counter()
        try:
            route, arguments = self._table.find(scope["method"], request.path_segments(scope))
            operation = route.name
            status, answer = await self._answer(route, arguments, scope, receive, request_id)
        except request.Disconnected:
            return
        except Refusal as refusal:
            status, answer = STATUS_OF[refusal.code], envelope.failure(refusal, request_id)
        except Exception:
            log.exception(
                f"Request {request_id} failed", extra={"request_id": request_id, "operation": operation}
            )
            status, answer = 500, envelope.failure(Internal("Something unexpected went wrong."), request_id)
        self._operations.note_answer(request_id, operation, status, perf_counter() - started)
        always = envelope.usual_headers(request_id)
        if not isinstance(answer, Document):
            answer.raw_headers += always
            await answer(scope, receive, send)
            return
        headers = [
            (b"content-type", answer.media_type),
            (b"content-length", b"%d" % len(answer.content)),
            (b"cache-control", b"no-store"),
            *always,
            *answer.headers,
        ]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": answer.content})

    async def _answer(
        self, route: Route, arguments: dict[str, Any], scope: Scope, receive: Receive, request_id: str
    ) -> tuple[int, Document | Stream]:
        call, ignored = Call(self._graph), []
        if route.operator:
            headers = dict(scope["headers"])
            self._operations.admit(headers)
            call.operations = self._operations
            await _read_input(route, call, arguments, scope, headers, receive)
        elif not route.public:
            headers = dict(scope["headers"])
            call.caller = await self._graph.authenticate(request.bearer_secret(headers))
            call.last_event_id = headers.get(b"last-event-id", b"").decode("latin-1")
            try:
                if route.scope:
                    call.caller.require_scope(route.scope)
                ignored = await _read_input(route, call, arguments, scope, headers, receive)
            except (Forbidden, Invalid, TooLarge):
                # The key was only remembered. If it has since been revoked, that is the first thing wrong.
                await call.read(keys.principal)
                raise

        result: Envelope[Any] | Document | Stream = await route.handler(call=call, **arguments)
        if not isinstance(result, Envelope):
            return 200, result
        meta = {"request_id": request_id, **result.meta}
        if ignored:
            meta["ignored_fields"] = ignored
        return 201 if route.creates and result.created else 200, envelope.success(
            route.dump(result.data), meta
        )


async def _read_input(
    route: Route,
    call: Call,
    arguments: dict[str, Any],
    scope: Scope,
    headers: dict[bytes, bytes],
    receive: Receive,
) -> list[str]:
    """Add the query and body to a handler's arguments, and give the names of the fields that were ignored."""
    ignored: list[str] = []
    forgiven = ignored if route.lenient else None
    request.check_ids(arguments.values())
    options = request.query_fields(scope)

    view = options.pop("view", "principal") if route.takes_view else "principal"
    if route.method != "GET":
        raw = await request.read_body(headers, receive, route.largest_body)
        fields = raw if route.body is bytes else parse_json_object(raw) if raw or route.body else {}
        call.idempotency = request.idempotency(headers, route.name, arguments, options, view, fields)
        body = (
            fields if isinstance(fields, bytes) else parse(route.hints.get("body", Input), fields, forgiven)
        )
        if route.body:
            arguments["body"] = body

    if route.query:
        arguments["query"] = parse(route.query, options, forgiven)
    elif options:
        parse(Query, options, forgiven)

    if request.asks_to_audit(view):
        await call.graph.write(call.caller, organizations.log_audit_view, route.name)
        call.caller = call.caller.auditing()
    return ignored
