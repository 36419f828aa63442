from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.access import workspaces
from claimgraph.graph.access.workspaces import (
    MembershipList,
    MembershipQuery,
    MembershipView,
    NewMembership,
    RemovedMembership,
)

router = Router("memberships")


@router.post("/memberships", "memberships:write", creates=True, lenient=True)
async def create(body: NewMembership, call: Call) -> Envelope[MembershipView]:
    """Give a principal a role in a workspace, or in the organization."""
    return await call.write(workspaces.add_membership, body)


@router.get("/memberships", "memberships:read", lenient=True)
async def list_(query: MembershipQuery, call: Call) -> Envelope[MembershipList]:
    """The current memberships."""
    return await call.read(workspaces.list_memberships, query)


@router.delete("/memberships/{membership_id}", "memberships:write", lenient=True)
async def remove(membership_id: str, call: Call) -> Envelope[RemovedMembership]:
    """End a membership, and with it the principal's access to the workspace's team records."""
    return await call.write(workspaces.remove_membership, membership_id)
