from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.access.events import EventList
from claimgraph.graph.access.paging import Page
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import KnownAt, Listing
from claimgraph.graph.runs.records import Run
from claimgraph.graph.work import attempts, control, pulses, recovery, run_events, run_reading, steps
from claimgraph.graph.work.records import RunStep, Steering

router = Router("runs")

StandardRoutes(router, "/runs", Run).history()

run_steps = StandardRoutes(router, "/steps", RunStep)
run_steps.get("get_step")
run_steps.list(run_reading.PartQuery, "list_steps")

instructions = StandardRoutes(router, "/steering", Steering)
instructions.get("get_steering")
instructions.list(run_reading.PartQuery, "list_steering")


@router.get("/runs", "runs:read")
async def list_(query: run_reading.RunQuery, call: Call) -> Envelope[Listing[Run]]:
    """Each run that the caller can see, oldest first."""
    return await call.read(run_reading.listed, query)


@router.get("/runs/{id}", "runs:read")
async def get(id: str, query: KnownAt, call: Call) -> Envelope[Run]:
    """One run, with its latest heartbeat and usage."""
    return await call.read(run_reading.get, id, query)


@router.get("/runs/{id}/inputs", "runs:read")
async def inputs(id: str, query: Page, call: Call) -> Envelope[run_reading.Inputs]:
    """Exactly what it was given: task, plan, policy, context pack, steering and manifests."""
    return await call.read(run_reading.inputs, id, query)


@router.post("/runs/{id}/transition", "runs:write")
async def transition(id: str, body: control.Transition, call: Call) -> Envelope[Run]:
    """Report that the run has moved to another state."""
    return await call.write(control.transition, id, body)


@router.post("/runs/{id}/cancel", "runs:write")
async def cancel(id: str, body: Act, call: Call) -> Envelope[Run]:
    """Cancel a run that is not finished and has no unknown effect. Its task lives on."""
    return await call.write(control.cancel_run, id, body)


@router.post("/runs/{id}/heartbeat", "runs:write")
async def heartbeat(id: str, body: pulses.Heartbeat, call: Call) -> Envelope[pulses.Beat]:
    """Say that the run is alive, add to its usage, and learn its state."""
    return await call.write(pulses.beat, id, body)


@router.post("/runs/{id}/checkpoint", "runs:write")
async def checkpoint(id: str, body: pulses.NewCheckpoint, call: Call) -> Envelope[Run]:
    """Save what is needed to go on from here."""
    return await call.write(pulses.save_checkpoint, id, body)


@router.post("/runs/{id}/reconcile", "runs:write")
async def reconcile(id: str, body: recovery.Reconciliation, call: Call) -> Envelope[Run]:
    """Settle its unknown effects with readback evidence, so that it can be resumed or retried."""
    return await call.write(recovery.reconcile, id, body)


@router.post("/runs/{id}/retry", "runs:write", creates=True)
async def retry(id: str, body: attempts.NewRun, call: Call) -> Envelope[Run]:
    """Make a new run, ready to start afresh, after one that failed or was cancelled."""
    return await call.write(attempts.retry, id, body)


@router.post("/runs/{id}/branch", "runs:write", creates=True)
async def branch(id: str, body: attempts.NewRun, call: Call) -> Envelope[Run]:
    """Make a new run, ready to go on from this one's checkpoint and completed steps."""
    return await call.write(attempts.branch, id, body)


@router.post("/steps/{id}/transition", "runs:write")
async def move_step(id: str, body: steps.StepMove, call: Call) -> Envelope[RunStep]:
    """Report that a step has started, is blocked, has failed or is completed."""
    return await call.write(steps.move, id, body)


@router.get("/runs/{id}/events", "runs:read")
async def events(id: str, query: run_events.EventPage, call: Call) -> Envelope[EventList]:
    """The events of the run, and of all that is in it."""
    return await call.read(run_events.of_run, id, query)
