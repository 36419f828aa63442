"""The rules that give a belief its status and trust. They touch no store."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from claimgraph.graph.access.levels import Trust, highest, lower, outranks
from claimgraph.graph.evidence.citations import CONTRADICTS, SUPPORTS, Citation
from claimgraph.graph.evidence.records import BeliefStatus, DisputeReason, Evidence


class Standing(NamedTuple):
    status: BeliefStatus
    trust: Trust
    dispute_reasons: list[DisputeReason] | None = None
    stale: Literal[True] | None = None


def live_supports(citations: Iterable[Citation]) -> list[Evidence]:
    """An approval is not among them: it lifts a claim that has evidence, and keeps none alive."""
    return [s for s, edge in citations if edge.type == SUPPORTS and s.live and not s.approves]


def approval_of(citations: Iterable[Citation], trust: Trust) -> Evidence | None:
    """It counts while the evidence gives at least the trust that the approver saw."""
    approvals = (source for source, _ in citations if source.approves and source.live)
    return next((each for each in approvals if not outranks(each.approves or trust, trust)), None)


def live_contradictions(citations: Iterable[Citation]) -> list[Evidence]:
    """Those that no resolution has dismissed."""
    return [
        citation.source
        for citation in citations
        if citation.edge.type == CONTRADICTS and citation.source.live and not citation.dismissed
    ]


def inherited_trust(ceiling: Trust, supports: Iterable[Evidence]) -> Trust:
    """A belief is as trusted as its best live support, and never more than its ceiling."""
    return lower(ceiling, highest([support.confers for support in supports]))


def load_bearing(trust: Trust, supports: Iterable[Evidence]) -> list[Evidence]:
    """The supports that are good enough to give this trust. A weaker one cannot launder a dispute away."""
    if trust == "policy_approved":
        supports = list(supports)
        trust = inherited_trust(trust, supports)
    return [support for support in supports if not outranks(trust, support.confers)]


def standing(ceiling: Trust, citations: Sequence[Citation], *, has_rival: bool = False) -> Standing:
    supports = live_supports(citations)
    trust = inherited_trust(ceiling, supports)
    if not supports:
        return Standing("unsupported", trust)
    reasons: list[DisputeReason] = []
    if live_contradictions(citations):
        reasons.append("contradicting_evidence")
    if all(support.disputed for support in load_bearing(trust, supports)):
        reasons.append("disputed_support")
    if has_rival:
        reasons.append("rival_claim")
    if ceiling == "policy_approved" and approval_of(citations, trust):
        trust = ceiling
    stale = any(support.stale for support in supports) or None
    return Standing("disputed" if reasons else "active", trust, reasons or None, stale)
