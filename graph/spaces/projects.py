"""Projects: Spaces that are known by the repository they belong to."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import OutOfReach
from claimgraph.graph.inputs import Identifier, Input
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.records import ProjectDetails, Space

_FORGES = {"github.com", "www.github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "git.sr.ht"}
_SEGMENT = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")
_HOST = re.compile(r"[a-z0-9][a-z0-9.-]*(:[0-9]+)?")


def normalize(reference: str) -> str:
    """One name for a repository however it is spelt: `git@github.com:Acme/Kiln.git` is `acme/kiln`."""
    name = reference.strip().lower()
    if re.search(r"[\s?#\\]|^[/~]|^[a-z]:", name):
        raise ValueError("must name a repository, with no spaces, query, fragment or local path")
    name = re.sub(r"^https?://", "", name)
    if "://" in name:
        raise ValueError("must use http or https, or no scheme")
    name = re.sub(r"^git@([^:/@]+)[:/]", r"\1/", name)
    if "@" in name:
        raise ValueError("must not hold a user name or credentials")
    first, *rest = segments = name.removesuffix(".git").rstrip("/").split("/")
    hosted = first in _FORGES or ("." in first and len(rest) >= 2 and bool(_HOST.fullmatch(first)))
    path = rest if hosted else segments
    if not (2 if hosted else 1) <= len(path) <= 3 or not all(map(_SEGMENT.fullmatch, path)):
        raise ValueError('must look like "owner/name", in letters, digits, ".", "_" and "-"')
    return "/".join(path if first in _FORGES else segments)


def _as_stored(reference: str) -> str:
    """`acme/kiln.git/` is stored as `acme/kiln.git`, which must not be shortened when it comes back."""
    return reference if normalize(f"{reference}/") == reference else normalize(reference)


Reference = Annotated[Identifier, AfterValidator(normalize)]
StoredReference = Annotated[Identifier, AfterValidator(_as_stored)]


class ProjectReference(Input):
    reference: Reference
    create: bool = False


@dataclass(slots=True)
class ResolvedProject:
    project_id: str
    reference: str
    created: bool


def resolve(tx: Transaction, caller: Caller, asked: ProjectReference) -> ResolvedProject:
    if known := tx.find(Space, "reference", [asked.reference]):
        return ResolvedProject(known[0].id, asked.reference, created=False)
    if not (asked.create and caller.holds("projects:create")):
        raise OutOfReach
    project = repository_project(Space.new_id(), asked.reference, caller.principal_id, tx.now)
    tx.add("project.created", project, visibility="operator")
    return ResolvedProject(project.id, asked.reference, created=True)


def repository_project(project_id: str, reference: str, actor_id: str, created_at: str) -> Space:
    """A reference has one meaning in an organization, so all of its principals can see the Space."""
    return Space(
        id=project_id,
        project_id=project_id,
        type="project",
        name=reference,
        reference=reference,
        project=ProjectDetails(repository=reference),
        visibility="organization",
        actor_id=actor_id,
        updated_by=actor_id,
        created_at=created_at,
        updated_at=created_at,
    )
