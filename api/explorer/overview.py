"""What needs attention. Lists are cut short and counts come from an index, so it stays quick."""

from fastapi import APIRouter
from fastapi.responses import Response

from claimgraph.api.explorer.visit import Visit, Visiting
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.evidence.records import Claim
from claimgraph.graph.store.reader import Reader

router = APIRouter()

MOST_SHOWN = 5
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
        disputed=await ask("claims.list", status="disputed", limit=MOST_SHOWN),
        fallen=await ask("claims.list", status="unsupported", limit=MOST_SHOWN),
        counts=await _counts(visit),
        approvals=await ask("approvals.list", status="pending", limit=MOST_COUNTED),
        memories=await ask("memory.query", status="proposed", limit=MOST_COUNTED),
        proposed=await ask("extraction.list_proposals", status="proposed", limit=MOST_COUNTED),
        any_claim=await ask("claims.list", limit=1),
        bound=bound,
        stale=[(source, found) for source, found in inspected if found.stale_observations],
    )


async def _counts(visit: Visit) -> dict[str, int]:
    if not visit.may("claims.list"):
        return {}
    return await visit.graph.read(await visit.caller_for("claims.list"), _claims_in_trouble)


def _claims_in_trouble(graph: Reader, caller: Caller) -> dict[str, int]:
    statuses = "disputed", "unsupported"
    return {status: graph.count(Claim, "unusual_status", [status], caller.sight) for status in statuses}
