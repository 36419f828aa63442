"""Why do we believe this?"""

from dataclasses import dataclass

from pydantic import Field

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.errors import OutOfReach
from claimgraph.graph.evidence import reasons
from claimgraph.graph.evidence.citations import ECHOES, RELATIONS, citations_in
from claimgraph.graph.evidence.claims import AsOf
from claimgraph.graph.evidence.disputes import Ground, grounds_of, rivals_by_topic
from claimgraph.graph.evidence.lineage import WalkBound
from claimgraph.graph.evidence.nodes import EdgeView, NodeView
from claimgraph.graph.evidence.origins import Origin, indispensable, origins_of
from claimgraph.graph.evidence.reasons import Reason
from claimgraph.graph.evidence.records import Belief, Claim
from claimgraph.graph.evidence.views import INSTRUCTIONS, ClaimView, SourceView
from claimgraph.graph.store.protocol import Walk
from claimgraph.graph.store.reader import Reader


class ExplainQuery(AsOf):
    limit: WalkBound = Field(20_000, description="The most records to consider.")


@dataclass(slots=True)
class OriginView:
    type: str
    ref: str | None
    observation_ids: list[str]


@dataclass(slots=True)
class Indispensable:
    """Were any one of these to fall, the claim would be unsupported."""

    sources: list[SourceView]
    records: list[NodeView]


@dataclass(slots=True)
class Explanation:
    claim: ClaimView
    status: Reason
    trust: Reason
    visibility: Reason
    disputes: list[Ground]
    independent_origins: int
    origins: list[OriginView]
    echoes: list[NodeView]
    """Supports that only repeat what a run was told of this claim. They count for nothing."""
    cannot_stand_without: Indispensable | None
    """Null if the walk was cut, since part of a graph cannot show this."""
    not_valid_at: list[str] | None
    """With `at`: the claims here, this one included, that were not true at that time."""
    nodes: list[NodeView]
    edges: list[EdgeView]
    truncated: bool
    view: View
    instructions: str = INSTRUCTIONS


def explain(
    graph: Reader, caller: Caller, claim_id: str, query: ExplainQuery, model: type[Belief] = Claim
) -> Explanation:
    known_at = graph.sequence_at(query.known_at)
    found = graph.walk(Walk([claim_id], RELATIONS, "upstream", None, query.limit + 1, caller.sight, known_at))
    if not isinstance(claim := found.nodes.get(claim_id), model):
        raise OutOfReach
    if truncated := len(found.nodes) > query.limit:
        extra, _ = found.nodes.popitem()
        found = found._replace(
            edges=[edge for edge in found.edges if extra not in (edge.source, edge.target)]
        )

    citations = citations_in(found)
    grounds = grounds_of(claim, citations[claim_id], rivals_by_topic(graph, caller, [claim], known_at))
    origins = origins_of(claim_id, citations)
    needed = indispensable(claim_id, citations)
    essentials = Indispensable(
        [SourceView(*each) for each in needed if isinstance(each, Origin)],
        [NodeView.of(found.nodes[each]) for each in needed if isinstance(each, str)],
    )
    claims = [node for node in found.nodes.values() if isinstance(node, Belief)]
    return Explanation(
        ClaimView.of(claim),
        reasons.why_status(claim, citations, grounds),
        reasons.why_trust(claim, citations),
        reasons.why_visibility(claim, citations),
        grounds,
        len(origins),
        [OriginView(*origin, observation_ids) for origin, observation_ids in origins.items()],
        [NodeView.of(source) for source, edge in citations[claim_id] if edge.type == ECHOES],
        None if truncated else essentials,
        [each.id for each in claims if not each.valid_at(query.at)] if query.at else None,
        [NodeView.of(node) for node in found.nodes.values()],
        [EdgeView.of(edge) for edge in sorted(found.edges)],
        truncated,
        caller.view,
    )
