from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.access.paging import Page
from claimgraph.graph.evidence import retractions
from claimgraph.graph.evidence.retractions import (
    NewRetraction,
    RetractionList,
    RetractionResult,
    RetractionView,
    Undoing,
)

router = Router("retractions")


@router.post("/retractions", "evidence:write", creates=True, auditable=True)
async def create(body: NewRetraction, call: Call) -> Envelope[RetractionResult]:
    """Retract observations, or everything from a source. All that rests on them is re-evaluated."""
    return await call.perform(retractions.retract_and_advise, body)


@router.post("/retractions/{retraction_id}/undo", "evidence:write", auditable=True)
async def undo(retraction_id: str, body: Undoing, call: Call) -> Envelope[RetractionResult]:
    """Bring back what a retraction took out of force."""
    return await call.write(retractions.undo, retraction_id, body)


@router.get("/retractions", "evidence:read")
async def list_(query: Page, call: Call) -> Envelope[RetractionList]:
    """Retractions, in force and undone, oldest first."""
    return await call.read(retractions.list_retractions, query)


@router.get("/retractions/{retraction_id}", "evidence:read")
async def get(retraction_id: str, call: Call) -> Envelope[RetractionView]:
    """One retraction."""
    return await call.read(retractions.get_retraction, retraction_id)
