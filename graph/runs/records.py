"""A run is one attempt at a task, or one stretch of work that an agent has given a label."""

from typing import Annotated, Literal

from pydantic import Field

from claimgraph.graph.inputs import Input, Structured, Whole
from claimgraph.graph.lifecycle import Lifecycle
from claimgraph.graph.managed.records import Managed, Risk, SpacePolicy
from claimgraph.graph.store.records import Record

RunStatus = Literal[
    "draft",
    "ready",
    "running",
    "waiting_dependency",
    "waiting_user",
    "paused",
    "verifying",
    "interrupted",
    "unknown",
    "completed",
    "failed",
    "cancelled",
]
RunOutcome = Literal["succeeded", "error", "verification_failed", "budget_exceeded", "denied", "cancelled"]

_HALTS = ("waiting_dependency", "waiting_user", "paused", "interrupted", "unknown")
_MOVES = {
    "draft": ("ready",),
    "ready": ("running",),
    "running": (*_HALTS, "verifying", "failed"),
    **dict.fromkeys(_HALTS, ("running",)),
    "verifying": ("completed", "running", "failed"),
}

MOST_USAGE = 10**15
Amount = Annotated[int, Field(ge=0, le=MOST_USAGE), Whole]


class Usage(Input):
    input_tokens: Amount = 0
    output_tokens: Amount = 0
    cost_micros: Amount = Field(0, description="In millionths of the currency, so that sums are exact.")

    def plus(self, more: "Usage") -> "Usage":
        return Usage(**{name: min(amount + getattr(more, name), MOST_USAGE) for name, amount in self})


class Checkpoint(Input):
    state: Structured = None
    saved_at: str


class Work(Managed):
    """A run or a part of one. A light run is in no Space, and has a subject if its key is confined to one."""

    subject_id: str | None = None


class BesideRun(Work):
    """Takes its run's place, if it has a run."""

    run_id: str | None = None


class Run(Work):
    """Its `actor_id` is its owner, who is told when it needs attention."""

    prefix = "run"
    noun = "run"
    indexed = ("task_id", "label", "project_id", "watched")
    lifecycle = Lifecycle("run", {state: (*moves, "cancelled") for state, moves in _MOVES.items()})

    status: RunStatus = "draft"
    label: str | None = None
    """What its principal calls a light run, which has no task."""
    task_id: str | None = None
    title: str | None = None
    attempt: int = 1
    retry_of: str | None = None
    branch_of: str | None = None

    task_version: int | None = None
    plan_id: str | None = None
    context_pack_version: int = 0
    risk: Risk = "R0"
    policy: SpacePolicy = SpacePolicy()
    """The Space's, tightened by the task's overrides. It and the four above are fixed when the run starts."""

    started_by: str | None = None
    """One of its workers starts it in its owner's name."""
    worker_principal_ids: list[str] = []
    """Of the workers that have not stopped, or had not when the run ended."""
    held_by: str | None = None
    """The person who paused it, while it is paused."""
    started_at: str | None = None
    ended_at: str | None = None
    heartbeat_seconds: int | None = None
    """How long it may be silent while running or verifying. A light run has no limit."""
    heartbeat_at: str | None = None
    usage: Usage = Usage()
    checkpoint: Checkpoint | None = None
    reconciled_at: str | None = None
    outcome: RunOutcome | None = None

    @property
    def run_id(self) -> str:
        """An event belongs to the run of the record that it is about."""
        return self.id

    @property
    def principal_ids(self) -> set[str]:
        """Who may name it and report for it."""
        return {self.actor_id, self.started_by or self.actor_id, *self.worker_principal_ids}

    @property
    def finished(self) -> bool:
        return self.status not in self.lifecycle.moves

    @property
    def watched(self) -> str | None:
        """An index value that only the runs that can lapse have."""
        return "yes" if self.status in ("running", "verifying") and self.heartbeat_seconds else None

    @property
    def summary(self) -> str:
        return f"{self.label or f'{self.title}, attempt {self.attempt}'}, by {self.actor_id}"


class Pulse(Record):
    """What heartbeats change. It has no history; the run takes its values whenever the run is written."""

    prefix = "pulse"
    noun = "pulse"
    ledgered = False

    heartbeat_at: str
    usage: Usage
    announced_at: str

    @classmethod
    def id_for(cls, run_id: str) -> str:
        return f"{cls.prefix}_{run_id.removeprefix('run_')}"
