from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import KnownAt, Listing
from claimgraph.graph.work.approvals import claims, deciding, requests
from claimgraph.graph.work.approvals.claims import NewClaimApproval
from claimgraph.graph.work.approvals.deciding import Verdict
from claimgraph.graph.work.approvals.records import Approval
from claimgraph.graph.work.approvals.requests import ApprovalQuery, NewApproval

router = Router("approvals")


@router.post("/approvals", "approvals:write", creates=True)
async def request(body: NewApproval, call: Call) -> Envelope[Approval]:
    """Ask a person to allow an action of a run."""
    return await call.write(requests.request, body)


@router.post("/approvals/claims", "approvals:write", creates=True)
async def request_for_claim(body: NewClaimApproval, call: Call) -> Envelope[Approval]:
    """Ask a person to make a claim `policy_approved`."""
    return await call.write(claims.request, body)


@router.get("/approvals", "approvals:read")
async def list_(query: ApprovalQuery, call: Call) -> Envelope[Listing[Approval]]:
    """The approvals that the caller can see or was asked for, oldest first."""
    return await call.read(requests.listed, query)


@router.get("/approvals/{id}", "approvals:read")
async def inspect(id: str, query: KnownAt, call: Call) -> Envelope[Approval]:
    """One request, with its decision and grant."""
    return await call.read(requests.inspect, id, query)


@router.post("/approvals/{id}/decide", "approvals:approve")
async def decide(id: str, body: Verdict, call: Call) -> Envelope[Approval]:
    """Approve or reject a request, as a person other than the one who made it."""
    return await call.write(deciding.decide, id, body)


@router.post("/approvals/{id}/revoke", "approvals:write or approvals:approve")
async def revoke(id: str, body: Act, call: Call) -> Envelope[Approval]:
    """Withdraw a request, or end a grant. Another principal's needs `approvals:approve`."""
    return await call.write(deciding.revoke, id, body)
