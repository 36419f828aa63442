"""Tasks and their plans, and what a run has: steps, workers, tool calls, steering and effects."""

from typing import Annotated, ClassVar, Literal, get_args

from pydantic import Field, JsonValue, computed_field

from claimgraph.graph.inputs import Identifier, Input, Name, Prose, Structured, text
from claimgraph.graph.lifecycle import Lifecycle
from claimgraph.graph.managed.records import Managed, Risk, RoutingDefaults, Sensitivity
from claimgraph.graph.runs.records import Work

Target = Annotated[str, text(2000)]
TaskStatus = Literal["draft", "ready", "running", "paused", "blocked", "completed", "cancelled"]
StepStatus = Literal["pending", "ready", "started", "blocked", "completed", "failed"]
EffectOutcome = Literal["confirmed", "denied", "failed_before_effect", "unknown"]
Denial = Literal["denied_by_policy", "outside_grant", "outside_scope", "needs_approval"]


class PolicyOverrides(Input):
    """Each can only tighten the Space's policy."""

    most_sensitive_context: Sensitivity | None = None
    approval_from: Risk | None = None
    denied_tools: Annotated[list[Name], Field(max_length=200)] = []


class TaskFields(Input):
    title: Identifier
    goal: Prose = Field(description="The outcome, as someone could observe it.")
    priority: Literal["low", "normal", "high", "urgent"] = "normal"
    risk: Risk = Field("R1", description="No effect of its runs counts as less than this.")
    policy_overrides: PolicyOverrides = PolicyOverrides()
    routing: RoutingDefaults = RoutingDefaults()


class Task(Managed, TaskFields):
    """An outcome that someone wants. Its status follows its runs, and it outlives those that fail."""

    prefix = "tsk"
    noun = "task"
    indexed = ("origin_session_id", "project_id")
    lifecycle = Lifecycle("task", dict.fromkeys(get_args(TaskStatus)[:-1], get_args(TaskStatus)[1:]))

    status: TaskStatus = "draft"
    origin_session_id: str | None = None
    created_by: Literal["user", "agent", "service"]
    plan_id: str | None = None
    plan_revision: int = 0
    current_run_id: str | None = None
    attempts: int = 0


class Criterion(Input):
    key: Name
    description: Prose
    check: Structured = Field(None, description="How a worker can test it. It is kept, and never run.")


class PlanStep(Input):
    key: Name
    title: Identifier
    depends_on: Annotated[list[Name], Field(max_length=200)] = []
    acceptance_criteria: Annotated[list[Criterion], Field(max_length=20)] = []


class PlanFields(Input):
    steps: Annotated[list[PlanStep], Field(min_length=1, max_length=200)]


class PlanRevision(Managed, PlanFields):
    """It never changes."""

    prefix = "plan"
    noun = "plan"
    indexed = ("task_id", "project_id")
    lifecycle = Lifecycle("plan", {})

    status: Literal["published"] = "published"
    task_id: str
    revision: int


class OfRun(Work):
    """A part of a run, with the run's audience."""

    indexed: ClassVar[tuple[str, ...]] = ("run_id", "project_id")

    run_id: str
    redacted: bool = False
    """Whether a credential was taken out of it."""


class RunStep(OfRun, PlanStep):
    """One step of a plan, as it stands in one run."""

    prefix = "step"
    noun = "step"
    lifecycle = Lifecycle(
        "step",
        {
            "pending": ("ready",),
            "ready": ("started", "blocked"),
            "started": ("completed", "blocked", "failed"),
            "blocked": ("started", "failed"),
            "failed": ("started",),
            "completed": ("started",),
        },
    )

    status: StepStatus = "pending"
    evidence: dict[str, str] = {}
    """What shows that each criterion is met, by its key."""


class WorkerFields(Input):
    worker_class: Name = Field(description="What it specializes in.")
    runtime_adapter: Name
    tool_grant: Annotated[list[Name], Field(max_length=200)] = Field([], description="All that it may call.")
    resource_scope: Annotated[list[Target], Field(max_length=100)] = Field(
        [], description="The targets that it may touch, each with all that is under it. Empty means any."
    )


class Worker(OfRun, WorkerFields):
    prefix = "wrk"
    noun = "worker"
    indexed = ("run_id", "principal_id", "project_id")
    lifecycle = Lifecycle(
        "worker", {"selected": ("running", "stopped", "terminated"), "running": ("stopped", "terminated")}
    )

    status: Literal["selected", "running", "stopped", "terminated"] = "selected"
    principal_id: str
    route: str | None = None
    route_resolution_id: str | None = None
    contract_version: int | None = None
    native_handle: str | None = None
    started_at: str | None = None
    stopped_at: str | None = None

    @property
    def summary(self) -> str:
        return self.worker_class


class ToolInvocation(OfRun):
    prefix = "call"
    noun = "tool_invocation"
    indexed = ("worker_id", "run_id", "project_id")
    lifecycle = Lifecycle(
        "tool invocation",
        {"requested": ("started", "completed", "failed"), "started": ("started", "completed", "failed")},
    )

    status: Literal["requested", "started", "completed", "failed", "denied"] = "requested"
    worker_id: str
    step_id: str | None = None
    tool: str
    target: str | None = None
    risk: Risk
    arguments: JsonValue = None
    approval_id: str | None = None
    denial: Denial | None = None
    progress: str | None = None
    result: JsonValue = None
    error: str | None = None
    finished_at: str | None = None

    @property
    def summary(self) -> str:
        return self.tool


class Steering(OfRun):
    """Words for a run or for one of its workers, which an event names and cannot hold."""

    prefix = "steer"
    noun = "steering"
    lifecycle = Lifecycle("steering", {})

    status: Literal["given"] = "given"
    worker_id: str | None = None
    instruction: str

    @property
    def summary(self) -> str:
        return self.instruction


class Effect(OfRun):
    """One attempt to change something outside. It is written before the attempt is made."""

    prefix = "eff"
    noun = "effect"
    indexed = ("run_id", "task_id", "project_id", "slot", "unsettled_in")
    lifecycle = Lifecycle(
        "effect",
        {"in_flight": get_args(EffectOutcome), "unknown": ("confirmed", "denied", "failed_before_effect")},
    )

    status: Literal["in_flight", "confirmed", "denied", "failed_before_effect", "unknown"] = "in_flight"
    task_id: str | None = None
    worker_id: str | None = None
    step_id: str | None = None
    intent: str
    capability: str
    target: str
    risk: Risk
    idempotency_key: str
    request_hash: str
    attempt: int = 1
    approval_id: str | None = None
    denial: Denial | None = None
    precondition: JsonValue = None
    started_at: str | None = None
    finished_at: str | None = None
    receipt: JsonValue = None
    readback: JsonValue = None
    error: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> EffectOutcome | None:
        return None if self.status == "in_flight" else self.status

    @property
    def slot(self) -> str:
        """Every run of a task shares its keys."""
        return f"{self.task_id or self.run_id}\0{self.idempotency_key}"

    @property
    def unsettled_in(self) -> str | None:
        return (self.task_id or self.run_id) if self.status in ("in_flight", "unknown") else None

    @property
    def summary(self) -> str:
        return f"{self.intent} ({self.target})"
