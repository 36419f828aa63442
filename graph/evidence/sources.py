"""What may be cited for a claim. Creating a claim, attaching evidence and importing all ask here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated

from pydantic import Field

from claimgraph.graph.access.caller import Caller, audience_of, audiences_containing
from claimgraph.graph.errors import Invalid, OutOfReach
from claimgraph.graph.evidence.citations import Relation
from claimgraph.graph.evidence.observations import RECALLED
from claimgraph.graph.evidence.records import Belief, Claim, Evidence, Observation
from claimgraph.graph.inputs import Identifier, Input
from claimgraph.graph.store.reader import Reader


class CitedSource(Input):
    observation_id: Identifier | None = None
    claim_id: Identifier | None = None
    relation: Relation

    @property
    def id(self) -> str:
        return self.observation_id or self.claim_id or ""

    @property
    def field(self) -> str:
        return "claim_id" if self.claim_id else "observation_id"


CitedSources = Annotated[list[CitedSource], Field(min_length=1, max_length=20)]


def require_well_formed(cited: Sequence[CitedSource], path: str) -> None:
    pairs = set()
    for n, source in enumerate(cited):
        if not source.id:
            raise Invalid.field(f"{path}[{n}].observation_id", "is required")
        if source.observation_id and source.claim_id:
            raise Invalid.field(f"{path}[{n}]", 'must have "observation_id" or "claim_id", and not both')
        if (source.id, source.relation) in pairs:
            raise Invalid.field(f"{path}[{n}]", "repeats an earlier source and relation")
        pairs.add((source.id, source.relation))


def look_up(graph: Reader, cited: Iterable[CitedSource]) -> dict[str, Evidence]:
    return graph.get_many(Evidence, {source.id for source in cited})


def citable(
    caller: Caller, found: Mapping[str, Evidence], cited: Sequence[CitedSource], path: str
) -> list[Evidence]:
    """The records behind these citations. Absent, hidden and purged ones all get the same refusal."""
    sources = []
    for n, citation in enumerate(cited):
        source = found.get(citation.id)
        usable = isinstance(source, Claim) if citation.claim_id else _is_intact_observation(source)
        if source is None or not usable or not caller.sees(source):
            raise OutOfReach(field=f"{path}[{n}].{citation.field}")
        sources.append(source)
    return sources


def obstacle(source: Evidence, claim: Belief) -> str | None:
    """Why a source cannot bear on a belief, if it cannot."""
    noun = claim.lifecycle.noun
    if source.project_id != claim.project_id:
        return f"belongs to another project than the {noun}"
    if isinstance(source, Observation):
        if source.subject_id != claim.subject_id:
            return f"is about another subject than the {noun}; only a claim can be cited across subjects"
        if source.workspace_id != claim.workspace_id:
            return f"belongs to another workspace than the {noun}"
        if source.approved_as:
            return "records the approval of one claim, and cannot be cited"
        if source.source_type == RECALLED:
            return "was recalled from a context, and so is not evidence"
    if source.visibility != "organization" and audience_of(source) not in audiences_containing(claim):
        return (
            f'has "{source.visibility}" visibility, so not everyone who can read the {noun} can read it; '
            f"evidence must be at least as visible as its {noun}"
        )
    return None


def require_may_bear(sources: Sequence[Evidence], claim: Belief, path: str) -> None:
    for n, source in enumerate(sources):
        if problem := obstacle(source, claim):
            raise Invalid.field(f"{path}[{n}].{source.noun}_id", problem)


def _is_intact_observation(source: Evidence | None) -> bool:
    return isinstance(source, Observation) and not source.purged
