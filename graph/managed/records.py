"""The base of every managed record, and the Space that contains them.

A managed type is declared once. Its fields that callers supply are an `Input`; the record inherits that and
`Managed`, and is its own view. `changing.py` and `reading.py` serve it, and its module adds only its rules.
"""

from typing import Annotated, ClassVar, Literal, get_args

from pydantic import Field, computed_field

from claimgraph.graph.access.caller import EVERY_PROJECT
from claimgraph.graph.access.levels import Trust, lower
from claimgraph.graph.access.records import Owned
from claimgraph.graph.inputs import Identifier, Input, Instant, Name, Prose, Whole
from claimgraph.graph.lifecycle import Lifecycle

CONTAINS = "CONTAINS"

Sensitivity = Literal["normal", "sensitive", "restricted"]
SENSITIVITY_RANK: dict[Sensitivity, int] = {name: rank for rank, name in enumerate(get_args(Sensitivity))}
Risk = Literal["R0", "R1", "R2", "R3", "R4", "R5"]
"""From reading, at R0, to what cannot be undone, at R5."""

ARCHIVABLE = {"active": ("archived",), "archived": ("active",)}


class Managed(Owned):
    indexed: ClassVar[tuple[str, ...]] = ("project_id",)
    lifecycle: ClassVar[Lifecycle]
    stewarded: ClassVar[bool] = False
    """Whether its Space's stewards may alter it, whatever its rank."""

    status: str
    version: int = 1
    created_at: str
    updated_at: str
    updated_by: str
    reason: str | None = None
    """Why it was last changed, if that was said."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def space_id(self) -> str | None:
        """A project is a Space, so this is `project_id` by its other name."""
        return None if self.project_id == EVERY_PROJECT else self.project_id

    @classmethod
    def statuses(cls) -> tuple[str, ...]:
        return get_args(cls.model_fields["status"].annotation)

    @property
    def stage(self) -> str:
        """Where it stands in its lifecycle."""
        return self.status

    @property
    def summary(self) -> str:
        """What a picture of the graph shows of it."""
        return str(getattr(self, "title", None) or getattr(self, "name", None) or self.noun)

    @property
    def passages(self) -> list[str]:
        """Its text, in the pieces that a context may hold."""
        return [self.summary]

    @property
    def passage_roles(self) -> list[str]:
        return [self.noun] * len(self.passages)

    @property
    def written_by(self) -> str:
        """Not `actor_id`, which in a private record is its one reader."""
        return self.updated_by

    @property
    def rank(self) -> Trust:
        """The ceiling that another principal's key needs, to edit it or put it away."""
        return "unverified"


class Authored(Managed):
    """Has no trust of its own, so it remembers how far its author's key was trusted."""

    ceiling: Trust = "unverified"

    @property
    def rank(self) -> Trust:
        return lower(self.ceiling, "verified")


class Milestone(Input):
    title: Name
    due_at: Instant | None = None
    done: bool = False


class ProjectDetails(Input):
    """A project has an end."""

    outcomes: Annotated[list[Prose], Field(max_length=100)] = []
    repository: Identifier | None = None
    milestones: Annotated[list[Milestone], Field(max_length=200)] = []


class EvidencePolicy(Input):
    """What a belief must have to enter a context."""

    least_trust: Trust = "unverified"
    least_origins: Annotated[int, Field(ge=1, le=20), Whole] = 1
    allow_disputed: bool = True


class AreaDetails(Input):
    """An area is kept up."""

    current_state: Prose | None = None
    review_every_days: Annotated[int, Field(ge=1, le=3660), Whole] | None = None
    reviewed_at: Instant | None = None
    evidence_policy: EvidencePolicy | None = None


class SpacePolicy(Input):
    most_sensitive_context: Sensitivity = Field(
        "sensitive", description="Nothing above this enters a context."
    )
    approval_from: Risk = Field("R3", description="From this risk on, an action needs a person's approval.")
    denied_tools: Annotated[list[Name], Field(max_length=200)] = []


class RoutingDefaults(Input):
    route: Name | None = None
    fallbacks: Annotated[list[Name], Field(max_length=10)] = []


class SpaceFields(Input):
    name: Identifier
    description: Prose | None = None
    project: ProjectDetails | None = None
    area: AreaDetails | None = None
    policy: SpacePolicy = SpacePolicy()
    routing: RoutingDefaults = RoutingDefaults()
    draws_on: Annotated[list[Identifier], Field(max_length=10)] = Field(
        [], description="Other Spaces whose knowledge may enter this one's contexts."
    )


class Space(Managed, SpaceFields):
    """Its `project_id` is its own id, so a key that is confined to it can read it."""

    prefix = "project"
    noun = "space"
    indexed = ("reference",)
    lifecycle = Lifecycle("Space", ARCHIVABLE)

    status: Literal["active", "archived"] = "active"
    type: Literal["project", "area"]
    reference: str | None = None
    """The repository by which `projects.resolve` knows it."""
    context_pack_version: int = 0
