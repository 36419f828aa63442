"""How a change of standing is reported."""

from collections.abc import Iterable
from dataclasses import dataclass

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import Trust
from claimgraph.graph.evidence.propagation import Change
from claimgraph.graph.evidence.records import BeliefStatus


@dataclass(slots=True)
class StandingView:
    status: BeliefStatus
    trust: Trust


@dataclass(slots=True)
class StandingChange:
    id: str
    claim: str
    before: StandingView
    after: StandingView


def visible_changes(caller: Caller, changes: Iterable[Change]) -> list[StandingChange]:
    """Beliefs that the caller cannot see change too, and are not reported to it."""
    return [
        StandingChange(
            after.id,
            after.statement,
            StandingView(before.status, before.trust),
            StandingView(after.status, after.trust),
        )
        for before, after in changes
        if (before.status, before.trust) != (after.status, after.trust) and caller.sees(after)
    ]
