"""What needs attention. Each list is cut short, so the page costs the same however large the graph is."""

from fastapi import APIRouter
from fastapi.responses import Response

from claimgraph.api.explorer.visit import Visiting

router = APIRouter()

MOST_COUNTED = 50
MOST_SOURCES = 20


@router.get("/")
@router.get("/explore/")
async def overview(visit: Visiting) -> Response:
    ask = visit.ask_if_allowed
    bound = await ask("sources.list", status="active", limit=MOST_SOURCES)
    inspected = [(each, await visit.ask("sources.inspect", each.id)) for each in bound.items] if bound else []
    return await visit.show(
        "overview",
        disputed=await ask("claims.list", status="disputed", limit=MOST_COUNTED),
        fallen=await ask("claims.list", status="unsupported", limit=MOST_COUNTED),
        approvals=await ask("approvals.list", status="pending", limit=MOST_COUNTED),
        memories=await ask("memory.query", status="proposed", limit=MOST_COUNTED),
        any_claim=await ask("claims.list", limit=1),
        bound=bound,
        stale=[(source, found) for source, found in inspected if found.stale_observations],
    )
