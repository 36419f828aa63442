"""Making claims from evidence. It is deterministic: no model takes part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple, cast

from pydantic import Field, PlainValidator

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import (
    VISIBILITY_RANK,
    Trust,
    Visibility,
    highest,
    lower,
    narrowest,
    outranks,
)
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence import sources
from claimgraph.graph.evidence.citations import Citation, citing
from claimgraph.graph.evidence.observations import require_assertable
from claimgraph.graph.evidence.propagation import propagate_each
from claimgraph.graph.evidence.records import Claim, ClaimKind, Evidence, Scalar, Status, fingerprint
from claimgraph.graph.evidence.sources import CitedSources
from claimgraph.graph.evidence.standing import standing
from claimgraph.graph.inputs import (
    Identifier,
    Input,
    Instant,
    Metadata,
    Prose,
    json_text,
    require_storable,
    text,
)
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.placing import open_space
from claimgraph.graph.store.protocol import Edge

LONGEST_VALUE = 1000
DEFAULT_CONFIDENCE = 0.8


def _scalar(value: object) -> Scalar:
    if isinstance(value, int | float) and abs(value) < 2**63:
        return value
    if isinstance(value, str) and value.strip() and len(value) <= LONGEST_VALUE:
        require_storable(value)
        return value
    raise ValueError(f"must be true, false, a 64-bit number, or text of up to {LONGEST_VALUE:,} characters")


Value = Annotated[
    Scalar,
    PlainValidator(_scalar, json_schema_input_type=bool | int | float | Annotated[str, text(LONGEST_VALUE)]),
]
Confidence = Annotated[float, Field(gt=0, le=1)]


class NewClaim(Input):
    kind: ClaimKind
    statement: Prose
    sources: CitedSources
    confidence: Confidence = DEFAULT_CONFIDENCE
    trust: Trust | None = Field(None, description="At most, and by default, that of the best support.")
    visibility: Visibility | None = Field(
        None, description="At most, and by default, the narrowest source's."
    )
    valid_from: Instant | None = None
    valid_to: Instant | None = None
    observer_id: Identifier | None = None
    attribute: Identifier | None = None
    value: Value | None = Field(
        None, description="Claims that give one attribute different values are rivals."
    )
    metadata: Metadata | None = None


class Consolidation(Input):
    subject_id: Identifier
    project_id: Identifier | None = None
    workspace_id: Identifier | None = None
    claims: Annotated[list[NewClaim], Field(min_length=1, max_length=50)]


@dataclass(slots=True)
class MadeClaim:
    claim_id: str
    kind: ClaimKind
    status: Status
    trust: Trust
    visibility: Visibility
    confidence: float
    version: int
    valid_from: str
    valid_to: str | None
    evidence_ids: list[str]


@dataclass(slots=True)
class Consolidated:
    subject_id: str
    project_id: str | None
    workspace_id: str | None
    claims: list[MadeClaim]
    model_used: bool = False


class Draft(NamedTuple):
    claim: Claim
    edges: list[Edge]


def consolidate(tx: Transaction, caller: Caller, request: Consolidation) -> Consolidated:
    """All of the claims are stored, or none."""
    for n, new in enumerate(request.claims):
        sources.require_well_formed(new.sources, f"claims[{n}].sources")
        if all(source.relation != "supports" for source in new.sources):
            raise Invalid("A claim needs at least one supporting source.", field=f"claims[{n}].sources")
    caller.require_place(request.subject_id, request.project_id, request.workspace_id)
    if request.project_id:
        open_space(tx, caller, request.project_id)
    found = sources.look_up(tx, [source for new in request.claims for source in new.sources])
    drafts = [_draft(tx, caller, request, n, found) for n in range(len(request.claims))]

    claims = materialize(tx, drafts)
    replays = sum(claim.id != draft.claim.id for claim, draft in zip(claims, drafts, strict=True))
    tx.notes |= {"replayed": replays == len(claims), "canonical_replays": replays, "model": "disabled"}
    made = [_made(claim, new) for claim, new in zip(claims, request.claims, strict=True)]
    return Consolidated(request.subject_id, request.project_id, request.workspace_id, made)


def materialize(tx: Transaction, drafts: Sequence[Draft]) -> list[Claim]:
    """Store each claim, or give the stored one that has its fingerprint, in whatever status it is now."""
    prints = {str(draft.claim.fingerprint) for draft in drafts}
    claims = {claim.fingerprint: claim for claim in tx.find(Claim, "fingerprint", prints)}
    contenders = {}
    for claim, edges in drafts:
        if claim.fingerprint not in claims:
            claims[claim.fingerprint] = claim
            payload = {"status": claim.status, "trust": claim.trust}
            event = tx.add("claim.materialized", claim, payload, link=edges)
            if claim.topic:
                contenders[claim.id] = event
    if contenders:
        changes = propagate_each(tx, contenders)
        claims |= {claim.fingerprint: claim for _, claim in changes if isinstance(claim, Claim)}
    return [claims[draft.claim.fingerprint] for draft in drafts]


def default_ceiling(caller: Caller) -> Trust:
    """How far later evidence can lift a claim whose author named no trust."""
    return lower(caller.key.max_trust, "verified")


def _draft(
    tx: Transaction, caller: Caller, request: Consolidation, n: int, found: Mapping[str, Evidence]
) -> Draft:
    new, path = request.claims[n], f"claims[{n}]"
    cited = sources.citable(caller, found, new.sources, f"{path}.sources")
    claim_id = Claim.new_id()
    edges = [citing(source.id, source.relation, claim_id) for source in new.sources]
    citations = list(map(Citation, cited, edges))
    trust = _trust(caller, new, citations, path)
    visibility = _visibility(new, cited, path)
    if visibility == "team" and request.workspace_id is None:
        raise Invalid.field("workspace_id", 'is required when visibility is "team"')
    if new.valid_to and new.valid_to <= (new.valid_from or tx.now):
        raise Invalid.field(f"{path}.valid_to", 'must be later than "valid_from", which defaults to now')

    ceiling = new.trust or default_ceiling(caller)
    born = standing(ceiling, citations)
    metadata = None if new.metadata is None else json_text(new.metadata)
    # A cited claim's trust can change, and a repeat must still find this claim.
    lasting_trust = new.trust if any(isinstance(source, Claim) for source in cited) else trust
    identity = fingerprint(
        *(caller.principal_id, request.subject_id, request.project_id, request.workspace_id),
        *(new.kind, new.statement, new.attribute, new.value, metadata, new.observer_id),
        *(new.confidence, lasting_trust, visibility, new.valid_from, new.valid_to),
        sorted([edge[:2] for edge in edges]),
    )
    claim = Claim(
        id=claim_id,
        actor_id=caller.principal_id,
        subject_id=request.subject_id,
        project_id=request.project_id,
        workspace_id=request.workspace_id,
        visibility=visibility,
        status=cast("Status", born.status),
        trust=born.trust,
        dispute_reasons=born.dispute_reasons,
        stale=born.stale,
        ceiling=ceiling,
        kind=new.kind,
        statement=new.statement,
        attribute=new.attribute,
        value=new.value,
        confidence=new.confidence,
        observer_id=new.observer_id,
        metadata=metadata,
        valid_from=new.valid_from or tx.now,
        valid_to=new.valid_to,
        created_at=tx.now,
        fingerprint=identity,
    )
    sources.require_may_bear(cited, claim, f"{path}.sources")
    return Draft(claim, edges)


def _trust(caller: Caller, new: NewClaim, citations: Sequence[Citation], path: str) -> Trust:
    best = highest([citation.source.confers for citation in citations if citation.relation == "supports"])
    if new.trust and outranks(new.trust, best):
        raise Invalid(
            "Claim trust may not exceed the trust of its supporting evidence.", field=f"{path}.trust"
        )
    require_assertable(caller, new.trust or best, f"{path}.trust")
    return new.trust or best


def _visibility(new: NewClaim, cited: Sequence[Evidence], path: str) -> Visibility:
    widest = narrowest([source.visibility for source in cited])
    if new.visibility and VISIBILITY_RANK[new.visibility] > VISIBILITY_RANK[widest]:
        raise Invalid.field(f"{path}.visibility", f'may not be wider than its narrowest source, "{widest}"')
    return new.visibility or widest


def _made(claim: Claim, new: NewClaim) -> MadeClaim:
    return MadeClaim(
        claim.id,
        claim.kind,
        claim.status,
        claim.trust,
        claim.visibility,
        claim.confidence,
        claim.version,
        claim.valid_from,
        claim.valid_to,
        [source.id for source in new.sources],
    )
