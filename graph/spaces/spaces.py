"""Spaces. Whether one is a project or an area is said, and never inferred."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from claimgraph.graph.access.caller import Caller, audience_of, audiences_containing
from claimgraph.graph.access.levels import Visibility
from claimgraph.graph.errors import Forbidden, Invalid
from claimgraph.graph.inputs import Identifier
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.authority import answers_for
from claimgraph.graph.managed.changing import Act, edit_of
from claimgraph.graph.managed.placing import Place, checked
from claimgraph.graph.managed.reading import ListQuery
from claimgraph.graph.managed.records import (
    AreaDetails,
    EvidencePolicy,
    ProjectDetails,
    RoutingDefaults,
    Space,
    SpaceFields,
    SpacePolicy,
)
from claimgraph.graph.store.reader import Reader

SpaceType = Literal["project", "area"]


class NewSpace(SpaceFields):
    type: SpaceType
    visibility: Visibility = Field("private", description="Also the default for the records in it.")
    workspace_id: Identifier | None = None


class SpaceEdit(edit_of(SpaceFields)):  # type: ignore[misc]
    pass


class SpaceQuery(ListQuery):
    type: SpaceType | None = None


@dataclass(slots=True)
class Subtype:
    type: SpaceType
    project: ProjectDetails | None
    area: AreaDetails | None


@dataclass(slots=True)
class Policies:
    policy: SpacePolicy
    evidence_policy: EvidencePolicy | None
    routing: RoutingDefaults
    draws_on: list[str]


def subtype(graph: Reader, caller: Caller, space_id: str) -> Subtype:
    space = caller.fetch(graph, Space, space_id)
    return Subtype(space.type, space.project, space.area)


def policies(graph: Reader, caller: Caller, space_id: str) -> Policies:
    return _policies(caller.fetch(graph, Space, space_id))


def create(tx: Transaction, caller: Caller, new: NewSpace) -> Space:
    space_id = Space.new_id()
    place = checked(caller, Place(new.visibility, new.workspace_id, space_id))
    details = (
        {"project": new.project or ProjectDetails()}
        if new.type == "project"
        else {"area": new.area or AreaDetails()}
    )
    space = changing.drafted(tx, Space, place, new, id=space_id, **details)
    _require_sound(tx, caller, space, new.draws_on)
    changing.create(tx, "space.created", space, {"type": space.type})
    tx.emit(f"{space.type}.created", space, visibility="user-detail")
    return space


def update(tx: Transaction, caller: Caller, space_id: str, edit: SpaceEdit) -> Space:
    space = changing.to_act_on(tx, caller, Space, space_id, edit)
    fields = changing.edited_fields(space, edit)
    if edit.area and space.area and not edit.area.reviewed_at:
        fields["area"] = edit.area.model_copy(update={"reviewed_at": space.area.reviewed_at})
    _require_sound(tx, caller, after := space.but(**fields), set(after.draws_on) - set(space.draws_on))
    if (after.name, after.description, _policies(after)) != (space.name, space.description, _policies(space)):
        require_steward(caller, space)
    revised = changing.revise(tx, "space.updated", space, edit.reason, **fields)
    if space.type in fields:
        tx.emit(f"{space.type}.updated", revised, {"version": revised.version}, visibility="user-detail")
    return revised


def set_status(tx: Transaction, caller: Caller, space_id: str, status: str, act: Act) -> Space:
    space = changing.to_act_on(tx, caller, Space, space_id, act)
    require_steward(caller, space)
    return changing.revise(
        tx, "space.archived" if status == "archived" else "space.updated", space, act.reason, status=status
    )


def require_steward(caller: Caller, space: Space) -> None:
    """An agent that works in a Space must not be able to loosen the rules that it works under."""
    if not answers_for(caller, space):
        raise Forbidden(
            "Only the Space's creator, an admin or an owner can change "
            "its name, description, policies, pack, links or status."
        )


def _policies(space: Space) -> Policies:
    return Policies(
        space.policy, space.area.evidence_policy if space.area else None, space.routing, space.draws_on
    )


def _require_sound(tx: Transaction, caller: Caller, space: Space, new_links: Collection[str]) -> None:
    other = "area" if space.type == "project" else "project"
    if getattr(space, other) is not None:
        raise Invalid.field(other, f'is only for a Space of type "{other}"')
    if getattr(space, space.type) is None:
        raise Invalid.field(space.type, "cannot be cleared")
    for n, linked_id in enumerate(space.draws_on):
        if linked_id in new_links:
            linked = caller.fetch(tx, Space, linked_id)
            if linked.id == space.id or space.draws_on.index(linked_id) != n:
                raise Invalid.field(f"draws_on[{n}]", "must be another Space, named once")
            if audience_of(linked) not in audiences_containing(space):
                raise Invalid.field(f"draws_on[{n}]", "is a Space that not all of this one's readers can see")
