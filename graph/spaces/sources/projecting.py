"""Writing what a source says now: its records, their observations, and what has gone stale."""

from collections.abc import Sequence

from claimgraph.graph.evidence import observations
from claimgraph.graph.evidence.citations import YIELDED
from claimgraph.graph.evidence.propagation import propagate_each
from claimgraph.graph.evidence.records import Observation, fingerprint
from claimgraph.graph.evidence.staleness import flag
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.spaces.sources.items import Item, shortened
from claimgraph.graph.spaces.sources.records import SourceBinding, SourceRecord
from claimgraph.graph.store.protocol import Edge, Event

LONGEST_REF = 200


def project(tx: Transaction, binding: SourceBinding, changes: Sequence[tuple[str, Item | None]]) -> None:
    """Each change is a record's id, which may be new, and its item, or None if that is gone."""
    before = tx.get_many(SourceRecord, [record_id for record_id, _ in changes])
    held = tx.get_many(Observation, {each for record in before.values() for each in _held_by(record)})
    drafts = [_drafts(tx, binding, record_id, item) for record_id, item in changes]
    new_ids = {draft.id for each in drafts for draft in each}
    stored = iter(observations.append(tx, [draft for each in drafts for draft in each]))

    causes: dict[str, Event] = {}
    for (record_id, item), drafted in zip(changes, drafts, strict=True):
        current, old = [next(stored) for _ in drafted], before.get(record_id)
        ids = [observation.id for observation in current]
        links = [Edge(record_id, YIELDED, each) for each in ids if each in new_ids]
        fields = {"observation_ids": ids} | (_read_from(tx, item) if item else {})
        if old is None:
            owner = {"binding_id": binding.id, "subject_id": binding.subject_id, "actor_id": binding.actor_id}
            record = changing.drafted(tx, SourceRecord, Place.of(binding), id=record_id, **owner | fields)
            links.append(Edge(binding.id, YIELDED, record_id))
            changing.create(tx, "source.refreshed", record, link=links, visibility="user-detail")
            continue

        if (status := "present" if item else "gone") != old.status:
            fields["status"] = status
        outdated, revived = [], [observation for observation in current if observation.stale]
        # A version may move on with no change of text, as an issue's does when someone comments on it.
        if ids != old.observation_ids or "status" in fields:
            outdated = [held[each] for each in sorted((_held_by(old) - set(ids)) & held.keys())]
            fields |= {"confirmations": [], "outdated": old.outdated + len(outdated) - len(revived)}
        record = changing.revise(
            tx,
            "source.refreshed",
            old,
            link=links,
            event_class="user-detail",
            **fields,  # type: ignore[arg-type]
        )
        if outdated:
            cause = tx.emit("source.stale", record, {"status": status, "observations": len(outdated)})
            causes |= flag(tx, outdated, record_id, cause, stale=True)
        causes |= flag(tx, revived, record_id, stale=False)
    propagate_each(tx, causes)


def _held_by(record: SourceRecord) -> set[str]:
    """The observations that a change to the record can make stale."""
    confirmed = (each for confirmation in record.confirmations for each in confirmation.observation_ids)
    return {*record.observation_ids, *confirmed}


def _read_from(tx: Transaction, item: Item) -> dict[str, object]:
    named = {"native_id": item.native_id, "locator": item.locator, "title": item.title}
    return {**named, "source_version": item.version, "retrieved_at": tx.now}


def _drafts(tx: Transaction, binding: SourceBinding, record_id: str, item: Item | None) -> list[Observation]:
    """By its fingerprint, text that the record has ever held finds the observation that it had then."""
    if item is None:
        return []
    return [
        Observation(
            id=Observation.new_id(),
            # The binder's, since a private record is read by its author, whoever runs the sync.
            actor_id=binding.actor_id,
            **Place.of(binding)._asdict(),
            subject_id=binding.subject_id,
            trust=binding.trust,
            kind="imported_source",
            content=passage,
            source_type=binding.type,
            source_ref=shortened(item.locator, LONGEST_REF),
            source_id=record_id,
            occurred_at=item.occurred_at,
            ingested_at=tx.now,
            fingerprint=fingerprint(record_id, passage),
        )
        for passage in item.passages
    ]
