from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.audit import findings
from claimgraph.graph.audit.findings import FindingQuery, Findings

router = Router("audit")


@router.get("/audit/findings", "audit:read")
async def findings_(query: FindingQuery, call: Call) -> Envelope[Findings]:
    """Weak spots in what is believed, and in what was done because of it."""
    return await call.read(findings.findings, query, call.graph.graph.now())
