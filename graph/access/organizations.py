"""Organizations, and the operator who makes them. No route does."""

from claimgraph.graph.access import keys, workspaces
from claimgraph.graph.access.caller import Caller, roles_of
from claimgraph.graph.access.keys import IssuedKey, NewKey
from claimgraph.graph.access.records import ApiKey, FirstOrganization, Organization, PrincipalKind
from claimgraph.graph.access.scopes import EVERY_SCOPE
from claimgraph.graph.access.workspaces import NewMembership
from claimgraph.graph.inputs import Input, Name
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.reader import Reader

FIRST_OWNER, SYSTEM = "owner", "system"


class NewOrganization(Input):
    name: Name


def operator(graph: Reader) -> Caller:
    """Whoever holds the store acts as the organization's longest-standing owner, and sees everything."""
    owner = next((membership.principal_id for membership in workspaces.owners(graph)), FIRST_OWNER)
    return Caller(
        graph.org_id, _unstored_key(owner, "human"), roles_of(graph, owner), "organization", operator=True
    )


def system(org_id: str) -> Caller:
    """The service itself, doing its chores."""
    return Caller(org_id, _unstored_key(SYSTEM, "service"), view="organization", operator=True)


def _unstored_key(principal_id: str, kind: PrincipalKind) -> ApiKey:
    return ApiKey(
        id="operator",
        key_hash="",
        label="operator",
        principal_id=principal_id,
        principal_kind=kind,
        scopes=[EVERY_SCOPE],
        max_trust="policy_approved",
        created_at="",
        not_before="",
    )


def found(tx: Transaction, caller: Caller, new: NewOrganization) -> None:
    organization = Organization(id=tx.org_id, name=new.name, created_at=tx.now)
    tx.add("organization.created", organization, visibility="operator")
    owner = NewMembership(principal_id=caller.principal_id, principal_kind="human", role="owner")
    workspaces.add_membership(tx, caller, owner)


def found_first(tx: Transaction, caller: Caller) -> None:
    found(tx, caller, NewOrganization(name="default"))
    tx.keep(FirstOrganization(id="first_organization"), replacing=None)


def found_with_key(tx: Transaction, caller: Caller, new: NewOrganization) -> IssuedKey:
    found(tx, caller, new)
    return _issue_owner_key(tx, caller)


def first_owner_key(tx: Transaction, caller: Caller) -> IssuedKey | None:
    """An owner key, unless the organization has ever been issued a key here."""
    if any(key.issued_by for key in tx.scan(ApiKey, expected=1)):
        return None
    return _issue_owner_key(tx, caller)


def log_audit_view(tx: Transaction, caller: Caller, operation: str) -> None:
    """Reading past other people's visibility is itself on the record."""
    caller.require_scope("audit:all")
    tx.emit("audit.viewed", caller.key, {"operation": operation}, visibility="operator")


def _issue_owner_key(tx: Transaction, caller: Caller) -> IssuedKey:
    new = NewKey(
        label="owner", scopes=[EVERY_SCOPE], max_trust="policy_approved", principal_id=caller.principal_id
    )
    return keys.issue(tx, caller, new)
