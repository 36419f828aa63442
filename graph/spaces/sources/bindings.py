"""Making, editing and inspecting bindings."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.levels import outranks
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.observations import require_assertable
from claimgraph.graph.inputs import Identifier, Input
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing, reading
from claimgraph.graph.managed.changing import edit_of
from claimgraph.graph.managed.placing import InSpace, open_space, place_in
from claimgraph.graph.managed.reading import KnownAt, Listing, ListQuery
from claimgraph.graph.spaces.sources import staleness
from claimgraph.graph.spaces.sources.connectors import TYPES, connector, type_of
from claimgraph.graph.spaces.sources.items import Visit
from claimgraph.graph.spaces.sources.records import (
    BindingFields,
    SourceBinding,
    SourceRecord,
    SourceType,
    SyncState,
)
from claimgraph.graph.store.reader import Reader

Freshness = Literal["never_synced", "fresh", "overdue", "partial", "failed"]


class NewBinding(BindingFields, InSpace):
    subject_id: Identifier | None = Field(
        None, description="Of its observations. By default, the Space's id."
    )


class BindingEdit(edit_of(BindingFields)):  # type: ignore[misc]
    pass


class BindingQuery(ListQuery):
    type: SourceType | None = None


@dataclass(slots=True)
class Inspection:
    binding: SourceBinding
    freshness: Freshness
    checked_at: str | None
    """When a sync last ended, however it went."""
    completed_at: str | None
    records_present: int
    records_gone: int
    stale_observations: int


def bind(errand: Errand, new: NewBinding) -> SourceBinding:
    errand.read(open_space, new.space_id)
    kind = type_of(new)
    _check(errand, kind, getattr(new, kind))
    return errand.finish(_create, new)


def update(errand: Errand, binding_id: str, edit: BindingEdit) -> SourceBinding:
    binding = errand.read(reading.get, SourceBinding, binding_id, KnownAt())
    if settings := getattr(edit, binding.type):
        _check(errand, binding.type, settings)
    return errand.finish(_revise, binding_id, edit)


def inspect(graph: Reader, caller: Caller, binding_id: str, now: str) -> Inspection:
    binding = caller.fetch(graph, SourceBinding, binding_id)
    state = graph.get(SyncState, SyncState.id_for(binding_id)) or SyncState(id="")
    present, gone = (
        graph.count(SourceRecord, "binding_id", [binding_id], caller.sight.where(status=status))
        for status in ("present", "gone")
    )
    stale = len(staleness.awaiting(graph, caller, binding_id))
    freshness = _freshness(binding, state, now)
    return Inspection(binding, freshness, state.checked_at, state.completed_at, present, gone, stale)


def records(graph: Reader, caller: Caller, binding_id: str, query: ListQuery) -> Listing[SourceRecord]:
    caller.fetch(graph, SourceBinding, binding_id)
    return reading.listed(graph, caller, SourceRecord, query, binding_id=binding_id)


def _check(errand: Errand, kind: SourceType, settings: Input) -> None:
    connector(kind).check(Visit(errand.outside, errand.caller.org_id, clock.now()), settings)


def _create(tx: Transaction, caller: Caller, new: NewBinding) -> SourceBinding:
    require_assertable(caller, new.trust, "trust")
    binding = changing.drafted(
        tx,
        SourceBinding,
        place_in(tx, caller, new),
        new,
        type=type_of(new),
        subject_id=new.subject_id or new.space_id,
        ceiling=caller.key.max_trust,
    )
    return changing.create(tx, "source.bound", binding, {"type": binding.type})


def _revise(tx: Transaction, caller: Caller, binding_id: str, edit: BindingEdit) -> SourceBinding:
    binding = changing.to_act_on(tx, caller, SourceBinding, binding_id, edit)
    fields = changing.edited_fields(binding, edit)
    after = binding.but(**fields)
    if [name for name in TYPES if getattr(after, name)] != [binding.type]:
        raise Invalid(f"A binding keeps its type, so this one has {binding.type} settings and no others.")
    if binding.type in fields or "trust" in fields:
        # Otherwise a weak key could point a trusted binding at its own text, and wait for the next sync.
        caller.require_trust(binding.trust)
        require_assertable(caller, after.trust, "trust")
        if outranks(after.trust, binding.ceiling):
            raise Invalid.field("trust", f'may not be above "{binding.ceiling}", the ceiling of its binder')
    if binding.type in fields:
        # What a running sync has read, and how the last one went, are about the old settings.
        fields["last_sync"] = None
        if state := tx.get(SyncState, SyncState.id_for(binding_id)):
            tx.discard([state])
    return changing.revise(tx, "source.updated", binding, edit.reason, **fields)  # type: ignore[arg-type]


def _freshness(binding: SourceBinding, state: SyncState, now: str) -> Freshness:
    if binding.last_sync is None:
        return "never_synced"
    if binding.last_sync.outcome != "complete":
        return binding.last_sync.outcome
    since = clock.shifted(now, -timedelta(minutes=binding.fresh_for_minutes))
    return "fresh" if (state.completed_at or "") > since else "overdue"
