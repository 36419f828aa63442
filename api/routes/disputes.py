from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.evidence import disputes
from claimgraph.graph.evidence.disputes import DisputeList, DisputeQuery

router = Router("disputes")


@router.get("/disputes", "claims:read")
async def list_(query: DisputeQuery, call: Call) -> Envelope[DisputeList]:
    """Open disputes with their grounds. The one that most rests on comes first."""
    return await call.read(disputes.list_disputes, query)
