"""Recording observations, and reading them back. They are never edited."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import Trust, Visibility
from claimgraph.graph.access.paging import Page, page_of
from claimgraph.graph.access.records import Owned
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.citations import PRODUCED
from claimgraph.graph.evidence.records import Observation, ObservationKind, fingerprint
from claimgraph.graph.evidence.retracted_sources import RetractedSources
from claimgraph.graph.evidence.views import ObservationView
from claimgraph.graph.inputs import Identifier, Input, Instant, Metadata, Name, json_text, text
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.placing import open_space
from claimgraph.graph.runs.naming import named_run
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.reader import Reader

RECALLED = "recalled"
"""The source type of something that an agent only repeats from a context."""

Content = Annotated[str, text(32_000)]


class Source(Input):
    type: Name
    ref: Identifier
    id: Identifier | None = Field(
        None, description="With this, sending the same observation again is harmless."
    )


class NewObservation(Input):
    subject_id: Identifier
    kind: ObservationKind
    content: Content
    source: Source
    trust: Trust = "asserted"
    visibility: Visibility = "private"
    project_id: Identifier | None = None
    workspace_id: Identifier | None = None
    agent_id: Identifier | None = None
    run_id: Identifier | None = None
    occurred_at: Instant | None = None
    metadata: Metadata | None = None
    context_token: Identifier | None = Field(None, description="Marks this as repeated from that context.")


class ObservationBatch(Input):
    observations: Annotated[list[NewObservation], Field(min_length=1, max_length=1000)]


class ObservationQuery(Page):
    subject_id: Identifier | None = None
    source_ref: Identifier | None = None
    project_id: Identifier | None = None
    kind: ObservationKind | None = None
    known_at: Instant | None = None

    def narrowing(self, sight: Filter) -> Filter:
        return sight.where(**self.model_dump(include={"subject_id", "source_ref", "project_id", "kind"}))


@dataclass(slots=True)
class Receipt:
    observation_id: str
    subject_id: str
    project_id: str | None
    workspace_id: str | None
    agent_id: str | None
    run_id: str | None
    kind: ObservationKind
    trust: Trust
    visibility: Visibility
    content_hash: str | None
    occurred_at: str | None
    ingested_at: str
    retracted: bool


@dataclass(slots=True)
class Receipts:
    observations: list[Receipt]


@dataclass(slots=True)
class ObservationList:
    observations: list[ObservationView]
    cursor: str | None


def observe(tx: Transaction, caller: Caller, new: NewObservation) -> Receipt:
    observation = _checked(tx, caller, new, path="")
    if new.project_id:
        open_space(tx, caller, new.project_id)
    (stored,) = append(tx, [observation], runs=_runs(tx, caller, [observation]))
    tx.recognized = tx.notes["replayed"] = stored.id != observation.id
    return _receipt(stored)


def observe_all(tx: Transaction, caller: Caller, batch: ObservationBatch) -> Receipts:
    """All are stored, or none."""
    checked = [_checked(tx, caller, new, f"observations[{n}].") for n, new in enumerate(batch.observations)]
    for project_id in {observation.project_id for observation in checked if observation.project_id}:
        open_space(tx, caller, project_id)
    stored = append(tx, checked, runs=_runs(tx, caller, checked))
    tx.notes["replayed"] = not tx.wrote
    return Receipts([_receipt(observation) for observation in stored])


def append(
    tx: Transaction,
    observations: Sequence[Observation],
    event: str = "observation.appended",
    runs: Mapping[str | None, str] | None = None,
) -> list[Observation]:
    """Store each observation, or give the stored one that has its fingerprint.

    `runs` has the run behind each `run_id`. Without it, as in an import, that is only a label.
    """
    prints = {observation.fingerprint for observation in observations if observation.fingerprint}
    known = {stored.fingerprint: stored for stored in tx.find(Observation, "fingerprint", prints)}
    retracted = RetractedSources(tx, observations)
    results = []
    for observation in observations:
        if observation.fingerprint in known:
            results.append(known[observation.fingerprint])
            continue
        observation, links = retracted.apply_to(observation)
        if runs and observation.run_id:
            links.append(Edge(runs[observation.run_id], PRODUCED, observation.id))
        tx.add(event, observation, link=links)
        results.append(observation)
        if observation.fingerprint:
            known[observation.fingerprint] = observation
    return results


def require_assertable(caller: Caller, trust: Trust, path: str) -> None:
    caller.require_trust(trust)
    if trust == "policy_approved":
        raise Invalid.field(path, 'cannot be "policy_approved", which only an approval gives')


def get_observation(graph: Reader, caller: Caller, observation_id: str) -> ObservationView:
    return ObservationView.of(caller.fetch(graph, Observation, observation_id))


def list_observations(graph: Reader, caller: Caller, query: ObservationQuery) -> ObservationList:
    found, cursor = page_of(
        graph,
        Observation,
        query,
        caller.sight,
        by=("source_ref", query.source_ref) if query.source_ref else ("subject_id", query.subject_id),
        known_at=graph.sequence_at(query.known_at),
        where=query.narrowing(caller.sight),
    )
    return ObservationList([ObservationView.of(observation) for observation in found], cursor)


def _checked(tx: Transaction, caller: Caller, new: NewObservation, path: str) -> Observation:
    if new.source.type == RECALLED:
        raise Invalid.field(f"{path}source.type", f'cannot be "{RECALLED}", which is reserved')
    require_assertable(caller, new.trust, f"{path}trust")
    caller.require_place(new.subject_id, new.project_id, new.workspace_id, new.visibility, path)
    if new.context_token:
        context = tx.get(Owned, new.context_token)
        if not (context and context.noun == "context" and context.actor_id == caller.principal_id):
            raise Invalid.field(f"{path}context_token", "is not from a context that this principal compiled")
    metadata = None if new.metadata is None else json_text(new.metadata)
    identity = None
    if new.source.id:
        # Unset fields are left out, so that a field added later does not change old fingerprints.
        sent = new.model_dump(exclude={"metadata"}, exclude_none=True)
        identity = fingerprint(caller.principal_id, sent, metadata)
    return Observation(
        id=Observation.new_id(),
        actor_id=caller.principal_id,
        subject_id=new.subject_id,
        project_id=new.project_id,
        workspace_id=new.workspace_id,
        visibility=new.visibility,
        trust=new.trust,
        kind=new.kind,
        content=new.content,
        source_type=RECALLED if new.context_token else new.source.type,
        source_ref=new.source.ref,
        source_id=new.source.id,
        agent_id=new.agent_id,
        run_id=new.run_id,
        metadata=metadata,
        occurred_at=new.occurred_at,
        ingested_at=tx.now,
        fingerprint=identity,
    )


def _runs(tx: Transaction, caller: Caller, observations: Sequence[Observation]) -> dict[str | None, str]:
    names = dict.fromkeys(observation.run_id for observation in observations)
    # Titen's clients may send any text as a `run_id`.
    return {name: named_run(tx, caller, name, any_label=True).id for name in names if name}


def _receipt(observation: Observation) -> Receipt:
    return Receipt(
        observation.id,
        observation.subject_id,
        observation.project_id,
        observation.workspace_id,
        observation.agent_id,
        observation.run_id,
        observation.kind,
        observation.trust,
        observation.visibility,
        observation.content_hash,
        observation.occurred_at,
        observation.ingested_at,
        bool(observation.retractions),
    )
