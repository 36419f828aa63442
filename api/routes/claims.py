from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.access.paging import Page
from claimgraph.graph.context import finding
from claimgraph.graph.context.finding import ClaimSearch
from claimgraph.graph.evidence import claims, consolidation, endings, linking, resolution
from claimgraph.graph.evidence.claims import AsOf, ClaimEvidence, ClaimList
from claimgraph.graph.evidence.consolidation import Consolidated, Consolidation
from claimgraph.graph.evidence.endings import Decision, EndedClaim, Supersession
from claimgraph.graph.evidence.history import History, history_of
from claimgraph.graph.evidence.linking import Attachment, RevisedClaim, Withdrawal
from claimgraph.graph.evidence.resolution import Resolution
from claimgraph.graph.evidence.views import ClaimView

router = Router("claims")


@router.post("/consolidations", "claims:write", creates=True, lenient=True)
async def consolidate(body: Consolidation, call: Call) -> Envelope[Consolidated]:
    """Make claims from evidence. No model takes part."""
    return await call.write(consolidation.consolidate, body)


@router.get("/claims", "claims:read")
async def list_(query: ClaimSearch, call: Call) -> Envelope[ClaimList]:
    """Claims in any status: oldest first or, with `q`, best match first."""
    return await call.read(finding.find_claims, call.index, query)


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


@router.post("/claims/{claim_id}/sources", "claims:write", creates=True)
async def cite(claim_id: str, body: Attachment, call: Call) -> Envelope[RevisedClaim]:
    """Attach evidence to a claim; everything that rests on it is re-evaluated."""
    return await call.write(linking.cite, claim_id, body)


@router.post("/claims/{claim_id}/sources/withdraw", "claims:write")
async def withdraw(claim_id: str, body: Withdrawal, call: Call) -> Envelope[RevisedClaim]:
    """Take away links that were made by mistake."""
    return await call.write(linking.withdraw, claim_id, body)


@router.post("/claims/{claim_id}/resolve", "claims:write")
async def resolve(claim_id: str, body: Resolution, call: Call) -> Envelope[RevisedClaim]:
    """Uphold a disputed claim by dismissing named contradictions, or reject it."""
    return await call.write(resolution.resolve, claim_id, body)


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
