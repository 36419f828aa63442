from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.access.paging import Page
from claimgraph.graph.evidence import claims, consolidation, endings
from claimgraph.graph.evidence.claims import AsOf, ClaimEvidence, ClaimList, ClaimQuery
from claimgraph.graph.evidence.consolidation import Consolidated, Consolidation
from claimgraph.graph.evidence.endings import Decision, EndedClaim, Supersession
from claimgraph.graph.evidence.history import History, history_of
from claimgraph.graph.evidence.views import ClaimView

router = Router("claims")


@router.post("/consolidations", "claims:write", creates=True, lenient=True)
async def consolidate(body: Consolidation, call: Call) -> Envelope[Consolidated]:
    """Make claims from evidence. No model takes part."""
    return await call.write(consolidation.consolidate, body)


@router.get("/claims", "claims:read")
async def list_(query: ClaimQuery, call: Call) -> Envelope[ClaimList]:
    """Claims in any status, oldest first."""
    return await call.read(claims.list_claims, query)


@router.get("/claims/{claim_id}", "claims:read")
async def get(claim_id: str, query: AsOf, call: Call) -> Envelope[ClaimView]:
    """One claim."""
    return await call.read(claims.get_claim, claim_id, query)


@router.get("/claims/{claim_id}/evidence", "evidence:read", lenient=True)
async def evidence(claim_id: str, query: AsOf, call: Call) -> Envelope[ClaimEvidence]:
    """A claim, with what supports, contradicts and qualifies it."""
    return await call.read(claims.evidence, claim_id, query)


@router.get("/claims/{claim_id}/history", "claims:read")
async def history(claim_id: str, query: Page, call: Call) -> Envelope[History]:
    """Everything that happened to a claim, with who and why."""
    return await call.read(history_of, claim_id, query)


@router.post("/claims/{claim_id}/supersede", "claims:write", lenient=True)
async def supersede(claim_id: str, body: Supersession, call: Call) -> Envelope[EndedClaim]:
    """Replace a claim with another."""
    return await call.write(endings.supersede, claim_id, body)


@router.post("/claims/{claim_id}/revoke", "claims:write", lenient=True)
async def revoke(claim_id: str, body: Decision, call: Call) -> Envelope[EndedClaim]:
    """Withdraw a claim that was wrong."""
    return await call.write(endings.revoke, claim_id, body)


@router.post("/claims/{claim_id}/expire", "claims:write", lenient=True)
async def expire(claim_id: str, body: Decision, call: Call) -> Envelope[EndedClaim]:
    """End a claim that was true until now."""
    return await call.write(endings.expire, claim_id, body)
