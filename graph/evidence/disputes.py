"""Open disputes, each with its reasons and the records behind them."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import islice
from typing import cast

from pydantic import Field
from pyroaring import BitMap

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.paging import PageSize
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence import rivals
from claimgraph.graph.evidence.citations import SUPPORTS, Citation, citations_in, with_sources
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.evidence.records import LIVE, Belief, Claim, DisputeReason, Evidence, belief_types
from claimgraph.graph.evidence.standing import live_contradictions, live_supports, load_bearing
from claimgraph.graph.evidence.views import ClaimView
from claimgraph.graph.inputs import Identifier, Query
from claimgraph.graph.store.protocol import Edge, Walk
from claimgraph.graph.store.reader import Reader

MOST_RECORDS_SHOWN = 50


class DisputeQuery(Query):
    subject_id: Identifier | None = None
    project_id: Identifier | None = None
    reason: DisputeReason | None = None
    limit: PageSize = 100
    cursor: str | None = Field(None, max_length=220)


@dataclass(slots=True)
class Ground:
    reason: DisputeReason
    records: list[NodeView]
    """The contradictions, the disputed supports, or the rivals."""
    truncated: bool


@dataclass(slots=True)
class Dispute:
    claim_id: str
    claim: ClaimView
    reason: DisputeReason
    """The first of `grounds`."""
    grounds: list[Ground]
    dependants: int
    """How many live claims rest on this one, at any distance."""


@dataclass(slots=True)
class DisputeList:
    disputes: list[Dispute]
    total: int
    cursor: str | None
    view: View


def list_disputes(graph: Reader, caller: Caller, query: DisputeQuery) -> DisputeList:
    """A work queue: the dispute that most rests on comes first."""
    where = caller.sight.where(subject_id=query.subject_id, project_id=query.project_id, status="disputed")
    disputed = [
        claim_id
        for model in belief_types()
        for claim_id, reasons in graph.skim(
            model, ["dispute_reasons"], where, by=("unusual_status", "disputed")
        )
        if query.reason is None or query.reason in reasons
    ]
    cited = {edge.source for edge in graph.links(disputed, (SUPPORTS,), "downstream")}
    resting = graph.walk(Walk(cited, (SUPPORTS,), "downstream", where=caller.sight.where(status=LIVE)))
    weights = count_dependants(resting.edges)
    queue = sorted((-weights.get(claim_id, 0), claim_id) for claim_id in disputed)
    if query.cursor:
        if not (parsed := re.fullmatch(r"([0-9]{1,12})\.(.+)", query.cursor, re.DOTALL)):
            raise Invalid.field("cursor", "is not one that this list gave")
        queue = [place for place in queue if place > (-int(parsed[1]), parsed[2])]

    first = [claim_id for _, claim_id in queue[: query.limit]]
    found = with_sources(graph, first, caller.sight)
    shown, citations = [cast("Belief", found.nodes[claim_id]) for claim_id in first], citations_in(found)
    contenders = rivals_by_topic(graph, caller, shown)
    disputes = []
    for claim in shown:
        grounds = grounds_of(claim, citations[claim.id], contenders)
        weight = weights.get(claim.id, 0)
        disputes.append(Dispute(claim.id, ClaimView.of(claim), grounds[0].reason, grounds, weight))
    cursor = f"{disputes[-1].dependants}.{disputes[-1].claim_id}" if len(queue) > query.limit else None
    return DisputeList(disputes, len(disputed), cursor, caller.view)


def rivals_by_topic(
    graph: Reader, caller: Caller, claims: Collection[Belief], known_at: int | None = None
) -> dict[str | None, list[Claim]]:
    topics = {
        claim.topic
        for claim in claims
        if isinstance(claim, Claim) and claim.topic and "rival_claim" in (claim.dispute_reasons or ())
    }
    contenders = defaultdict(list)
    for contender in rivals.live_claims_on(graph, topics, caller.sight, known_at):
        contenders[contender.topic].append(contender)
    return contenders


def grounds_of(
    belief: Belief, citations: Sequence[Citation], contenders: Mapping[str | None, list[Claim]]
) -> list[Ground]:
    grounds = []
    for reason in belief.dispute_reasons or ():
        behind: Sequence[Evidence] = ()
        if reason == "contradicting_evidence":
            behind = live_contradictions(citations)
        elif reason == "disputed_support":
            behind = load_bearing(belief.trust, live_supports(citations))
        elif isinstance(belief, Claim):
            opposed = (other for other in contenders.get(belief.topic, ()) if rivals.is_rival(belief, other))
            behind = list(islice(opposed, MOST_RECORDS_SHOWN + 1))
        records = [NodeView.of(record) for record in behind[:MOST_RECORDS_SHOWN]]
        grounds.append(Ground(reason, records, len(behind) > MOST_RECORDS_SHOWN))
    return grounds


def count_dependants(supports: Collection[Edge]) -> dict[str, int]:
    """How many nodes each one reaches. Sets are kept compressed, and only until their last use."""
    onward: defaultdict[str, list[str]] = defaultdict(list)
    uses: defaultdict[str, int] = defaultdict(int)
    for edge in supports:
        onward[edge.source].append(edge.target)
        uses[edge.target] += 1
    number = {node: place for place, node in enumerate(uses)}
    reached: dict[str, BitMap] = {}
    counts = {}
    for node in TopologicalSorter(onward).static_order():
        below = BitMap()
        for dependant in onward.get(node, ()):
            below |= reached[dependant]
            below.add(number[dependant])
            uses[dependant] -= 1
            if not uses[dependant]:
                del reached[dependant]
        counts[node] = len(below)
        if node in number:
            reached[node] = below
    return counts
