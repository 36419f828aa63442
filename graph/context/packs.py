"""A context as its caller receives it. It is drawn from a manifest, so reading it back gives the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

import orjson

from claimgraph.graph.access.levels import Trust
from claimgraph.graph.context.background import Passage, passages, tokens_in
from claimgraph.graph.context.ranking import plain
from claimgraph.graph.context.records import Given, LeftOut, Manifest, Number, Omission
from claimgraph.graph.evidence.records import Belief, BeliefStatus, ClaimKind, DisputeReason
from claimgraph.graph.evidence.views import INSTRUCTIONS
from claimgraph.graph.store.records import Record

POLICY = "p0-org-subject-visibility-temporal-project-v2"


@dataclass(slots=True)
class Item:
    untrusted: bool
    claim_id: str
    claim: str
    kind: ClaimKind
    confidence: Number
    trust: Trust
    status: BeliefStatus
    observer_id: str | None
    valid_from: str
    valid_to: str | None
    evidence_ids: list[str]
    score: Number
    score_components: dict[str, Number]

    @property
    def tokens(self) -> int:
        return tokens_in(self)


@dataclass(slots=True)
class Conflict:
    claim_id: str
    reason: DisputeReason
    reasons: list[DisputeReason]
    evidence_ids: list[str]


@dataclass(slots=True)
class PackScope:
    subject_id: str
    project_id: str | None
    project_mode: Literal["unscoped", "project", "cross_project"]
    as_of: str
    broad_access_reason: str | None
    space_ids: list[str] | None
    session_id: str | None


@dataclass(slots=True)
class Budget:
    max_tokens: int
    used_tokens: int
    selected_items: int
    omitted_items: int
    """Cut by `top_k`, by a Space's policy, by the cap on each kind, or for lack of room."""
    omitted_by_kind_cap: int
    deduplicated_items: int
    budget_exhausted: bool
    unconsolidated_observations: int


@dataclass(slots=True)
class Pack:
    context_id: str | None
    """Null in a preview."""
    context_token: str | None
    query: str
    run_id: str | None
    scope: PackScope
    policy_snapshot: str
    background: list[Passage]
    background_omitted: list[LeftOut]
    items: list[Item]
    conflicts: list[Conflict]
    stale: list[str]
    """The items that rest on a source that has changed or gone."""
    budget: Budget
    hash: str | None
    """SHA-256 of the background and then the items, as one array of compact JSON."""
    instructions: str = INSTRUCTIONS


def item_of(claim: Belief, given: Given) -> Item:
    return Item(
        True,
        claim.id,
        claim.statement,
        claim.kind,
        plain(claim.confidence),
        claim.trust,
        claim.status,
        claim.observer_id,
        claim.valid_from,
        claim.valid_to,
        given.evidence_ids,
        given.score,
        dict(given.components or ()),
    )


def hash_of(items: Sequence[Passage | Item]) -> str:
    return sha256(orjson.dumps(items)).hexdigest()


def pack_of(manifest: Manifest, records: Mapping[str, Record]) -> Pack:
    """`records` are as they stood when it was compiled. Any that are missing are left out."""
    shown = [(claim, given) for given in manifest.items if isinstance(claim := records.get(given.id), Belief)]
    policy = manifest.policy
    broad = "credential_scope:context:compile:all" if policy.project_mode == "cross_project" else None

    def left_out(*reasons: Omission) -> int:
        return sum(len(manifest.omitted.get(reason, ())) for reason in reasons)

    return Pack(
        manifest.id,
        manifest.id,
        manifest.task,
        manifest.run_id,
        PackScope(
            manifest.subject_id,
            manifest.project_id,
            policy.project_mode,
            policy.as_of,
            broad,
            policy.space_ids,
            manifest.session_id,
        ),
        f"{POLICY}:{policy.project_mode}",
        passages(manifest.background, records),
        manifest.background_omitted,
        [item_of(claim, given) for claim, given in shown],
        [
            Conflict(claim.id, claim.dispute_reasons[0], claim.dispute_reasons, given.evidence_ids)
            for claim, given in shown
            if claim.dispute_reasons
        ],
        [claim.id for claim, _ in shown if claim.stale],
        Budget(
            policy.max_tokens,
            manifest.used_tokens,
            len(manifest.items),
            left_out("top_k", "policy", "kind_cap", "budget"),
            left_out("kind_cap"),
            left_out("duplicate"),
            bool(left_out("budget")),
            manifest.unconsolidated_observations,
        ),
        manifest.hash,
    )
