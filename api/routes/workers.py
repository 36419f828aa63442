from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.access.events import EventList
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.work import run_events, steering, tools, workers
from claimgraph.graph.work.records import Steering, ToolInvocation, Worker

router = Router("workers")

standard = StandardRoutes(router, "/workers", Worker)
standard.get("inspect")
standard.list(workers.WorkerQuery)

invocations = StandardRoutes(router, "/tool-invocations", ToolInvocation)
invocations.get("get_invocation")
invocations.list(tools.InvocationQuery, "list_invocations")


@router.post("/runs/{id}/workers", "workers:write", creates=True)
async def select(id: str, body: workers.NewWorker, call: Call) -> Envelope[Worker]:
    """Give a run a worker, with its route, tool grant and scope."""
    return await call.write(workers.select, id, body)


@router.post("/workers/{id}/start", "workers:write")
async def start(id: str, body: workers.WorkerStart, call: Call) -> Envelope[Worker]:
    """Agree on a contract version, and begin."""
    return await call.write(workers.start, id, body)


@router.post("/workers/{id}/stop", "workers:write")
async def stop(id: str, body: Act, call: Call) -> Envelope[Worker]:
    """Report that the worker has stopped."""
    return await call.write(workers.stop, id, body)


@router.post("/workers/{id}/steer", "workers:write", creates=True)
async def steer(id: str, body: steering.Instruction, call: Call) -> Envelope[Steering]:
    """Give one worker an instruction."""
    return await call.write(steering.steer_worker, id, body)


@router.post("/workers/{id}/terminate", "workers:write")
async def terminate(id: str, body: Act, call: Call) -> Envelope[Worker]:
    """Order a worker to stop. From now on it is allowed no tool or effect."""
    return await call.write(workers.terminate, id, body)


@router.post("/workers/{id}/tool-invocations", "workers:write", creates=True)
async def invoke(id: str, body: tools.ToolRequest, call: Call) -> Envelope[ToolInvocation]:
    """Ask to call a tool. The answer's status is `requested`, or `denied`."""
    return await call.write(tools.request, id, body)


@router.post("/tool-invocations/{id}/report", "workers:write")
async def report_invocation(id: str, body: tools.ToolReport, call: Call) -> Envelope[ToolInvocation]:
    """Report a tool call's start, progress, result or failure."""
    return await call.write(tools.report, id, body)


@router.get("/workers/{id}/events", "workers:read")
async def events(id: str, query: run_events.EventPage, call: Call) -> Envelope[EventList]:
    """The events of the worker, its tool calls and its effects."""
    return await call.read(run_events.of_worker, id, query)
