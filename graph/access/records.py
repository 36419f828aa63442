"""The records that say who is who."""

from typing import Annotated, Literal

from pydantic import Field

from claimgraph.graph.access.levels import Trust, Visibility
from claimgraph.graph.store.records import Record

PrincipalKind = Literal["human", "agent", "service"]
Role = Literal["owner", "admin", "member", "reader"]
TargetType = Literal["organization", "project", "subject"]
KeyStatus = Literal["pending", "active", "expired", "revoked"]
IfSet = Annotated[str | None, Field(exclude_if=lambda value: value is None)]


class Owned(Record):
    """A record with an author and an audience. Those never change."""

    actor_id: str
    visibility: Visibility
    workspace_id: str | None = None
    project_id: str | None = None
    trashed_at: IfSet = None
    erased_at: IfSet = None
    """Only what `erasure/survivors.py` lists is left of this version."""

    @property
    def in_trash(self) -> bool:
        return self.trashed_at is not None


class Organization(Record):
    prefix = "org"
    noun = "organization"

    name: str
    created_at: str


class FirstOrganization(Record):
    """Has a fixed id, so that of two processes starting on an empty store only one makes an organization."""

    prefix = "first"
    noun = "first_organization"
    ledgered = False


class ApiKey(Record):
    prefix = "key"
    noun = "key"
    governs_access = True

    key_hash: str
    label: str
    principal_id: str
    principal_kind: PrincipalKind
    scopes: list[str]
    max_trust: Trust
    data_target_type: TargetType = "organization"
    data_target_id: str | None = None
    issued_by: str | None = None
    """None for an imported key."""
    created_at: str
    not_before: str
    expires_at: str | None = None
    revoked_at: str | None = None

    def status(self, now: str) -> KeyStatus:
        if self.revoked_at:
            return "revoked"
        if self.expires_at and self.expires_at <= now:
            return "expired"
        return "pending" if now < self.not_before else "active"


class Credential(Record):
    """Leads from a secret to its key before the organization is known: its id holds the secret's hash."""

    prefix = "credential"
    noun = "credential"

    key_id: str

    @classmethod
    def id_for(cls, key_hash: str) -> str:
        return f"{cls.prefix}_{key_hash}"


class KeyUse(Record):
    prefix = "use"
    noun = "key_use"
    ledgered = False

    last_used_at: str

    @classmethod
    def id_for(cls, key_id: str) -> str:
        return f"{cls.prefix}_{key_id}"


class Workspace(Record):
    prefix = "ws"
    noun = "workspace"
    indexed = ("name",)

    name: str
    created_at: str


class Membership(Record):
    """A role in a workspace or, with no workspace, in the organization."""

    prefix = "mbr"
    noun = "membership"
    indexed = ("principal_id",)
    governs_access = True

    workspace_id: str | None = None
    principal_id: str
    principal_kind: PrincipalKind
    role: Role
    created_at: str
    removed_at: str | None = None
