"""Claiming an artifact, giving it content, and verifying that content."""

from typing import Any

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import Visibility
from claimgraph.graph.errors import Conflict, Forbidden, Invalid
from claimgraph.graph.evidence.citations import PRODUCED
from claimgraph.graph.inputs import Identifier, Query
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act, edit_of
from claimgraph.graph.managed.placing import InSpace, Place, checked, open_space, place_in
from claimgraph.graph.runs.naming import named_run
from claimgraph.graph.runs.records import Run
from claimgraph.graph.spaces.records import Session
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.work.artifacts import content
from claimgraph.graph.work.artifacts.content import Content
from claimgraph.graph.work.artifacts.records import Artifact, ArtifactFields, Checksum
from claimgraph.graph.work.reporting import stated_reason

_UNVERIFIED: dict[str, Any] = {"status": "claimed", "verified_by": None, "verified_at": None}


class NewArtifact(ArtifactFields):
    run_id: Identifier | None = Field(None, description="The run that produced it, whose audience it takes.")
    session_id: Identifier | None = None
    space_id: Identifier | None = None
    visibility: Visibility | None = Field(None, description="At most, and by default, its owner's.")
    sha256: Checksum | None = Field(None, description="If given, the first upload must match it.")


class ArtifactEdit(edit_of(ArtifactFields)):  # type: ignore[misc]
    pass


class Upload(Query):
    expected_version: int | None = Field(None, ge=1, description="Refuse if it is at another version.")
    sha256: Checksum | None = Field(None, description="Refuse bytes that have another checksum.")


class Verification(Act):
    sha256: Checksum | None = Field(None, description="What the verifier expects, from its own copy.")


def claim(tx: Transaction, caller: Caller, new: NewArtifact) -> Artifact:
    run = named_run(tx, caller, new.run_id) if new.run_id else None
    session = caller.fetch(tx, Session, new.session_id) if new.session_id else None
    place = _place(tx, caller, new, run, session)
    whose = {"run_id": run.id, "subject_id": run.subject_id} if run else {}
    artifact = changing.drafted(tx, Artifact, place, new, **whose)
    produced = [Edge(run.id, PRODUCED, artifact.id)] if run else []
    return changing.create(tx, "artifact.claimed", artifact, link=produced)


def upload(tx: Transaction, caller: Caller, artifact_id: str, given: Content, asked: Upload) -> Artifact:
    """New bytes are a new version, which nobody has verified."""
    artifact = _own(tx, caller, artifact_id, Act(expected_version=asked.expected_version))
    if artifact.status == "archived":
        raise Conflict("The artifact is archived. Restore it before uploading to it.")
    expected = asked.sha256 or (None if artifact.locator else artifact.sha256)
    if expected not in (None, given.sha256):
        raise Invalid(f"The bytes that arrived have the SHA-256 {given.sha256}, and not {expected}.")
    stored = content.keep(tx, artifact, given)
    if stored.locator == artifact.locator and artifact.status != "corrupt":
        return artifact
    fields = stored.model_dump(include={"sha256", "size", "is_text", "locator"}) | _UNVERIFIED
    return changing.revise(tx, f"artifact.{'updated' if artifact.locator else 'created'}", artifact, **fields)


def update(tx: Transaction, caller: Caller, artifact_id: str, edit: ArtifactEdit) -> Artifact:
    artifact = _own(tx, caller, artifact_id, edit)
    fields: dict[str, Any] = changing.edited_fields(artifact, edit)
    return changing.revise(
        tx, "artifact.updated", artifact, stated_reason(tx, artifact, edit.reason), **fields
    )


def archive(tx: Transaction, caller: Caller, artifact_id: str, act: Act) -> Artifact:
    artifact = _own(tx, caller, artifact_id, act)
    return changing.revise(
        tx, "artifact.updated", artifact, stated_reason(tx, artifact, act.reason), status="archived"
    )


def restore(tx: Transaction, caller: Caller, artifact_id: str, act: Act) -> Artifact:
    artifact = _own(tx, caller, artifact_id, act)
    if artifact.status != "archived":
        raise Conflict("The artifact is not archived.")
    return changing.revise(
        tx, "artifact.updated", artifact, stated_reason(tx, artifact, act.reason), **_UNVERIFIED
    )


def verify(tx: Transaction, caller: Caller, artifact_id: str, asked: Verification) -> Artifact:
    """A wrong expectation is refused and recorded nowhere, so nobody can mark sound bytes as corrupt."""
    artifact = changing.to_act_on(tx, caller, Artifact, artifact_id, asked)
    artifact.lifecycle.require_move(artifact.status, "verified")
    sound = content.intact(tx, artifact) is not None
    if asked.sha256 not in (None, artifact.sha256):
        raise Conflict(f"The artifact has the SHA-256 {artifact.sha256}, and not {asked.sha256}.")
    reason = stated_reason(tx, artifact, asked.reason)
    if not sound:
        corrupt: dict[str, Any] = _UNVERIFIED | {"status": "corrupt"}
        return changing.revise(tx, "artifact.corrupt", artifact, reason, **corrupt)
    return changing.revise(
        tx,
        "artifact.verified",
        artifact,
        reason,
        status="verified",
        verified_by=caller.principal_id,
        verified_at=tx.now,
    )


def _own(tx: Transaction, caller: Caller, artifact_id: str, act: Act) -> Artifact:
    """What a run is said to have produced must have come from its principals."""
    artifact = changing.to_act_on(tx, caller, Artifact, artifact_id, act)
    run = tx.get(Run, artifact.run_id) if artifact.run_id else None
    if run and caller.principal_id not in run.principal_ids:
        raise Forbidden("Only the principals of the run that produced an artifact can change it.")
    return artifact


def _place(
    tx: Transaction, caller: Caller, new: NewArtifact, run: Run | None, session: Session | None
) -> Place:
    if session:
        caller.require_writable(session)
    owner = run or session
    if owner is None:
        if new.space_id:
            return place_in(tx, caller, InSpace(space_id=new.space_id, visibility=new.visibility))
        if new.visibility not in (None, "private"):
            raise Invalid.field("visibility", 'must be "private" without a run, a session or a Space')
        return checked(caller, Place("private"))
    caller.require_writable(owner)
    if new.space_id not in (None, owner.space_id):
        raise Invalid.field("space_id", f"must be the {owner.noun}'s Space, or be left out")
    if owner.space_id:
        open_space(tx, caller, owner.space_id)
    place = Place.of(owner)._replace(visibility=new.visibility or owner.visibility)
    if place.visibility not in (owner.visibility, "private"):
        raise Invalid.field("visibility", f'must be the {owner.noun}\'s, "{owner.visibility}", or "private"')
    if session and (
        session.project_id != place.project_id or place.visibility not in (session.visibility, "private")
    ):
        raise Invalid.field("session_id", "must be in the run's Space, and have the same visibility")
    return place
