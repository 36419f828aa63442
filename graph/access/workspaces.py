"""Workspaces, and the memberships that open them."""

from dataclasses import dataclass
from typing import get_args

from claimgraph.graph.access.caller import CURRENT, Caller, roles_of
from claimgraph.graph.access.paging import LongPage, page_of
from claimgraph.graph.access.records import Membership, PrincipalKind, Role, Workspace
from claimgraph.graph.access.scopes import EVERY_SCOPE
from claimgraph.graph.errors import Conflict, Forbidden, NotFound, OutOfReach
from claimgraph.graph.inputs import Identifier, Input, Name
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.reader import Reader

MANAGERS: tuple[Role, ...] = ("owner", "admin")


class NewWorkspace(Input):
    name: Name


class NewMembership(Input):
    principal_id: Identifier
    principal_kind: PrincipalKind
    role: Role
    workspace_id: Identifier | None = None


class MembershipQuery(LongPage):
    workspace_id: Identifier | None = None


@dataclass(slots=True)
class WorkspaceView:
    workspace_id: str
    name: str
    created_at: str


@dataclass(slots=True)
class WorkspaceList:
    workspaces: list[WorkspaceView]
    cursor: str | None


@dataclass(slots=True)
class MembershipView:
    membership_id: str
    id: str
    workspace_id: str | None
    principal_id: str
    principal_kind: PrincipalKind
    role: Role
    created_at: str

    @classmethod
    def of(cls, m: Membership) -> "MembershipView":
        return cls(m.id, m.id, m.workspace_id, m.principal_id, m.principal_kind, m.role, m.created_at)


@dataclass(slots=True)
class MembershipList:
    memberships: list[MembershipView]
    cursor: str | None


@dataclass(slots=True)
class RemovedMembership:
    membership_id: str
    removed_at: str


def create_workspace(tx: Transaction, caller: Caller, new: NewWorkspace) -> WorkspaceView:
    if tx.find(Workspace, "name", [new.name]):
        raise Conflict("A workspace with this name already exists.")
    workspace = Workspace(id=Workspace.new_id(), name=new.name, created_at=tx.now)
    tx.add("workspace.created", workspace, visibility="operator")
    return WorkspaceView(workspace.id, workspace.name, workspace.created_at)


def list_workspaces(graph: Reader, caller: Caller, page: LongPage) -> WorkspaceList:
    found, cursor = page_of(graph, Workspace, page, ANYTHING)
    return WorkspaceList([WorkspaceView(each.id, each.name, each.created_at) for each in found], cursor)


def require_may_grant(caller: Caller, role: Role) -> None:
    caller.require_role(MANAGERS)
    if role == "owner" and not _is_owner(caller):
        raise Forbidden('Only an owner can grant the role "owner".')


def add_membership(tx: Transaction, caller: Caller, new: NewMembership) -> MembershipView:
    require_may_grant(caller, new.role)
    if new.workspace_id and not tx.get(Workspace, new.workspace_id):
        raise OutOfReach
    if new.workspace_id in roles_of(tx, new.principal_id):
        raise Conflict("This principal is already a member.")
    membership = Membership(id=Membership.new_id(), created_at=tx.now, **dict(new))
    tx.add("membership.added", membership, {"role": new.role}, visibility="operator")
    return MembershipView.of(membership)


def list_memberships(graph: Reader, caller: Caller, query: MembershipQuery) -> MembershipList:
    caller.require_role(get_args(Role))
    found, cursor = page_of(
        graph, Membership, query, ANYTHING, where=CURRENT.where(workspace_id=query.workspace_id)
    )
    return MembershipList([MembershipView.of(membership) for membership in found], cursor)


def remove_membership(tx: Transaction, caller: Caller, membership_id: str) -> RemovedMembership:
    caller.require_role(MANAGERS)
    if (membership := tx.get(Membership, membership_id)) is None:
        raise OutOfReach
    if membership.removed_at:
        raise NotFound(OutOfReach().message)
    if membership.workspace_id is None and membership.role == "owner":
        if not _is_owner(caller):
            raise Forbidden("Only an owner can remove an owner of the organization.")
        if len(owners(tx)) == 1:
            raise Conflict("The organization's last owner cannot be removed.")
    tx.change("membership.removed", membership.but(removed_at=tx.now), visibility="operator")
    return RemovedMembership(membership.id, tx.now)


def owners(graph: Reader) -> list[Membership]:
    return graph.find(Membership, where=CURRENT.where(role="owner", workspace_id=[None]))


def _is_owner(caller: Caller) -> bool:
    return caller.holds(EVERY_SCOPE) or caller.roles.get(None) == "owner"
