"""Findings, verification, and the files that an auditor takes away."""

from typing import get_args

from fastapi import APIRouter
from fastapi.responses import Response

from claimgraph.api.explorer.visit import Visiting, download
from claimgraph.graph.audit import verification
from claimgraph.graph.audit.findings import Kind
from claimgraph.graph.errors import Forbidden

router = APIRouter(prefix="/explore")

PAGE = 25


@router.get("/audit")
async def findings(visit: Visiting) -> Response:
    kind, cursor = visit.query.get("kind"), visit.query.get("cursor")
    found = await visit.ask("audit.findings", limit=PAGE, kind=kind, cursor=cursor)
    return await visit.show("audit", found=found, kinds=get_args(Kind))


@router.post("/verification")
async def verify(visit: Visiting) -> Response:
    """It counts and names records of the whole organization, so it takes the auditor's view of them all."""
    visit.caller.require_scope("audit:read")
    if visit.caller.confinement:
        raise Forbidden("Verification reads the whole organization, and this key is confined to a part.")
    auditor = await visit.auditor()
    result = await visit.graph.in_thread(verification.verify, visit.graph.graph.store, auditor.org_id)
    return await visit.show("verification", result=result)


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
