"""`recall`: a compiled context with no cap on any kind, budgeted by the lines that are really given."""

from typing import Annotated

from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.agents import showing
from claimgraph.graph.agents.answers import Answer
from claimgraph.graph.agents.connection import Connection, space_for
from claimgraph.graph.agents.newest import newest_valid
from claimgraph.graph.agents.quoting import quoted
from claimgraph.graph.context import compiler
from claimgraph.graph.context.background import BYTES_PER_TOKEN
from claimgraph.graph.context.compiler import Choice, ContextRequest
from claimgraph.graph.context.gates import Gate
from claimgraph.graph.context.packing import RESERVED_TOKENS
from claimgraph.graph.context.ranking import Candidate
from claimgraph.graph.context.records import Omission
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.records import LIVE, Belief, Claim
from claimgraph.graph.inputs import Identifier, Input, Instant, Prose, Whole, parse
from claimgraph.graph.spaces.context import setting_for
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import EVERY
from claimgraph.graph.wording import counted

MOST_CANDIDATES = 200
TOKENS_BESIDE_A_STATEMENT = 45

_LEFT_OUT: dict[Omission, str] = {
    "budget": "{} for lack of room (raise max_tokens, or narrow the query)",
    "duplicate": "{} that repeat a claim above",
    "policy": "{} by a Space's policy",
}


class Recollection(Input):
    query: Prose | None = Field(
        None,
        description="The task, or words that the claims would contain. Omit it to list the newest claims.",
    )
    subject: Identifier | None = Field(None, description="Only about this subject. Usually omitted.")
    space_id: Identifier | None = Field(None, description="Search this Space instead. Usually omitted.")
    at: Instant | None = Field(
        None,
        description="For the live claims that are valid on another date, such as 2026-03-04. "
        "A superseded claim is never given.",
    )
    max_tokens: Annotated[int, Field(ge=300, le=32_000), Whole] = Field(
        1500, description="Roughly the longest answer that you want."
    )


def recall(errand: Errand, connection: Connection, asked: Recollection) -> str:
    errand.caller.require_scope("context:compile")
    if asked.query is None:
        answer = errand.read(_newest, connection, asked)
        return errand.write(showing.record, connection, "recall", answer)
    choice, answer = errand.read(_matching, connection, asked)
    errand.write(compiler.record, choice)
    return answer.text


def _request(graph: Reader, caller: Caller, connection: Connection, asked: Recollection) -> ContextRequest:
    subject, space = connection.subject(caller, asked.subject), space_for(graph, caller, asked.space_id)
    place = {"subject_id": subject, "project_id": space.id if space else None}
    if space and not (asked.subject or "subject_id" in caller.confinement):
        place = {"space_id": space.id}
    most = {
        "max_tokens": asked.max_tokens,
        "max_candidates": MOST_CANDIDATES,
        "max_per_kind": MOST_CANDIDATES,
    }
    return parse(
        ContextRequest, {"task": asked.query, "at": asked.at, "run_id": connection.run_id, **place, **most}
    )


def _matching(
    graph: Reader, caller: Caller, connection: Connection, asked: Recollection
) -> tuple[Choice, Answer]:
    request = _request(graph, caller, connection, asked)
    setting = setting_for(graph, caller, request) if request.space_id else None
    manifest, pack, notes = compiler.choose(graph, caller, connection.index, request, setting, _cost)
    answer = Answer(graph.head.sequence, caller)
    for passage in pack.background:
        answer.say(f"Background [{passage.type}, by {quoted(passage.author_id)}] {quoted(passage.text)}")
    beliefs = graph.get_many(Belief, [given.id for given in manifest.items])
    if beliefs:
        answer.say(f"{counted(len(beliefs), 'claim')}:")
    elif not manifest.omitted:
        answer.say(
            f"No live claim that is valid {_when(asked)} matches. "
            "Try other words, or omit query to list the newest."
        )
    for given in manifest.items:
        answer.belief(beliefs[given.id], longest=None)

    left_out = [_LEFT_OUT[reason].format(len(ids)) for reason, ids in manifest.omitted.items()]
    if notes["candidates"] == MOST_CANDIDATES:
        left_out.append(f"any that match less well than the best {MOST_CANDIDATES}")
    if beliefs or left_out:
        answer.say(f"Left out: {'; '.join(left_out)}." if left_out else "No other live claim matches.")
    _suggest_why(answer)
    return Choice(manifest.but(used_tokens=_tokens(answer.text)), pack, notes), answer


def _newest(graph: Reader, caller: Caller, connection: Connection, asked: Recollection) -> Answer:
    caller.require_scope("claims:read")
    subject, space = connection.subject(caller, asked.subject), space_for(graph, caller, asked.space_id)
    where = caller.sight.where(status=LIVE, project_id=[space.id if space else None], subject_id=subject)
    index, value = ("subject_id", subject) if subject else ("project_id", space.id) if space else (EVERY, "")
    now, gate = asked.at or max(graph.head.at, clock.now()), Gate.of(space)
    if gate.evidence:
        raise Invalid.field("query", "is required in a Space that has a policy on evidence")
    newest = newest_valid(graph, where, (index, value), now)
    room, taken = asked.max_tokens - RESERVED_TOKENS, []
    considered = newest.ids[: max(MOST_CANDIDATES, room // TOKENS_BESIDE_A_STATEMENT)]
    claims = graph.get_many(Claim, considered)
    for claim in (claims[each] for each in considered):
        if (cost := _line_cost(claim.statement)) <= room:
            room -= cost
            taken.append(claim)
    answer = Answer(graph.head.sequence, caller)
    answer.say(
        f"{counted(len(taken), 'claim')}, newest first:"
        if newest.ids
        else f"No live claim here is valid {_when(asked)}."
    )
    for claim in taken:
        answer.belief(claim, longest=None)
    at_least = "" if newest.all_counted else "at least "
    if left_out := len(newest.ids) - len(taken):
        answer.say(f"Left out: {at_least}{left_out:,} for lack of room (raise max_tokens, or give a query).")
    if newest.valid_at_other_times:
        answer.say(f'Valid only on other dates: {at_least}{newest.valid_at_other_times:,} (give "at").')
    _suggest_why(answer)
    return answer


def _when(asked: Recollection) -> str:
    return "then" if asked.at else "now"


def _suggest_why(answer: Answer) -> None:
    if any(belief.disputed for belief in answer.beliefs.values()):
        answer.say("Call why before you rely on a DISPUTED claim.")


def _cost(candidate: Candidate) -> int:
    return _line_cost(candidate.facts.statement)


def _line_cost(statement: str) -> int:
    return TOKENS_BESIDE_A_STATEMENT + _tokens(quoted(statement))


def _tokens(text: str) -> int:
    return -(-len(text.encode()) // BYTES_PER_TOKEN)
