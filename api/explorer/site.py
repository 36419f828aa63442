"""The explorer as an application: its pages, its files, its headers and how it shows a refusal."""

import logging
from pathlib import Path
from time import perf_counter

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from claimgraph.api.explorer import (
    analysis,
    audit,
    desk,
    mending,
    overview,
    record,
    search,
    signing_in,
    what_if,
)
from claimgraph.api.explorer.computations import Computations
from claimgraph.api.explorer.rendering import link, render
from claimgraph.api.explorer.sessions import Sessions
from claimgraph.api.wire.envelope import STATUS_OF
from claimgraph.api.wire.operations import Operations
from claimgraph.api.wire.request import Disconnected
from claimgraph.graph.errors import Refusal, Unauthenticated
from claimgraph.graph.serving import ServedGraph
from claimgraph.graph.store.records import new_id

log = logging.getLogger("claimgraph")

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}


def application(graph: ServedGraph, operations: Operations) -> FastAPI:
    # FastAPI's documentation pages load their scripts from another host.
    app = FastAPI(openapi_url=None)
    app.state.graph = graph
    app.state.computations = Computations(graph)
    app.state.sessions = Sessions()
    app.mount("/explore/static", StaticFiles(directory=Path(__file__).with_name("static")))
    # A record's page takes any name, so it comes last.
    for pages in (signing_in, overview, search, what_if, desk, mending, analysis, audit, record):
        app.include_router(pages.router)
    app.exception_handler(Refusal)(_refused)
    app.exception_handler(HTTPException)(_no_such_page)
    app.add_middleware(_guarded, operations)
    return app


def _guarded(app: ASGIApp, /, operations: Operations) -> ASGIApp:
    """Gives every answer its headers, and its place in the metrics and the log."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        request_id, started = new_id("req"), perf_counter()
        # An imported id may hold a slash or a question mark, so it is unquoted only once it is routed.
        scope["path"] = scope["raw_path"].decode(errors="replace")

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS | {"x-request-id": request_id})
                headers["cache-control"] = "no-cache" if "etag" in headers else "no-store"
                operations.note_answer(
                    request_id, _operation(scope), message["status"], perf_counter() - started
                )
            await send(message)

        try:
            await app(scope, receive, with_headers)
        except Disconnected:
            return
        except Exception:
            facts = {"request_id": request_id, "operation": _operation(scope)}
            log.exception(f"Request {request_id} failed", extra=facts)
            apology = f"Something unexpected went wrong. The server's log has it as {request_id}."
            await _problem(Request(scope), 500, apology)(scope, receive, with_headers)

    return guarded


def _operation(scope: Scope) -> str:
    if scope["path"].startswith("/explore/static/"):
        return "explorer.static"
    return f"explorer.{scope['route'].name}" if "route" in scope else "unmatched"


async def _refused(request: Request, refusal: Refusal) -> Response:
    if isinstance(refusal, Unauthenticated) and "authorization" not in request.headers:
        wanted = signing_in.address_of(request) if request.method == "GET" else "/"
        return RedirectResponse(link("sign-in", next=wanted != "/" and wanted), 303)
    return _problem(request, STATUS_OF[refusal.code], _in_plain_words(refusal))


def _in_plain_words(refusal: Refusal) -> str:
    """A person filling in a form has seen no version numbers or field names."""
    if "current_version" in refusal.details:
        return "This record changed after the page was shown, and may already be decided. Look at it again."
    if refusal.details.get("field") == "reason":
        return refusal.message.replace('Field "reason"', "The reason")
    return refusal.message


async def _no_such_page(request: Request, error: HTTPException) -> Response:
    return _problem(request, error.status_code, "There is no such page.")


def _problem(request: Request, status: int, message: str) -> Response:
    visit = getattr(request.state, "visit", None)
    back = signing_in.own_page(visit.form.get("next", "/")) if visit else "/"
    facts = {"visit": visit, "status": status, "message": message, "back": back}
    return HTMLResponse(render("problem", facts), status)
