"""Creating, editing and moving a managed record. Each act makes a version and an event."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, create_model

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict, Invalid
from claimgraph.graph.inputs import ExpectedVersion, Input, Name, Prose
from claimgraph.graph.ledger.transaction import EventClass, Payload, Transaction
from claimgraph.graph.lifecycle import require_version
from claimgraph.graph.managed.authority import answers_for
from claimgraph.graph.managed.placing import Place, named_space
from claimgraph.graph.managed.records import CONTAINS, Managed
from claimgraph.graph.store.protocol import Edge, Event

M = TypeVar("M", bound=Managed)


class Act(Input):
    expected_version: ExpectedVersion | None = Field(None, description="Refuse if it is at another version.")
    reason: Prose | None = None


class Edit(Act):
    """Fields that are left out stay as they are."""

    expected_version: ExpectedVersion
    clear: Annotated[list[Name], Field(max_length=50)] = Field(
        [], description="Fields to set back to their defaults."
    )


def edit_of(fields: type[BaseModel]) -> Any:
    """The input that edits these fields: each becomes optional."""
    optional: dict[str, Any] = {
        name: (info.rebuild_annotation() | None, Field(None, description=info.description))
        for name, info in fields.model_fields.items()
    }
    return create_model(f"{fields.__name__}Edit", __base__=Edit, **optional)


def drafted(
    tx: Transaction, model: type[M], place: Place, given: BaseModel | None = None, /, **fields: object
) -> M:
    """A new record, not yet stored, from those fields of `given` that its type has."""
    supplied = {
        name: value for name, value in given or () if name in model.model_fields and value is not None
    }
    made = {"actor_id": tx.actor_id, "updated_by": tx.actor_id, "created_at": tx.now, "updated_at": tx.now}
    return model(**{"id": model.new_id()} | supplied | made | place._asdict() | fields)


def create(
    tx: Transaction,
    kind: str,
    record: M,
    payload: Payload | None = None,
    *,
    link: Sequence[Edge] = (),
    visibility: EventClass = "user-summary",
) -> M:
    tx.add(
        kind,
        record,
        {"status": record.status, **(payload or {})},
        link=[*containing(record), *link],
        visibility=visibility,
    )
    return record


def containing(record: Managed) -> list[Edge]:
    """The edge from its Space, if it is in one."""
    return [Edge(record.space_id, CONTAINS, record.id)] if record.space_id not in (None, record.id) else []


def to_act_on(tx: Transaction, caller: Caller, model: type[M], record_id: str, act: Act | None = None) -> M:
    """Anyone who can see a record and write to its workspace may act on it."""
    record = caller.fetch(tx, model, record_id)
    caller.require_writable(record)
    if record.erased_at:
        raise Conflict(f"The {model.lifecycle.noun} has been erased, and can no longer be changed.")
    require_out_of_trash(record)
    if act and act.expected_version is not None:
        require_version(model.lifecycle.noun, record.version, act.expected_version)
    return record


def require_out_of_trash(record: M) -> M:
    """Also for an act that only reads the record, and would carry its text somewhere else."""
    if record.in_trash:
        raise Conflict(f"The {record.lifecycle.noun} is in the trash. Restore it from there first.")
    return record


def to_alter(tx: Transaction, caller: Caller, model: type[M], record_id: str, act: Act | None = None) -> M:
    """For an act that takes something from the record's author, as an edit or an ending does."""
    record = to_act_on(tx, caller, model, record_id, act)
    if not (record.stewarded and answers_for(caller, named_space(tx, caller, str(record.project_id)))):
        caller.require_rank_over(record, record.rank)
    return record


def revise(
    tx: Transaction,
    kind: str,
    record: M,
    reason: str | None = None,
    /,
    *,
    payload: Payload | None = None,
    link: Sequence[Edge] = (),
    unlink: Sequence[Edge] = (),
    cause: Event | None = None,
    event_class: EventClass = "user-summary",
    **fields: object,
) -> M:
    """Store the next version. If `status` is among the fields, the lifecycle must allow that move."""
    if "status" in fields:
        record.lifecycle.require_move(record.stage, str(fields["status"]))
    stamp = {"version": record.version + 1, "updated_at": tx.now, "updated_by": tx.actor_id, "reason": reason}
    revised = record.but(**stamp | fields)
    facts = {
        "status": revised.status,
        "version": revised.version,
        "fields": sorted(fields),
        **(payload or {}),
    }
    tx.emit(
        kind, revised, facts, change=[revised], link=link, unlink=unlink, cause=cause, visibility=event_class
    )
    return revised


def edited_fields(record: Managed, edit: Edit) -> dict[str, Any]:
    """What an edit would set, for `revise`."""
    if record.status == "archived":
        raise Conflict(f"The {record.lifecycle.noun} is archived. Restore it before editing it.")
    editable, declared = type(edit).model_fields.keys() - Edit.model_fields.keys(), type(record).model_fields
    fields = {name: value for name, value in edit if name in editable and value is not None}
    for n, name in enumerate(edit.clear):
        if name not in editable or name in fields or declared[name].is_required():
            raise Invalid.field(f"clear[{n}]", "must name an optional field that the edit does not also set")
        fields[name] = declared[name].get_default(call_default_factory=True)
    if not fields:
        raise Invalid(f"The edit changes nothing. It can set: {', '.join(sorted(editable))}.")
    return fields


def update(tx: Transaction, caller: Caller, model: type[M], record_id: str, edit: Edit) -> M:
    """An edit with no rule of its own."""
    record = to_alter(tx, caller, model, record_id, edit)
    return revise(tx, f"{model.noun}.updated", record, edit.reason, **edited_fields(record, edit))


def move(tx: Transaction, caller: Caller, model: type[M], record_id: str, to: str, kind: str, act: Act) -> M:
    """A move with no rule besides the lifecycle's table."""
    return revise(tx, kind, to_alter(tx, caller, model, record_id, act), act.reason, status=to)
