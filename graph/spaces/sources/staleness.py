"""What rests on text that its source no longer holds, and deciding about it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.context.records import Manifest
from claimgraph.graph.errors import Conflict, Invalid
from claimgraph.graph.evidence import retractions
from claimgraph.graph.evidence.changes import StandingChange
from claimgraph.graph.evidence.citations import RETRIEVED_INTO, SUPPORTS, YIELDED
from claimgraph.graph.evidence.lineage import WalkBound
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.evidence.propagation import propagate_each
from claimgraph.graph.evidence.records import Belief, Observation
from claimgraph.graph.evidence.staleness import flag
from claimgraph.graph.inputs import DryRun, Identifier, Input, Prose, Query
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.spaces.sources.records import Confirmation, SourceBinding, SourceRecord
from claimgraph.graph.store.protocol import Event, Walk
from claimgraph.graph.store.reader import Reader

MOST_RECONCILED = 10_000


class StaleQuery(Query):
    record_id: Identifier | None = Field(None, description="Only what came of this source record.")
    limit: WalkBound = Field(200, description="The most entries in each list.")


class Reconciliation(Input):
    decision: Literal["confirm", "retract"]
    reason: Prose
    observation_ids: Annotated[list[Identifier], Field(min_length=1, max_length=MOST_RECONCILED)] | None = (
        None
    )
    all: bool = Field(False, description="Every stale observation of the binding, in place of ids.")
    dry_run: DryRun = False


@dataclass(slots=True)
class StaleObservation:
    id: str
    text: str
    record_id: str
    locator: str
    because: Literal["changed", "gone"]
    supports: list[str]
    """The stale beliefs that cite it directly."""


@dataclass(slots=True)
class AffectedManifest:
    id: str
    actor_id: str
    run_id: str | None
    created_at: str
    given: list[str]
    """Which of the stale beliefs it held."""


@dataclass(slots=True)
class StaleReport:
    observations: list[StaleObservation]
    """Those that support something come first."""
    claims: list[NodeView]
    memories: list[NodeView]
    knowledge: list[NodeView]
    manifests: list[AffectedManifest]
    """Newest first."""
    truncated: bool
    view: View


@dataclass(slots=True)
class Reconciled:
    decision: Literal["confirm", "retract"]
    observation_ids: list[str]
    dry_run: bool
    fresh_again: list[str]
    """The beliefs that a confirmation cleared."""
    retraction_id: str | None
    changes: list[StandingChange]
    """The standings that a retraction moved."""


Awaiting = dict[str, tuple[Observation, SourceRecord]]


def awaiting(graph: Reader, caller: Caller, binding_id: str, record_id: str | None = None) -> Awaiting:
    """The binding's stale observations that are still in force, by id."""
    found = graph.find(SourceRecord, "outdated_in", [binding_id], caller.sight)
    records = {record.id: record for record in found if record_id in (None, record.id)}
    nodes, _, edges = graph.walk(Walk(records, (YIELDED,), "downstream", 1, None, caller.sight))
    return {
        node.id: (node, records[edge.source])
        for edge in sorted(edges)
        if isinstance(node := nodes[edge.target], Observation) and node.stale and node.live
    }


def report(graph: Reader, caller: Caller, binding_id: str, query: StaleQuery) -> StaleReport:
    caller.fetch(graph, SourceBinding, binding_id)
    if query.record_id:
        caller.fetch(graph, SourceRecord, query.record_id)
    stale = awaiting(graph, caller, binding_id, query.record_id)
    beliefs, supported = _resting_on(graph, caller, stale)
    observations = [
        StaleObservation(
            observation.id,
            NodeView.of(observation).text,
            record.id,
            record.locator,
            "gone" if record.status == "gone" else "changed",
            supported[observation.id],
        )
        for observation, record in sorted(stale.values(), key=lambda pair: not supported[pair[0].id])
    ]
    claims, memories, knowledge = (
        [NodeView.of(belief) for belief in beliefs.values() if belief.noun == noun]
        for noun in ("claim", "memory", "knowledge")
    )
    manifests, most = _manifests_given(graph, caller, beliefs), query.limit
    return StaleReport(
        observations[:most],
        claims[:most],
        memories[:most],
        knowledge[:most],
        manifests[:most],
        max(len(observations), len(claims), len(memories), len(knowledge), len(manifests)) > most,
        caller.view,
    )


def reconcile(tx: Transaction, caller: Caller, binding_id: str, asked: Reconciliation) -> Reconciled:
    tx.dry_run = asked.dry_run
    binding = changing.to_act_on(tx, caller, SourceBinding, binding_id)
    chosen = _chosen(awaiting(tx, caller, binding_id), asked)
    result = Reconciled(asked.decision, list(chosen), asked.dry_run, [], None, [])
    if not chosen:
        return result
    if asked.decision == "confirm":
        result.fresh_again = _confirm(tx, caller, chosen, asked.reason)
    else:
        for observation, _ in chosen.values():
            # Should the source say this again, that is new evidence, and must not find the retracted one.
            tx.change("observation.released", observation.but(fingerprint=None), visibility="internal")
        new = retractions.NewRetraction(
            observation_ids=list(chosen), reason=asked.reason, dry_run=asked.dry_run
        )
        retracted = retractions.retract(tx, caller, new)
        result.retraction_id, result.changes = retracted.retraction_id, retracted.changes
    tx.emit("source.reconciled", binding, {"decision": asked.decision, "observations": len(chosen)})
    return result


def _resting_on(
    graph: Reader, caller: Caller, stale: Collection[str]
) -> tuple[dict[str, Belief], defaultdict[str, list[str]]]:
    """The stale beliefs behind these observations, nearest first, and what each record supports."""
    nodes, _, edges = graph.walk(Walk(stale, (SUPPORTS,), "downstream", None, None, caller.sight))
    flagged = {node.id: node for node in nodes.values() if isinstance(node, Belief) and node.stale}
    supported = defaultdict(list)
    for edge in sorted(edges):
        if edge.target in flagged:
            supported[edge.source].append(edge.target)
    # A belief behind one that has ended may be stale too, but not on account of these.
    beliefs, order = {}, list(stale)
    for source in order:
        for target in supported[source]:
            if target not in beliefs:
                beliefs[target] = flagged[target]
                order.append(target)
    return beliefs, supported


def _manifests_given(graph: Reader, caller: Caller, beliefs: Collection[str]) -> list[AffectedManifest]:
    nodes, _, edges = graph.walk(Walk(beliefs, (RETRIEVED_INTO,), "downstream", 1, None, caller.sight))
    found: dict[str, AffectedManifest] = {}
    for edge in sorted(edges):
        if isinstance(manifest := nodes[edge.target], Manifest):
            shown = AffectedManifest(manifest.id, manifest.actor_id, manifest.run_id, manifest.created_at, [])
            found.setdefault(manifest.id, shown).given.append(edge.source)
    return sorted(found.values(), key=lambda each: (each.created_at, each.id), reverse=True)


def _chosen(stale: Awaiting, asked: Reconciliation) -> Awaiting:
    if asked.all == bool(asked.observation_ids):
        raise Invalid('Give either "observation_ids" or "all": true.')
    if asked.all and len(stale) > MOST_RECONCILED:
        raise Invalid(f"{len(stale):,} observations are stale. Name {MOST_RECONCILED:,} at a time by id.")
    for n, observation_id in enumerate(asked.observation_ids or ()):
        if observation_id not in stale:
            field = f"observation_ids[{n}]"
            raise Conflict(f'Field "{field}" is not a stale observation of this binding.', field=field)
    return {each: stale[each] for each in asked.observation_ids or stale}


def _confirm(tx: Transaction, caller: Caller, chosen: Awaiting, reason: str) -> list[str]:
    by_record = defaultdict(list)
    for observation, record in chosen.values():
        # To confirm is to vouch for the text in the source's place.
        caller.require_trust(observation.trust)
        by_record[record.id].append(observation.id)
    causes: dict[str, Event] = {}
    for ids in by_record.values():
        record = chosen[ids[0]][1]
        word = Confirmation(observation_ids=ids, actor_id=tx.actor_id, reason=reason, confirmed_at=tx.now)
        changing.revise(
            tx,
            "source.confirmed",
            record,
            reason,
            event_class="user-detail",
            confirmations=[*record.confirmations, word],
            outdated=record.outdated - len(ids),
        )
        causes |= flag(tx, [chosen[each][0] for each in ids], record.id, stale=False)
    changes = propagate_each(tx, causes)
    return [after.id for _, after in changes if not after.stale and caller.sees(after)]
