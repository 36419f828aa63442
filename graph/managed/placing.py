"""Which Space a record goes in, and so who can see it."""

from typing import NamedTuple

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import VISIBILITY_RANK, Visibility
from claimgraph.graph.access.records import Owned
from claimgraph.graph.errors import Conflict, Invalid, OutOfReach
from claimgraph.graph.inputs import Identifier, Input
from claimgraph.graph.managed.records import Space
from claimgraph.graph.store.reader import Reader


class InSpace(Input):
    space_id: Identifier
    visibility: Visibility | None = Field(None, description="At most, and by default, the Space's.")


class Place(NamedTuple):
    visibility: Visibility
    workspace_id: str | None = None
    project_id: str | None = None

    @classmethod
    def of(cls, record: Owned) -> "Place":
        """Beside a record, for something that is a part of it."""
        return cls(record.visibility, record.workspace_id, record.project_id)


def named_space(graph: Reader, caller: Caller, space_id: str) -> Space:
    """The Space behind a `project_id`. It has no subject, so a key's data target does not hide it here."""
    space = graph.get(Space, space_id)
    if space is None or not caller.is_in_audience_of(space):
        raise OutOfReach
    return space


def open_space(graph: Reader, caller: Caller, space_id: str) -> Space:
    """A Space that the caller can add to."""
    space = named_space(graph, caller, space_id)
    caller.require_writer_in(space.workspace_id)
    if space.status == "archived":
        raise Conflict("The Space is archived. Restore it before adding to it.")
    return space


def place_in(graph: Reader, caller: Caller, asked: InSpace) -> Place:
    space = open_space(graph, caller, asked.space_id)
    visibility = asked.visibility or space.visibility
    if VISIBILITY_RANK[visibility] > VISIBILITY_RANK[space.visibility]:
        raise Invalid.field("visibility", f'may not be wider than the Space\'s, "{space.visibility}"')
    return checked(caller, Place(visibility, space.workspace_id, space.id))


def checked(caller: Caller, place: Place) -> Place:
    caller.require_place(None, place.project_id, place.workspace_id, place.visibility)
    return place
