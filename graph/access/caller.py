"""Who is asking, and what they may see and do. Every access decision is made here."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

from claimgraph.graph.access.levels import Trust, Visibility, outranks
from claimgraph.graph.access.records import ApiKey, Membership, Owned, Role
from claimgraph.graph.access.scopes import EVERY_SCOPE
from claimgraph.graph.errors import Forbidden, Invalid, OutOfReach
from claimgraph.graph.store.filters import ANYTHING, Filter
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record

View = Literal["principal", "organization"]
Audience = tuple[Visibility, str | None]
R = TypeVar("R", bound=Record)

EVERY_PROJECT = "*"
"""Not None, which would show a record to the keys that are confined to records with no project."""
CURRENT = ANYTHING.where(removed_at=[None])


class Circle(NamedTuple):
    """One part of what a caller can read. Whatever is derived from it can be shared by all who have it."""

    audiences: tuple[Audience, ...] | None
    """None for the auditor's view, which spans them all."""
    members: Filter
    readable: Filter
    """Its members, and those of the circles that are wider."""


@dataclass(frozen=True)
class Caller:
    org_id: str
    key: ApiKey
    roles: dict[str | None, Role] = field(default_factory=dict)
    """By workspace; the organization role is under None."""
    view: View = "principal"
    operator: bool = False
    """Has the store itself in hand, as the command line does, and so needs no stored key or membership."""
    local: bool = False
    """Was started by the operator, so its key is not stored. It gets no other favour."""
    access_sequence: int = -1
    """How far along the ledger the key and roles were read."""

    @cached_property
    def principal_id(self) -> str:
        return self.key.principal_id

    @cached_property
    def circles(self) -> list[Circle]:
        """The audiences that this caller is in, widest first."""
        anywhere = ANYTHING.where(**{name: [target] for name, target in self.confinement.items()})
        if self.view == "organization":
            return [Circle(None, anywhere, anywhere)]
        readable = anywhere.where(visibility="organization")
        circles = [Circle((("organization", None),), readable, readable)]
        if workspaces := sorted(workspace for workspace in self.roles if workspace):
            teams = anywhere.where(visibility="team", workspace_id=workspaces)
            readable |= teams
            circles.append(Circle(tuple(("team", workspace) for workspace in workspaces), teams, readable))
        own = anywhere.where(visibility="private", actor_id=self.principal_id)
        return [*circles, Circle((("private", self.principal_id),), own, readable | own)]

    @cached_property
    def sight(self) -> Filter:
        """The records that this caller can read."""
        return self.circles[-1].readable

    @cached_property
    def confinement(self) -> dict[str, str | None]:
        """The field and value that the key's data target holds it to, if it has one."""
        target = self.key.data_target_type
        return {} if target == "organization" else {f"{target}_id": self.key.data_target_id}

    @cached_property
    def whereabouts(self) -> dict[str, str | None]:
        """For a record that has no subject or project of its own, to keep it within this key's target."""
        return {"project_id": EVERY_PROJECT} | self.confinement

    @cached_property
    def reach(self) -> Filter:
        """The records that this caller can act on: in sight, and in no workspace or one that it writes to."""
        if self.operator:
            return self.sight
        return self.sight.where(
            workspace_id=[None, *(w for w in self.roles if w and writes_in(self.roles, w))]
        )

    @property
    def needs_review(self) -> bool:
        """Whether someone else must accept a memory or a note that this caller proposes."""
        return self.key.principal_kind != "human" and not self.operator

    def sees(self, record: Record) -> bool:
        return self.sight.admits(record)

    def is_in_audience_of(self, record: Owned) -> bool:
        """`sees`, apart from the key's data target."""
        return any(each.audiences is None or audience_of(record) in each.audiences for each in self.circles)

    def fetch(self, graph: Reader, model: type[R], record_id: str, known_at: int | None = None) -> R:
        record = graph.get(model, record_id, known_at)
        if record is None or not self.sees(record):
            raise OutOfReach
        return record

    def holds(self, scope: str) -> bool:
        return scope in self.key.scopes or EVERY_SCOPE in self.key.scopes

    def require_scope(self, scope: str) -> None:
        """A scope, or several joined by the word `or`."""
        if not (self.holds(scope) or any(map(self.holds, scope.split(" or ")))):
            raise Forbidden(f'This key lacks the scope "{scope}".')

    def require_trust(self, trust: Trust) -> None:
        if outranks(trust, self.key.max_trust):
            raise Forbidden(f'Trust "{trust}" is above this key\'s ceiling of "{self.key.max_trust}".')

    def require_place(
        self,
        subject_id: str | None,
        project_id: str | None,
        workspace_id: str | None,
        visibility: Visibility | None = None,
        path: str = "",
    ) -> None:
        """The caller may write here: inside its key's data target, and as more than a workspace's reader."""
        if visibility == "team" and workspace_id is None:
            raise Invalid.field(f"{path}workspace_id", 'is required when visibility is "team"')
        target = self.key.data_target_type
        named = subject_id if target == "subject" else project_id
        if target != "organization" and named != self.key.data_target_id:
            raise OutOfReach
        self.require_writer_in(workspace_id)

    def require_writer_in(self, workspace_id: str | None) -> None:
        if workspace_id and not self.operator and not writes_in(self.roles, workspace_id):
            raise OutOfReach

    def require_writable(self, record: Owned) -> None:
        if not self.reach.admits(record):
            raise OutOfReach

    def require_rank_over(self, record: Owned, trust: Trust) -> None:
        """A key cannot take away another principal's record that is trusted above its ceiling."""
        if record.actor_id != self.principal_id and outranks(trust, self.key.max_trust):
            raise Forbidden(
                f'{record.id} belongs to another principal and is trusted as "{trust}", '
                f'above this key\'s ceiling of "{self.key.max_trust}".'
            )

    def require_role(self, roles: Collection[Role]) -> None:
        if not self.holds(EVERY_SCOPE) and self.roles.get(None) not in roles:
            raise OutOfReach

    def auditing(self) -> "Caller":
        """The same caller, reading every record of the organization. Its data target still holds."""
        return replace(self, view="organization")


def roles_of(graph: Reader, principal_id: str) -> dict[str | None, Role]:
    memberships = graph.find(Membership, "principal_id", [principal_id], CURRENT)
    return {membership.workspace_id: membership.role for membership in memberships}


def writes_in(roles: Mapping[str | None, Role], workspace_id: str) -> bool:
    return roles.get(workspace_id, "reader") != "reader"


def audience_of(record: Owned) -> Audience:
    match record.visibility:
        case "private":
            return "private", record.actor_id
        case "team":
            return "team", record.workspace_id
        case "organization":
            return "organization", None


def audiences_containing(record: Owned) -> set[Audience]:
    """The audiences that include everyone who can read this record."""
    audiences: set[Audience] = {("organization", None), audience_of(record)}
    if record.visibility == "private" and record.workspace_id:
        audiences.add(("team", record.workspace_id))
    return audiences


def shelf(subject_id: str, audience: Audience) -> str:
    """An index value that finds one audience's records about a subject, without passing over the others'."""
    return f"{subject_id}\0{audience[0]}\0{audience[1] or ''}"
