"""Beliefs that people also accept, edit and put away: memories and knowledge items."""

from typing import ClassVar, TypeVar, get_args

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.evidence import endings
from claimgraph.graph.evidence.citations import citations_in, with_sources
from claimgraph.graph.evidence.endings import Supersession
from claimgraph.graph.evidence.records import COMPUTED, Belief, BeliefStatus
from claimgraph.graph.evidence.standing import standing
from claimgraph.graph.inputs import json_text
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.records import Managed, Sensitivity

LABELS: dict[Sensitivity, str] = {
    level: json_text({"sensitivity": level}) for level in get_args(Sensitivity) if level != "normal"
}
"""The metadata of an observation that holds a sensitive memory's or note's own words."""


class Curated(Belief, Managed):
    """Its status is a state of its lifecycle, except that while it is accepted it is its standing."""

    indexed: ClassVar[tuple[str, ...]] = ("project_id", "subject_id", "shelf", "unusual_status")
    if_rejected = "deleted"

    sensitivity: Sensitivity = "normal"

    @property
    def stage(self) -> str:
        return "active" if self.status in COMPUTED else self.status

    @property
    def written_by(self) -> str:
        return self.actor_id


C = TypeVar("C", bound=Curated)


def accept(tx: Transaction, caller: Caller, model: type[C], record_id: str, act: Act) -> C:
    """Make it live, with whatever standing its evidence gives it now."""
    record = changing.to_act_on(tx, caller, model, record_id, act)
    record.lifecycle.require_move(record.stage, "active")
    earned = standing(record.ceiling, citations_in(with_sources(tx, [record.id]))[record.id])
    caller.require_trust(earned.trust)
    accepted = endings.acted_on(tx, record, act.reason, version=record.version + 1, **earned._asdict())
    tx.change(f"{record.noun}.accepted", accepted, facts(accepted))
    return accepted


def put_away(
    tx: Transaction, caller: Caller, model: type[C], record_id: str, status: BeliefStatus, act: Act
) -> C:
    record = changing.to_act_on(tx, caller, model, record_id, act)
    return endings.end(tx, caller, record, status, act.reason)[0]


def supersede(tx: Transaction, caller: Caller, model: type[C], record_id: str, decision: Supersession) -> C:
    return endings.replace(tx, caller, model, record_id, decision)[0]


def facts(record: Curated) -> dict[str, object]:
    """What an event says of it."""
    return {"status": record.status, "trust": record.trust, "version": record.version}
