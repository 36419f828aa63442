from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import Listing
from claimgraph.graph.runs.records import Run
from claimgraph.graph.work import attempts, control, plans, steering, tasks
from claimgraph.graph.work.records import PlanRevision, Steering, Task

router = Router("tasks")

standard = StandardRoutes(router, "/tasks", Task)
standard.get()
standard.list(tasks.TaskQuery)
standard.history()

revisions = StandardRoutes(router, "/plans", PlanRevision)
revisions.get("get_plan")
revisions.list(plans.PlanQuery, "list_plans")


@router.post("/tasks", "tasks:write", creates=True)
async def create(body: tasks.NewTask, call: Call) -> Envelope[Task]:
    """Say what is wanted."""
    return await call.write(tasks.create, body)


@router.patch("/tasks/{id}", "tasks:write")
async def update(id: str, body: tasks.TaskEdit, call: Call) -> Envelope[Task]:
    """Edit a task. Runs that have started keep what they were given."""
    return await call.write(tasks.update, id, body)


@router.post("/tasks/{id}/plan", "tasks:write", creates=True)
async def plan(id: str, body: plans.NewPlan, call: Call) -> Envelope[PlanRevision]:
    """Publish the next revision of its plan, as its creator, an admin or an owner."""
    return await call.write(plans.revise, id, body)


@router.post("/tasks/{id}/runs", "tasks:write", creates=True)
async def draft_run(id: str, body: attempts.NewRun, call: Call) -> Envelope[Run]:
    """Make a run without starting it."""
    return await call.write(attempts.draft, id, body)


@router.post("/tasks/{id}/start", "tasks:write", creates=True)
async def start(id: str, body: attempts.NewRun, call: Call) -> Envelope[Run]:
    """Take the task: start the run that is waiting, or a new one. Of two who try, one wins."""
    return await call.write(attempts.start_task, id, body)


@router.post("/tasks/{id}/steer", "tasks:write", creates=True)
async def steer(id: str, body: steering.Instruction, call: Call) -> Envelope[Listing[Steering]]:
    """Give an instruction to each of its unfinished runs, and their workers."""
    return await call.write(steering.steer_task, id, body)


@router.post("/tasks/{id}/pause", "tasks:write")
async def pause(id: str, body: Act, call: Call) -> Envelope[Task]:
    """Pause its running runs."""
    return await call.write(control.pause, id, body)


@router.post("/tasks/{id}/resume", "tasks:write")
async def resume(id: str, body: Act, call: Call) -> Envelope[Task]:
    """Resume its runs that are paused, waiting or reconciled."""
    return await call.write(control.resume, id, body)


@router.post("/tasks/{id}/cancel", "tasks:write")
async def cancel(id: str, body: Act, call: Call) -> Envelope[Task]:
    """Give the task up for good, and cancel its runs."""
    return await call.write(control.cancel, id, body)
