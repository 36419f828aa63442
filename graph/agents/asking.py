"""`why`, `impact` and `disputes`."""

from collections import deque
from typing import Annotated

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.agents import showing
from claimgraph.graph.agents.answers import Answer
from claimgraph.graph.agents.connection import Connection, named
from claimgraph.graph.agents.quoting import plain_id, quoted
from claimgraph.graph.agents.targets import Target
from claimgraph.graph.evidence import rivals
from claimgraph.graph.evidence.briefing import SUPPOSED_RETRACTION
from claimgraph.graph.evidence.citations import ECHOES, RELATIONS, Citation, citations_in
from claimgraph.graph.evidence.disputes import DisputeQuery, list_disputes, rivals_by_topic
from claimgraph.graph.evidence.origins import origins_of
from claimgraph.graph.evidence.propagation import what_if
from claimgraph.graph.evidence.recipients import recipients
from claimgraph.graph.evidence.records import Belief, Claim, Evidence, Observation
from claimgraph.graph.inputs import Identifier, Input, Whole
from claimgraph.graph.store.protocol import Walk
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.wording import counted

LARGEST_WALK = 20_000
MOST_SOURCES, MOST_FOR_EACH, MOST_GROUNDS = 30, 12, 3
LONGEST_EVIDENCE = 8000

_OPPOSITION = {
    "contradicting_evidence": "contradicted by",
    "disputed_support": "rests on",
    "rival_claim": "rival",
}


class Why(Input):
    id: Identifier = Field(description="A claim's id. An observation's id gives more of its text.")


class Disputes(Input):
    subject: Identifier | None = Field(None, description="Only about this subject. Usually omitted.")
    limit: Annotated[int, Field(ge=1, le=50), Whole] = Field(10, description="The most disputes to show.")
    cursor: Annotated[str, Field(max_length=220)] | None = Field(None, description="From the page before.")


def why(errand: Errand, connection: Connection, asked: Why) -> str:
    errand.caller.require_scope("evidence:read")
    return showing.ask(errand, connection, f"why {asked.id}", _why, asked)


def impact(errand: Errand, connection: Connection, asked: Target) -> str:
    errand.caller.require_scope("evidence:read")
    return showing.ask(errand, connection, asked.task("impact"), _impact, asked)


def disputes(errand: Errand, connection: Connection, asked: Disputes) -> str:
    errand.caller.require_scope("claims:read")
    subject = connection.subject(errand.caller, asked.subject)
    query = DisputeQuery(subject_id=subject, limit=asked.limit, cursor=asked.cursor)
    return showing.ask(errand, connection, "disputes", _disputes, query)


def _why(graph: Reader, caller: Caller, asked: Why) -> Answer:
    belief, answer = named(graph, caller, Evidence, asked.id, "id"), Answer(graph.head.sequence, caller)
    if not isinstance(belief, Belief):
        return _observation(graph, caller, belief, answer)
    found = graph.walk(Walk([belief.id], RELATIONS, "upstream", None, LARGEST_WALK, caller.sight))
    citations = citations_in(found)
    answer.belief(belief, "Claim:", longest=None)
    at_least = "at least " if len(found.nodes) >= LARGEST_WALK else ""
    answer.say(f"It has {at_least}{counted(len(origins_of(belief.id, citations)), 'independent origin')}.")
    if isinstance(belief, Claim):
        contenders = rivals_by_topic(graph, caller, [belief]).get(belief.topic, [])
        answer.listing("Rivals:", [each for each in contenders if rivals.is_rival(belief, each)])
    if belief.superseded_by and (new := graph.get(Belief, belief.superseded_by)) and caller.sees(new):
        answer.belief(new, "Replaced by:")

    waiting, met, room = deque([belief]), {belief.id}, MOST_SOURCES
    while waiting and room:
        each = waiting.popleft()
        answer.say("Evidence:" if each is belief else f"Evidence for {plain_id(each.id)}:")
        shown = _most_telling(citations[each.id], min(room, MOST_FOR_EACH))
        for citation in shown:
            answer.source(source := citation.source, each, f"- {_relation(citation)}")
            if isinstance(source, Belief) and source.id not in met:
                met.add(source.id)
                waiting.append(source)
        answer.more(len(citations[each.id]) - len(shown))
        room -= len(shown)
    if waiting:
        answer.say(f"The chain goes on. Call why on: {', '.join(plain_id(each.id) for each in waiting)}.")
    return answer


def _most_telling(citations: list[Citation], most: int) -> list[Citation]:
    """Live ones first, and the relations in turn, so that no crowd of supports hides a contradiction."""
    places: dict[tuple[bool, str], int] = {}
    ranked = []
    for n, citation in enumerate(citations):
        idle = not citation.source.live or citation.dismissed or citation.edge.type == ECHOES
        places[idle, citation.relation] = place = places.get((idle, citation.relation), 0) + 1
        ranked.append((idle, place, n))
    chosen = [citations[n] for _, _, n in sorted(ranked)[:most]]
    return sorted(chosen, key=lambda citation: citation.relation, reverse=True)


def _relation(citation: Citation) -> str:
    if citation.edge.type == ECHOES:
        return "only echoes"
    return f"{citation.relation} (dismissed)" if citation.dismissed else citation.relation


def _observation(graph: Reader, caller: Caller, observation: Evidence, answer: Answer) -> Answer:
    reached = graph.walk(Walk([observation.id], RELATIONS, "downstream", 1, None, caller.sight))
    if citing := [each for each in reached.nodes.values() if isinstance(each, Belief)]:
        answer.source(observation, citing[0], "Observation:", LONGEST_EVIDENCE)
        answer.listing("Cited for or against:", citing)
    else:
        answer.say("No claim that you can see cites this observation, so nothing is believed because of it.")
    return answer


def _impact(graph: Reader, caller: Caller, asked: Target) -> Answer:
    records, answer = asked.records(graph, caller), Answer(graph.head.sequence, caller)
    supposed: dict[str, Evidence] = {
        each.id: each.but(retractions=SUPPOSED_RETRACTION)
        if isinstance(each, Observation)
        else each.but(status="revoked", dispute_reasons=None)
        for each in records
        if each.live
    }
    if isinstance(records[0], Belief):
        answer.belief(records[0], "Suppose that this were wrong:")
    else:
        answer.say(f"Suppose that {counted(len(records), 'observation')} were retracted.")
    if not supposed:
        answer.say("That has already happened, so nothing more would change.")

    fates: dict[str, list[Belief]] = {}
    for before, after in sorted(what_if(graph, supposed), key=lambda each: (each.after.live, each.after.id)):
        moves = (before.status, before.trust) != (after.status, after.trust)
        if moves and caller.sees(after) and after.id not in supposed:
            fate = f"become {after.status}, {after.trust}" if after.live else "fall"
            fates.setdefault(fate, []).append(before)
    moved = {each.id for beliefs in fates.values() for each in beliefs}
    citing = graph.walk(Walk([each.id for each in records], RELATIONS, "downstream", 1, None, caller.sight))
    fates["stay as now"] = [
        each
        for each in citing.nodes.values()
        if isinstance(each, Belief) and citing.depths[each.id] and each.id not in moved
    ]
    for fate, beliefs in fates.items():
        answer.listing(f"{counted(len(beliefs), 'claim')} would {fate}:", beliefs)
    if not any(fates.values()):
        answer.say("No other claim that you can see depends on it.")
    falling = {each.id for each in fates.get("fall", ())} | supposed.keys()
    if told := recipients(graph, caller, falling, falling):
        answer.say(f"What would fall was shown to {len(told):,} of your runs.")
    return answer


def _disputes(graph: Reader, caller: Caller, query: DisputeQuery) -> Answer:
    listed, answer = list_disputes(graph, caller, query), Answer(graph.head.sequence, caller)
    behind = {node.id for each in listed.disputes for g in each.grounds for node in g.records[:MOST_GROUNDS]}
    records = graph.get_many(Evidence, behind.union(each.claim_id for each in listed.disputes))
    answer.say(
        f"{counted(listed.total, 'disputed claim')}{', the weightiest first:' if listed.total else '.'}"
    )
    for dispute in listed.disputes:
        if not isinstance(belief := records[dispute.claim_id], Belief):
            continue
        answer.belief(belief)
        if dispute.dependants:
            answer.say(f"  Resting on it: {counted(dispute.dependants, 'claim')}.")
        for ground in dispute.grounds:
            lead = f"  {_OPPOSITION[ground.reason]}"
            for record in (records[node.id] for node in ground.records[:MOST_GROUNDS]):
                if ground.reason == "rival_claim" and isinstance(record, Belief):
                    answer.belief(record, lead)
                else:
                    answer.source(record, belief, lead)
            if len(ground.records) > MOST_GROUNDS:
                answer.say("  and more, which why shows.")
    if listed.cursor:
        answer.say(f"For the next page, give the cursor {quoted(listed.cursor)}.")
    return answer
