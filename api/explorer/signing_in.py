"""Signing in and out, and choosing the view."""

import re

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from claimgraph.api.explorer.rendering import link, render
from claimgraph.api.explorer.visit import SESSION_COOKIE, VIEW_COOKIE, Visiting, confirmed, read_form
from claimgraph.graph.errors import Unauthenticated

router = APIRouter(prefix="/explore")


@router.get("/sign-in")
async def sign_in_page(request: Request, next: str = "/", ticket: str | None = None) -> Response:
    if ticket is None:
        return _form(next)
    try:
        response = await _admit(request, request.app.state.sessions.redeem(ticket), "/")
    except Unauthenticated:
        return _form("/", "That link has been used, or is not from this server. Sign in with a key.")
    # Only the demo issues tickets, and what its agent was told is private to that agent.
    _remember(request, response, VIEW_COOKIE, "organization")
    return response


@router.post("/sign-in")
async def sign_in(request: Request) -> Response:
    form = await read_form(request)
    try:
        response = await _admit(request, form.get("key", "").strip(), form.get("next", "/"))
    except Unauthenticated:
        return _form(form.get("next", "/"), "That key is not valid. It may have expired or been revoked.")
    response.delete_cookie(VIEW_COOKIE)
    return response


@router.post("/sign-out")
async def sign_out(visit: Visiting) -> Response:
    response = RedirectResponse(link("sign-in"), 303)
    response.delete_cookie(SESSION_COOKIE)
    response.delete_cookie(VIEW_COOKIE)
    return response


@router.post("/view")
async def choose_view(visit: Visiting) -> Response:
    response = back_to(visit.form.get("next", "/"))
    if visit.form.get("view") == "organization":
        await visit.auditor()
        _remember(visit.request, response, VIEW_COOKIE, "organization")
    else:
        response.delete_cookie(VIEW_COOKIE)
    return response


def address_of(request: Request) -> str:
    path, query = request.scope["raw_path"], request.scope["query_string"]
    return str((path + b"?" + query if query else path).decode(errors="replace"))


def own_page(address: str) -> str:
    """The overview, in place of anything that is not a page of the explorer."""
    return address if re.fullmatch(r"/explore/[!-~]*", address) else "/"


def back_to(address: str) -> Response:
    return RedirectResponse(own_page(address), 303)


async def _admit(request: Request, api_key: str, next: str) -> Response:
    await confirmed(request.app.state.graph, api_key)
    response = back_to(next)
    _remember(request, response, SESSION_COOKIE, request.app.state.sessions.seal(api_key))
    return response


def _remember(request: Request, response: Response, name: str, value: str) -> None:
    # Behind a proxy that ends TLS, only the browser's own word shows that it is in use.
    secure = request.headers.get("origin", request.url.scheme).startswith("https")
    response.set_cookie(name, value, httponly=True, samesite="strict", secure=secure)


def _form(next: str, problem: str | None = None) -> Response:
    page = render("sign_in", {"visit": None, "next": next, "problem": problem})
    return HTMLResponse(page, 401 if problem else 200)
