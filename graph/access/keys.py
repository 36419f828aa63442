"""Issuing, listing and revoking API keys. Only the hash of a secret is stored."""

import secrets
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.keyring import hash_secret
from claimgraph.graph.access.levels import Trust
from claimgraph.graph.access.paging import LongPage, page_of
from claimgraph.graph.access.records import (
    ApiKey,
    Credential,
    KeyStatus,
    KeyUse,
    PrincipalKind,
    Role,
    TargetType,
)
from claimgraph.graph.access.scopes import EVERY_SCOPE, SCOPES
from claimgraph.graph.access.workspaces import NewMembership, add_membership
from claimgraph.graph.errors import Forbidden, Invalid, OutOfReach
from claimgraph.graph.inputs import Identifier, Input, Instant, Name, NotNull
from claimgraph.graph.ledger.replies import ShownOnce
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import new_id

SECRET_PREFIX = "claimgraph_sk_"


def _known(scope: str) -> str:
    if scope not in SCOPES:
        raise ValueError(f"names an unknown scope, {scope!r}")
    return scope


class NewKey(Input):
    label: Name
    scopes: Annotated[list[Annotated[Name, AfterValidator(_known)]], Field(min_length=1, max_length=500)]
    max_trust: Trust = "asserted"
    principal_id: Identifier | None = None
    principal_kind: PrincipalKind | None = None
    not_before: Instant | None = None
    expires_at: Instant | None = None
    membership_role: Annotated[Role | None, NotNull] = None
    data_target_type: TargetType | None = None
    data_target_id: Identifier | None = None


@dataclass(slots=True, kw_only=True)
class KeyView:
    key_id: str
    principal_id: str
    principal_kind: PrincipalKind
    label: str
    scopes: list[str]
    max_trust: Trust
    data_target_type: TargetType
    data_target_id: str | None
    issued_by: str | None
    created_at: str
    not_before: str
    expires_at: str | None
    revoked_at: str | None
    last_used_at: str | None
    status: KeyStatus

    @classmethod
    def of(cls, key: ApiKey, now: str, use: KeyUse | None = None, **more: Any) -> Self:
        fields = key.model_dump(exclude={"id", "key_hash"}) | more
        used = use.last_used_at if use else None
        return cls(key_id=key.id, status=key.status(now), last_used_at=used, **fields)


@dataclass(slots=True, kw_only=True)
class IssuedKey(KeyView, ShownOnce):
    org_id: str
    api_key: str | None
    """The secret. A replay of the request does not repeat it."""
    membership_id: Annotated[str | None, Field(exclude_if=lambda value: value is None)] = None
    membership_role: Annotated[Role | None, Field(exclude_if=lambda value: value is None)] = None
    warning: str = "Store this key now. It is not kept, and cannot be shown again."

    def without_secret(self) -> Self:
        return replace(self, api_key=None)


@dataclass(slots=True)
class KeyList:
    keys: list[KeyView]
    cursor: str | None


@dataclass(slots=True)
class RevokedKey:
    key_id: str
    revoked_at: str
    revoked: bool = True


@dataclass(slots=True)
class Principal:
    organization_id: str
    principal_id: str
    principal_kind: PrincipalKind
    key_id: str
    scopes: list[str]
    max_trust: Trust
    issued_by: str | None
    data_target_type: TargetType
    data_target_id: str | None
    organization_role: Role | Literal["root"] | None


def issue(tx: Transaction, caller: Caller, new: NewKey) -> IssuedKey:
    secret = SECRET_PREFIX + secrets.token_urlsafe(32)
    usual_kind: PrincipalKind = "human" if new.membership_role else "agent"
    own = new.principal_id == caller.principal_id
    target_type, target_id = _data_target(caller, new)
    key = ApiKey(
        id=ApiKey.new_id(),
        key_hash=hash_secret(secret),
        label=new.label,
        principal_id=new.principal_id or new_id(usual_kind),
        principal_kind=new.principal_kind or (caller.key.principal_kind if own else usual_kind),
        scopes=list(dict.fromkeys(new.scopes)),
        max_trust=new.max_trust,
        data_target_type=target_type,
        data_target_id=target_id,
        issued_by=caller.principal_id,
        created_at=tx.now,
        not_before=new.not_before or tx.wall_time,
        expires_at=new.expires_at,
    )
    if key.expires_at and key.expires_at <= key.not_before:
        raise Invalid.field("expires_at", 'must be later than "not_before", which defaults to now')
    if new.membership_role and key.principal_kind != "human":
        raise Invalid.field("membership_role", "is only for a human principal")
    require_may_issue(caller, key, new_principal=new.principal_id is None)

    issued = IssuedKey.of(key, tx.now, org_id=tx.org_id, api_key=secret)
    if role := new.membership_role:
        joining = NewMembership(principal_id=key.principal_id, principal_kind="human", role=role)
        issued.membership_id, issued.membership_role = add_membership(tx, caller, joining).id, role
    store_key(tx, "key.created", key)
    return issued


def require_may_issue(caller: Caller, key: ApiKey, *, new_principal: bool) -> None:
    """Nobody can make a key that does more than their own."""
    for scope in key.scopes:
        caller.require_scope(scope)
    caller.require_trust(key.max_trust)
    own = caller.key
    someone_else = (key.principal_id, key.principal_kind) != (own.principal_id, own.principal_kind)
    if someone_else and not new_principal and not caller.holds(EVERY_SCOPE):
        raise Forbidden('Only a key with the scope "*" can issue a key for another principal.')
    elsewhere = (key.data_target_type, key.data_target_id) != (own.data_target_type, own.data_target_id)
    if elsewhere and own.data_target_type != "organization":
        raise Forbidden("A key cannot issue a key that reaches beyond its own data target.")


def store_key(tx: Transaction, kind: str, key: ApiKey) -> None:
    credential = Credential(id=Credential.id_for(key.key_hash), key_id=key.id)
    tx.emit(kind, key, add=(key, credential), visibility="operator")


def list_keys(graph: Reader, caller: Caller, page: LongPage) -> KeyList:
    found, cursor = page_of(graph, ApiKey, page, ANYTHING)
    uses = graph.get_many(KeyUse, [KeyUse.id_for(key.id) for key in found])
    now = clock.now()
    return KeyList([KeyView.of(key, now, uses.get(KeyUse.id_for(key.id))) for key in found], cursor)


def revoke(tx: Transaction, caller: Caller, key_id: str) -> RevokedKey:
    if (key := tx.get(ApiKey, key_id)) is None:
        raise OutOfReach
    if key.revoked_at is None:
        tx.change("key.revoked", key.but(revoked_at=tx.now), visibility="operator")
    return RevokedKey(key.id, key.revoked_at or tx.now)


def note_use(tx: Transaction, key_id: str, at: str) -> None:
    use = KeyUse(id=KeyUse.id_for(key_id), last_used_at=at)
    tx.keep(use, replacing=tx.get(KeyUse, use.id))


def principal(graph: Reader, caller: Caller) -> Principal:
    key = caller.key
    return Principal(
        caller.org_id,
        key.principal_id,
        key.principal_kind,
        key.id,
        key.scopes,
        key.max_trust,
        key.issued_by,
        key.data_target_type,
        key.data_target_id,
        "root" if caller.holds(EVERY_SCOPE) else caller.roles.get(None),
    )


def _data_target(caller: Caller, new: NewKey) -> tuple[TargetType, str | None]:
    if new.data_target_id and new.data_target_type in (None, "organization"):
        raise Invalid.field("data_target_id", 'needs a "data_target_type" of "project" or "subject"')
    if new.data_target_type == "subject" and new.data_target_id is None:
        raise Invalid.field("data_target_id", "is required")
    if new.data_target_type is None:
        return caller.key.data_target_type, caller.key.data_target_id
    return new.data_target_type, new.data_target_id
