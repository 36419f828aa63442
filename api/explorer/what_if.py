"""What would fall if a source were wrong, and retracting it."""

from collections import Counter

from fastapi import APIRouter
from fastapi.responses import RedirectResponse, Response

from claimgraph.api.explorer.rendering import link
from claimgraph.api.explorer.visit import Visit, Visiting
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.evidence.recipients import Recipient

router = APIRouter(prefix="/explore")

MOST_OBSERVATIONS = 200
MOST_FOLLOWED = 25


@router.get("/what-if")
async def what_if(visit: Visiting) -> Response:
    source, briefing = visit.query.get("source"), None
    if source:
        briefing = await visit.ask("provenance.brief", source_ref=source, cursor=visit.query.get("cursor"))
    if briefing and briefing.observations:
        followed = {
            each.last_context_id: await _work_of(visit, each) for each in briefing.told[:MOST_FOLLOWED]
        }
        return await visit.show("briefing", briefing=briefing, followed=followed)
    words = source and source.strip()
    seen = await visit.ask_if_allowed("observations.list", q=words or None, limit=MOST_OBSERVATIONS)
    refs = Counter(each.source.ref for each in seen.observations if each.source.ref) if seen else Counter()
    near = [each.source_ref for each in briefing.near_spellings] if briefing else []
    offered = dict.fromkeys([*near, *(ref for ref, _ in refs.most_common())])
    return await visit.show("what_if", source=source, offered=list(offered), more=bool(seen and seen.cursor))


@router.post("/what-if")
async def retract(visit: Visiting) -> Response:
    source = visit.query.get("source")
    await visit.ask("retractions.create", source_ref=source, reason=visit.form.get("reason"))
    return RedirectResponse(link("what-if", source=source), 303)


async def _work_of(visit: Visit, told: Recipient) -> tuple[list[NodeView], bool]:
    """The run that was given a context, and what it produced."""
    reached = await visit.ask("provenance.impact", told.last_context_id, depth=2, limit=50)
    return reached.nodes[1:], reached.cursor is not None
