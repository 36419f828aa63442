from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.access import workspaces
from claimgraph.graph.access.paging import LongPage
from claimgraph.graph.access.workspaces import NewWorkspace, WorkspaceList, WorkspaceView

router = Router("workspaces")


@router.post("/workspaces", "workspaces:write", creates=True, lenient=True)
async def create(body: NewWorkspace, call: Call) -> Envelope[WorkspaceView]:
    """Create a workspace. The caller does not become a member."""
    return await call.write(workspaces.create_workspace, body)


@router.get("/workspaces", "workspaces:read", lenient=True)
async def list_(query: LongPage, call: Call) -> Envelope[WorkspaceList]:
    """The organization's workspaces."""
    return await call.read(workspaces.list_workspaces, query)
