from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.extraction import deciding, extracting
from claimgraph.graph.extraction.deciding import Acceptance, ProposalQuery, Rejection
from claimgraph.graph.extraction.extracting import Extracted
from claimgraph.graph.extraction.records import Extraction, Proposal
from claimgraph.graph.extraction.selecting import NewExtraction

router = Router("extraction")

extractions = StandardRoutes(router, "/extractions", Extraction)
extractions.get()
extractions.list()

proposals = StandardRoutes(router, "/proposals", Proposal)
proposals.get("get_proposal")
proposals.list(ProposalQuery, "list_proposals")


@router.post("/extractions", "extraction:write", creates=True, refuses=(502,))
async def extract(body: NewExtraction, call: Call) -> Envelope[Extracted]:
    """Propose claims from one batch of observations: by rule, and then with a model. No claim is made."""
    run = call.perform if body.rules_only or body.dry_run else call.consult
    answer = await run(extracting.extract, body)
    answer.data.require_success()
    return answer


@router.post("/proposals/{id}/accept", "claims:write")
async def accept(id: str, body: Acceptance, call: Call) -> Envelope[Proposal]:
    """Make a claim of a proposal, perhaps with edits. It is checked as any other claim is."""
    return await call.write(deciding.accept, id, body)


@router.post("/proposals/{id}/reject", "claims:write")
async def reject(id: str, body: Rejection, call: Call) -> Envelope[Proposal]:
    """Turn a proposal down. The same words are not proposed again."""
    return await call.write(deciding.reject, id, body)
