"""Puts into words why a claim has its status, its trust and its visibility."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from claimgraph.graph.access.levels import outranks
from claimgraph.graph.evidence.citations import SUPPORTS
from claimgraph.graph.evidence.disputes import Ground
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.evidence.origins import Citations
from claimgraph.graph.evidence.records import COMPUTED, ENDED, Belief, Claim, Evidence, Observation
from claimgraph.graph.evidence.standing import approval_of, live_supports, load_bearing

MOST_NAMED = 3
LONGEST_QUOTE = 80

_GROUNDS = {
    "contradicting_evidence": "it is contradicted by {}",
    "disputed_support": "its best support is itself disputed: {}",
    "rival_claim": "another value is claimed for the same time by {}",
}


@dataclass(slots=True)
class Reason:
    text: str
    path: list[str]
    """From the claim, through its sources, to the record that settles the matter."""


def why_status(claim: Belief, citations: Citations, grounds: Sequence[Ground]) -> Reason:
    if claim.status == "proposed":
        return Reason("Proposed: it is not live until someone accepts it.", [claim.id])
    if claim.status not in COMPUTED:
        by = f" by {claim.decided_by} at {claim.decided_at}" if claim.decided_by else ""
        replaced = f", in favour of {claim.superseded_by}" if claim.superseded_by else ""
        because = f": {claim.reason}" if claim.reason else "."
        return Reason(f"{claim.status.capitalize()}{by}{replaced}{because}", [claim.id])
    if claim.status == "unsupported":
        path = _follow(
            claim, lambda belief: _supports(belief, citations) if belief.status == claim.status else ()
        )
        return Reason(f"Unsupported: none of its supports is live.{_fall(path)}", _ids(path))
    if claim.status == "disputed":
        said = "; and ".join(_GROUNDS[ground.reason].format(_listed(ground.records)) for ground in grounds)
        path = _follow(claim, lambda belief: _disputed_supports(belief, citations))
        root = f" The dispute starts at {_name(path[-1])}." if len(path) > 2 else ""
        return Reason(f"Disputed: {said}.{root}", _ids(path))
    supports = [NodeView.of(support) for support in live_supports(citations.get(claim.id, ()))]
    return Reason(f"Active: it is supported by {_listed(supports)}, and nothing disputes it.", [claim.id])


def why_trust(claim: Belief, citations: Citations) -> Reason:
    def best(belief: Belief) -> list[Evidence]:
        if belief.trust == "policy_approved":
            return list(filter(None, [approval_of(citations.get(belief.id, ()), belief.trust)]))
        supports = load_bearing(belief.trust, live_supports(citations.get(belief.id, ())))
        return [] if any(outranks(support.confers, belief.trust) for support in supports) else supports

    path = _follow(claim, best)
    end = path[-1]
    said = f"Trust is {claim.trust}"
    if end is not claim:
        said += f", inherited from {_name(end)}{_through(path)}"
    if isinstance(end, Belief):
        supports = live_supports(citations.get(end.id, ()))
        if strongest := next((each for each in supports if outranks(each.confers, end.trust)), None):
            said += f": its author's ceiling holds it there, though {_name(strongest)} is {strongest.trust}"
        elif not end.live:
            said += ": it has no live support to inherit from"
    return Reason(f"{said}.", _ids(path))


def why_visibility(claim: Belief, citations: Citations) -> Reason:
    said = f"Visibility is {claim.visibility}"
    if claim.visibility == "organization":
        return Reason(f"{said}: none of its sources is narrower.", [claim.id])
    path = _follow(
        claim,
        lambda belief: [
            c.source for c in citations.get(belief.id, ()) if c.source.visibility == claim.visibility
        ],
    )
    if len(path) == 1:
        return Reason(f"{said}: its author chose that, and no source shown here is as narrow.", [claim.id])
    return Reason(f"{said}, inherited from {_name(path[-1])}{_through(path)}.", _ids(path))


def _follow(start: Belief, onward: Callable[[Belief], Iterable[Evidence]]) -> list[Evidence]:
    path: dict[str, Evidence] = {}
    step: Evidence | None = start
    while step is not None:
        path[step.id] = step
        sources = onward(step) if isinstance(step, Belief) else ()
        step = next((source for source in sources if source.id not in path), None)
    return list(path.values())


def _supports(belief: Belief, citations: Citations) -> list[Evidence]:
    return [source for source, edge in citations.get(belief.id, ()) if edge.type == SUPPORTS]


def _disputed_supports(belief: Belief, citations: Citations) -> list[Evidence]:
    inherited = "disputed_support" in (belief.dispute_reasons or ())
    return load_bearing(belief.trust, live_supports(citations.get(belief.id, ()))) if inherited else []


def _fall(path: Sequence[Evidence]) -> str:
    if len(path) == 1:
        return ""
    end = path[-1]
    because = end.reason if isinstance(end, Claim) and end.status in ENDED else None
    if isinstance(end, Observation) and end.retractions:
        because = end.retractions[0].reason
    fate = f"{NodeView.of(end).status}{f': {because}' if because else '.'}"
    return f" It rested on {_name(end)}{_through(path)}, which is {fate}"


def _ids(path: Sequence[Evidence]) -> list[str]:
    return [record.id for record in path]


def _through(path: Sequence[Evidence]) -> str:
    between = path[1:-1]
    return f" through {_listed([NodeView.of(record) for record in between])}" if between else ""


def _listed(nodes: Sequence[NodeView]) -> str:
    more = f" and {len(nodes) - MOST_NAMED:,} more" if len(nodes) > MOST_NAMED else ""
    return ", ".join(map(_name, nodes[:MOST_NAMED])) + more or "records that are not shown here"


def _name(record: Evidence | NodeView) -> str:
    node = record if isinstance(record, NodeView) else NodeView.of(record)
    if node.source:
        return f"“{node.source.ref or node.source.type}” ({node.id})"
    quote = node.text if len(node.text) <= LONGEST_QUOTE else node.text[: LONGEST_QUOTE - 1] + "…"
    return f"the {node.type} “{quote}” ({node.id})"
