from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.spaces import projects
from claimgraph.graph.spaces.projects import ProjectReference, ResolvedProject

router = Router("projects")


@router.post("/projects/resolve", "projects:resolve", creates=True, lenient=True)
async def resolve(body: ProjectReference, call: Call) -> Envelope[ResolvedProject]:
    """Find the project of a repository. Creating it also takes the scope `projects:create`."""
    return await call.write(projects.resolve, body)
