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
from claimgraph.graph.managed.changing import Act, edit_of
from claimgraph.graph.managed.placing import InSpace, place_in
from claimgraph.graph.managed.reading import KnownAt, Listing, ListQuery
from claimgraph.graph.spaces.custody import Custody, Taker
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
Located = tuple[Custody, str] | None
"""Where a binding's path leads, if it has one."""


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
    taker = Taker(errand.caller.principal_id, errand.read(place_in, new), new.subject_id or new.space_id)
    kind = type_of(new)
    return errand.finish(_create, new, _checked(errand, kind, getattr(new, kind), taker))


def update(errand: Errand, binding_id: str, edit: BindingEdit) -> SourceBinding:
    binding = errand.read(reading.get, SourceBinding, binding_id, KnownAt())
    settings = getattr(edit, binding.type)
    found = _checked(errand, binding.type, settings, Taker.of(binding)) if settings else None
    return errand.finish(_revise, binding_id, edit, found)


def restore(errand: Errand, binding_id: str, act: Act) -> SourceBinding:
    """An imported binding arrives archived, so this may be the first that is asked about its path."""
    binding = errand.read(reading.get, SourceBinding, binding_id, KnownAt())
    found = _located(errand, binding.type, getattr(binding, binding.type))
    return errand.finish(_restore, binding_id, act, found)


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


def _located(errand: Errand, kind: SourceType, settings: Input) -> Located:
    custody, path = Custody(errand), getattr(settings, "path", None)
    return (custody, custody.name(path, f"{kind}.path")) if path else None


def _checked(errand: Errand, kind: SourceType, settings: Input, taker: Taker) -> Located:
    """Custody comes first, so that an error tells nothing of what is in someone else's folder."""
    if found := _located(errand, kind, settings):
        custody, name = found
        errand.read(custody.require_takeable, name, taker)
    connector(kind).check(Visit(errand.outside, errand.caller.org_id, clock.now()), settings)
    return found


def _take_in(tx: Transaction, caller: Caller, binding: SourceBinding, found: Located) -> None:
    if found:
        custody, name = found
        custody.take_in(tx, caller, name, Taker.of(binding))


def _restore(tx: Transaction, caller: Caller, binding_id: str, act: Act, found: Located) -> SourceBinding:
    binding = changing.move(tx, caller, SourceBinding, binding_id, "active", "source.updated", act)
    _take_in(tx, caller, binding, found)
    return binding


def _create(tx: Transaction, caller: Caller, new: NewBinding, found: Located) -> SourceBinding:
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
    _take_in(tx, caller, binding, found)
    return changing.create(tx, "source.bound", binding, {"type": binding.type})


def _revise(
    tx: Transaction, caller: Caller, binding_id: str, edit: BindingEdit, found: Located
) -> SourceBinding:
    binding = changing.to_alter(tx, caller, SourceBinding, binding_id, edit)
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
        _take_in(tx, caller, binding, found)
        # What a running sync has read, and how the last one went, are about the old settings.
        fields["last_sync"] = None
        if state := tx.get(SyncState, SyncState.id_for(binding_id)):
            tx.discard([state])
    return changing.revise(tx, "source.updated", binding, edit.reason, **fields)


def _freshness(binding: SourceBinding, state: SyncState, now: str) -> Freshness:
    if binding.last_sync is None:
        return "never_synced"
    if binding.last_sync.outcome != "complete":
        return binding.last_sync.outcome
    since = clock.shifted(now, -timedelta(minutes=binding.fresh_for_minutes))
    return "fresh" if (state.completed_at or "") > since else "overdue"
