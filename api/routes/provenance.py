from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.evidence import explanation
from claimgraph.graph.evidence.explanation import ExplainQuery, Explanation

router = Router("provenance")


@router.get("/claims/{claim_id}/explain", "evidence:read")
async def explain(claim_id: str, query: ExplainQuery, call: Call) -> Envelope[Explanation]:
    """Why a claim has its status, trust and visibility, and what it cannot stand without."""
    return await call.read(explanation.explain, claim_id, query)
