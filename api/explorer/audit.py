"""Findings, verification, and the files that an auditor takes away."""

from functools import partial
from operator import attrgetter

from fastapi import APIRouter
from fastapi.responses import RedirectResponse, Response

from claimgraph.api.explorer.computations import Computation
from claimgraph.api.explorer.rendering import link
from claimgraph.api.explorer.visit import Visiting, download
from claimgraph.graph.audit.findings import FindingQuery, find_leads, page_of_leads
from claimgraph.graph.inputs import parse

router = APIRouter(prefix="/explore")

PAGE = 25


@router.get("/audit")
async def findings(visit: Visiting) -> Response:
    """Every kind is found at once, so that turning a page or choosing a kind costs next to nothing."""
    visit.require("audit.findings")
    asked = {name: visit.query[name] for name in ("kind", "cursor") if name in visit.query}
    query, graph = parse(FindingQuery, asked | {"limit": PAGE}), visit.graph
    caller = await visit.caller_for("audit.findings")
    work = partial(graph.read, caller, find_leads, FindingQuery(), graph.graph.now())
    computed = await visit.compute(Computation("audit.findings", None, work, attrgetter("size")))
    found = await graph.read(caller, page_of_leads, query, computed.value) if computed else None
    return await visit.show("audit", computed=computed, found=found)


@router.api_route("/verification", methods=["GET", "POST"])
async def verification(visit: Visiting) -> Response:
    """Tampering does not move the ledger, so an earlier answer is never taken for a new one."""
    if visit.request.method == "GET" and "since" not in visit.query:
        return RedirectResponse(link("audit"), 303)
    work = partial(visit.ask, "audit.verification")
    computed = await visit.compute(Computation("audit.verification", None, work, reusable=False))
    return await visit.show("verification", computed=computed)


@router.get("/checkpoint")
async def checkpoint(visit: Visiting) -> Response:
    return download(await visit.ask("audit.checkpoint"), "checkpoint.json")


@router.get("/public-key")
async def public_key(visit: Visiting) -> Response:
    return download(await visit.ask("audit.public_key"), "claimgraph-public-key.pem")


@router.get("/bundle")
async def bundle(visit: Visiting) -> Response:
    record_id, known_at = visit.query.get("id", "").strip(), visit.query.get("known_at")
    if visit.query.get("as") == "report":
        report = await visit.ask("audit.bundle_report", record_id, known_at=known_at)
        return download(report, f"{record_id}.html")
    return download(await visit.ask("audit.bundle", record_id, known_at=known_at), f"{record_id}.bundle.json")
