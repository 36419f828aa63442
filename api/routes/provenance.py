from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.evidence import briefing, differences, explanation, lineage
from claimgraph.graph.evidence.briefing import Briefing, BriefingQuery
from claimgraph.graph.evidence.differences import DifferenceQuery, Differences
from claimgraph.graph.evidence.explanation import ExplainQuery, Explanation
from claimgraph.graph.evidence.lineage import Path, PathQuery, Reached, WalkQuery

router = Router("provenance")


@router.get("/claims/{claim_id}/explain", "evidence:read")
async def explain(claim_id: str, query: ExplainQuery, call: Call) -> Envelope[Explanation]:
    """Why a claim has its status, trust and visibility, and what it cannot stand without."""
    return await call.read(explanation.explain, claim_id, query)


@router.get("/nodes/{node_id}/lineage", "evidence:read")
async def lineage_(node_id: str, query: WalkQuery, call: Call) -> Envelope[Reached]:
    """Everything that a record came from."""
    return await call.read(lineage.lineage, node_id, query)


@router.get("/nodes/{node_id}/impact", "evidence:read")
async def impact(node_id: str, query: WalkQuery, call: Call) -> Envelope[Reached]:
    """Everything that came of a record."""
    return await call.read(lineage.impact, node_id, query)


@router.get("/nodes/{node_id}/path", "evidence:read")
async def path(node_id: str, query: PathQuery, call: Call) -> Envelope[Path]:
    """The shortest way between two records."""
    return await call.read(lineage.path, node_id, query)


@router.get("/impact", "evidence:read")
async def brief(query: BriefingQuery, call: Call) -> Envelope[Briefing]:
    """What would fall, weaken or stand if a source were retracted."""
    return await call.read(briefing.brief, query)


@router.get("/changes", "claims:read")
async def changes(query: DifferenceQuery, call: Call) -> Envelope[Differences]:
    """What changed between two moments."""
    return await call.read(differences.differences, query)
