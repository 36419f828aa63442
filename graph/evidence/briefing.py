"""What falls if this source is wrong? A briefing changes nothing."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Literal, cast, get_args

from pydantic import Field

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.levels import outranks
from claimgraph.graph.access.paging import slice_of
from claimgraph.graph.evidence.changes import StandingView
from claimgraph.graph.evidence.citations import RELATIONS, SUPPORTS, Relation, citations_in
from claimgraph.graph.evidence.lineage import WalkBound
from claimgraph.graph.evidence.origins import OriginSets
from claimgraph.graph.evidence.propagation import what_if
from claimgraph.graph.evidence.recipients import Recipient, recipients
from claimgraph.graph.evidence.records import Belief, Observation, Retracted
from claimgraph.graph.evidence.spellings import Spelling, near_spellings
from claimgraph.graph.evidence.views import SourceView
from claimgraph.graph.inputs import Identifier, Name, Query
from claimgraph.graph.store.protocol import Walk
from claimgraph.graph.store.reader import Reader

Fate = Literal["falls", "weakens", "no_longer_disputed", "stands", "already_fallen"]

MOST_ORIGINS_NAMED = 10
SUPPOSED_RETRACTION = [Retracted(retraction_id="", actor_id="", reason="", retracted_at="")]


class BriefingQuery(Query):
    source_ref: Identifier
    source_type: Name | None = None
    subject_id: Identifier | None = None
    limit: WalkBound = 1000
    cursor: Annotated[str, Field(max_length=9)] | None = None


@dataclass(slots=True)
class Affected:
    id: str
    claim: str
    fate: Fate
    relations: list[Relation]
    """How it cites the source. Empty if it is affected only through other claims."""
    before: StandingView
    after: StandingView
    origins_before: int
    origins_after: int
    remaining_origins: list[SourceView]
    """Up to ten of them."""


@dataclass(slots=True)
class Briefing:
    source_ref: str
    observations: int
    already_retracted: int
    counts: dict[Fate, int]
    claims: list[Affected]
    """Those that fall come first."""
    cursor: str | None
    told: list[Recipient]
    near_spellings: list[Spelling]
    view: View


def brief(graph: Reader, caller: Caller, query: BriefingQuery) -> Briefing:
    """Each claim that cites a source, and each other whose standing would move were it retracted."""
    where = caller.sight.where(source_type=query.source_type, subject_id=query.subject_id)
    observations = graph.find(Observation, "source_ref", [query.source_ref], where)
    supposed = {each.id: each.but(retractions=SUPPOSED_RETRACTION) for each in observations if each.live}
    moved = {
        after.id: after
        for before, after in what_if(graph, supposed)
        if (before.status, before.trust) != (after.status, after.trust) and caller.sees(after)
    }

    relations: dict[str, set[Relation]] = {}
    for edge in graph.links([each.id for each in observations], RELATIONS, "downstream"):
        relations.setdefault(edge.target, set()).add(RELATIONS[edge.type])
    support = graph.walk(Walk({*relations, *moved}, (SUPPORTS,), "upstream", where=caller.sight))
    now = OriginSets(citations_in(support))
    then = OriginSets(citations_in(support._replace(nodes=support.nodes | supposed | moved)))

    affected = []
    for belief_id in sorted(support.nodes.keys() & {*relations, *moved}):
        before = cast("Belief", support.nodes[belief_id])
        after, origins = moved.get(belief_id, before), (now.count(belief_id), then.count(belief_id))
        affected.append(
            Affected(
                belief_id,
                before.statement,
                fate(before, after, lost_origins=origins[1] < origins[0]),
                sorted(relations.get(belief_id, ()), reverse=True),
                StandingView(before.status, before.trust),
                StandingView(after.status, after.trust),
                *origins,
                [SourceView(*origin) for origin in then.some(belief_id, MOST_ORIGINS_NAMED)],
            )
        )
    order = {name: place for place, name in enumerate(get_args(Fate))}
    affected.sort(key=lambda each: order[each.fate])
    counts = Counter(each.fate for each in affected)
    falling = {each.id for each in affected if each.fate == "falls"}
    return Briefing(
        query.source_ref,
        len(observations),
        sum(bool(each.retractions) for each in observations),
        {name: counts[name] for name in order},
        *slice_of(affected, query.cursor, query.limit),
        recipients(graph, caller, [each.id for each in affected], falling),
        near_spellings(graph, caller, [query.source_ref]),
        caller.view,
    )


def fate(before: Belief, after: Belief, *, lost_origins: bool) -> Fate:
    if not before.live:
        return "already_fallen"
    if not after.live:
        return "falls"
    if before.disputed and not after.disputed:
        return "no_longer_disputed"
    if lost_origins or outranks(before.trust, after.trust) or (after.disputed and not before.disputed):
        return "weakens"
    return "stands"
