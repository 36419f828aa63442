"""Resources: references that a person owns and reuses, and their links to Spaces."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller, audience_of, audiences_containing
from claimgraph.graph.access.levels import Visibility
from claimgraph.graph.access.paging import Page, slice_of
from claimgraph.graph.errors import Conflict, OutOfReach
from claimgraph.graph.inputs import Identifier, Input, Name
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act, edit_of
from claimgraph.graph.managed.placing import Place, checked, open_space
from claimgraph.graph.managed.reading import Listing, ListQuery
from claimgraph.graph.managed.records import Space
from claimgraph.graph.spaces.records import Resource, ResourceFields, ResourceKind, ResourceLink
from claimgraph.graph.store.reader import Reader

Problem = Literal["archived", "unavailable", "check_overdue", "unused"]


class NewResource(ResourceFields):
    visibility: Visibility = "private"
    workspace_id: Identifier | None = None


class ResourceEdit(edit_of(ResourceFields)):  # type: ignore[misc]
    pass


class ResourceQuery(ListQuery):
    kind: ResourceKind | None = None


class NewLink(Input):
    space_id: Identifier
    relationship: Name = Field("reference", description='What it is to the Space, such as "adviser".')


class Check(Act):
    available: bool


@dataclass(slots=True)
class Relationship:
    link_id: str
    relationship: str
    space_id: str
    space_name: str
    space_status: str
    resource: Resource


@dataclass(slots=True)
class ResourceHealth:
    resource_id: str
    healthy: bool
    problems: list[Problem]
    checked_at: str | None
    check_due_at: str | None
    active_spaces: int
    """Of those that the caller can see."""


def create(tx: Transaction, caller: Caller, new: NewResource) -> Resource:
    place = checked(caller, Place(new.visibility, new.workspace_id))
    resource = changing.drafted(tx, Resource, place, new, ceiling=caller.key.max_trust)
    return changing.create(tx, "resource.created", resource)


def link(tx: Transaction, caller: Caller, resource_id: str, new: NewLink) -> ResourceLink:
    resource, space = caller.fetch(tx, Resource, resource_id), open_space(tx, caller, new.space_id)
    if resource.status == "archived":
        raise Conflict("The resource is archived. Restore it before linking it.")
    same = caller.sight.where(project_id=space.id, status="linked", relationship=new.relationship)
    if known := tx.find(ResourceLink, "resource_id", [resource.id], same):
        return known[0]
    place = checked(caller, _seen_by_readers_of_both(resource, space))
    made = changing.drafted(
        tx, ResourceLink, place, new, resource_id=resource.id, ceiling=caller.key.max_trust
    )
    return changing.create(tx, "resource.linked", made)


def unlink(tx: Transaction, caller: Caller, resource_id: str, link_id: str, act: Act) -> ResourceLink:
    found = changing.to_alter(tx, caller, ResourceLink, link_id, act)
    if found.resource_id != resource_id:
        raise OutOfReach
    return changing.revise(tx, "resource.unlinked", found, act.reason, status="unlinked")


def check(tx: Transaction, caller: Caller, resource_id: str, found: Check) -> Resource:
    resource = changing.to_act_on(tx, caller, Resource, resource_id, found)
    kind = "resource.checked" if found.available == resource.available else "resource.health_changed"
    return changing.revise(tx, kind, resource, found.reason, available=found.available, checked_at=tx.now)


def relationships(graph: Reader, caller: Caller, resource_id: str, page: Page) -> Listing[Relationship]:
    caller.fetch(graph, Resource, resource_id)
    return Listing(*slice_of(related(graph, caller, "resource_id", resource_id), page.cursor, page.limit))


def linked_to(graph: Reader, caller: Caller, space_id: str, page: Page) -> Listing[Relationship]:
    caller.fetch(graph, Space, space_id)
    return Listing(*slice_of(related(graph, caller, "project_id", space_id), page.cursor, page.limit))


def health(graph: Reader, caller: Caller, resource_id: str) -> ResourceHealth:
    resource = caller.fetch(graph, Resource, resource_id)
    links = related(graph, caller, "resource_id", resource_id)
    active = {each.space_id for each in links if each.space_status == "active"}
    days, since = resource.check_every_days, resource.checked_at or resource.created_at
    due_at = clock.shifted(since, timedelta(days=days)) if days else None
    tests: dict[Problem, bool] = {
        "archived": resource.status == "archived",
        "unavailable": resource.available is False,
        "check_overdue": due_at is not None and due_at <= clock.now(),
        "unused": not active,
    }
    problems = [problem for problem, found in tests.items() if found]
    return ResourceHealth(resource.id, not problems, problems, resource.checked_at, due_at, len(active))


def related(graph: Reader, caller: Caller, index: str, value: str) -> list[Relationship]:
    """Both ends are checked again, since someone who leaves a team keeps the links that they made."""
    links = graph.find(ResourceLink, index, [value], caller.sight.where(status="linked"))
    spaces = graph.get_many(Space, {str(each.project_id) for each in links})
    resources = graph.get_many(Resource, {each.resource_id for each in links})
    return [
        Relationship(each.id, each.relationship, space.id, space.name, space.status, resource)
        for each in links
        if (space := spaces.get(str(each.project_id))) and caller.sees(space)
        if (resource := resources.get(each.resource_id)) and caller.sees(resource) and not resource.in_trash
    ]


def _seen_by_readers_of_both(resource: Resource, space: Space) -> Place:
    for narrow, wide in (space, resource), (resource, space):
        if audience_of(wide) in audiences_containing(narrow):
            return Place(narrow.visibility, narrow.workspace_id or space.workspace_id, space.id)
    return Place("private", space.workspace_id, space.id)
