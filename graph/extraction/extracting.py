"""One extraction, from start to end: choose a batch, apply the rules, and ask a model about the rest."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, NamedTuple, cast, get_args

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.errors import Conflict, ExtractionFailed, Forbidden
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.extraction import calling, duplicates, prompt, proposing, rules, selecting
from claimgraph.graph.extraction.calling import Result
from claimgraph.graph.extraction.duplicates import Known
from claimgraph.graph.extraction.records import READ_BY, Extraction, ModelCall, NoReply, Proposal
from claimgraph.graph.extraction.rules import Passage
from claimgraph.graph.extraction.selecting import NewExtraction, Selection, Skipped
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.managed.records import Space
from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.routing import availability, resolving
from claimgraph.graph.work.routing.records import Choice, Consumption, Provider

MOST_CALLS = 3
GRACE = timedelta(minutes=1)

_CHANGED = {
    "problem": "evidence_changed",
    "detail": "An observation was retracted, or its sensitivity changed, in the meantime.",
}


@dataclass(slots=True)
class Extracted:
    extraction: Extraction | None
    """Null if nothing was eligible."""
    proposals: list[Proposal]
    skipped: Skipped
    cursor: str | None
    """If more observations are left to consider, this goes on to them."""
    dry_run: bool

    def require_success(self) -> None:
        """A sweep that only follows the cursor would otherwise pass over evidence that nobody read."""
        if (made := self.extraction) and made.status == "failed":
            raise ExtractionFailed(
                f"The extraction failed. {made.detail}",
                extraction_id=made.id,
                problem=made.problem,
                retry_after=made.calls[-1].retry_after if made.calls else None,
                proposal_ids=[each.id for each in self.proposals],
                cursor=self.cursor,
            )


class _Turn(NamedTuple):
    extraction: Extraction
    provider: Provider
    shown: list[Passage]


def extract(errand: Errand, asked: NewExtraction) -> Extracted:
    """The idempotency key is spent before the model is called, so only one request ever calls it."""
    if not (asked.rules_only or errand.outside.extraction):
        raise Forbidden(
            "No evidence goes to a model until the operator sets CLAIMGRAPH_EXTRACTION=true. "
            "Without that, only the rules can be asked for."
        )
    own_id, selection = Extraction.new_id(), errand.read(selecting.select, asked, errand.now())
    begun = errand.finish(_begin, own_id, selection, asked, errand.outside)
    if begun.extraction is None or asked.dry_run:
        return begun
    if begun.extraction.id == own_id and begun.extraction.status == "running":
        _consult(errand, own_id, asked.route)
    return errand.read(_as_it_stands, begun.extraction.id, begun)


def _begin(
    tx: Transaction, caller: Caller, own_id: str, selection: Selection, asked: NewExtraction, outside: Outside
) -> Extracted:
    tx.dry_run = asked.dry_run
    # Another request may have taken some, or someone retracted them, since they were chosen.
    chosen = _current(tx, [each.id for each in selection.batch])
    lost = selecting.obstacles(tx, caller, chosen, asked, tx.now)
    skipped = {reason: list(ids) for reason, ids in selection.skipped.items()}
    for observation_id, reason in lost.items():
        skipped.setdefault(reason, []).append(observation_id)
    if not (batch := [each for each in chosen if each.id not in lost]):
        return Extracted(None, [], skipped, selection.cursor, asked.dry_run)

    for_model = [each.id for each in batch if not rules.match(each)]
    allowed = timedelta(seconds=MOST_CALLS * outside.extraction_seconds) + GRACE
    extraction = changing.drafted(
        tx,
        Extraction,
        Place.of(batch[0]),
        id=own_id,
        subject_id=batch[0].subject_id,
        status="running" if for_model else "completed",
        observation_ids=for_model,
        sensitivity=selecting.sensitivity_of(selection.batch[0]),
        prompt_version=prompt.VERSION if for_model else None,
        expires_at=clock.shifted(tx.now, allowed) if for_model else None,
    )
    if for_model and not (choice := _choose(tx, caller, extraction, asked.route)).route:
        raise Conflict(_why_unrouted(choice), candidates=[each.model_dump() for each in choice.candidates])
    link = [Edge(each, READ_BY, own_id) for each in for_model]
    changing.create(tx, "extraction.created", extraction, link=link, visibility="user-detail")
    drafts = [
        proposing.by_rule(tx, extraction, match, passage)
        for passage in rules.passages(filter(rules.match, batch))
        if (match := rules.match(passage[0]))
    ]
    return Extracted(extraction, proposing.store(tx, drafts, {})[0], skipped, selection.cursor, asked.dry_run)


def _consult(errand: Errand, extraction_id: str, route: str | None) -> None:
    while turn := errand.write(_next_turn, extraction_id, route):
        model = turn.extraction.calls[-1].model
        result = calling.ask(errand.outside, errand.caller.org_id, turn.provider, model, turn.shown)
        claimed = errand.read(_claimed, turn.extraction, result)
        if not errand.write(_take, extraction_id, result, claimed):
            return


def _next_turn(tx: Transaction, caller: Caller, extraction_id: str, route: str | None) -> _Turn | None:
    """The request counts against the quota before it is made, so a crowd cannot overshoot."""
    extraction = caller.fetch(tx, Extraction, extraction_id)
    if extraction.status != "running":
        return None
    if not (shown := _shown(tx, extraction)):
        _revise(tx, extraction, status="failed", **_CHANGED)
        return None
    choice = _choose(tx, caller, extraction, route)
    if not choice.route or len(extraction.calls) == MOST_CALLS:
        untried = {} if extraction.calls else {"problem": "no_route", "detail": _why_unrouted(choice)}
        _revise(tx, extraction, status="failed", **untried)
        return None
    provider = cast("Provider", tx.get(Provider, str(choice.provider_id)))
    availability.spend(tx, provider, Consumption(requests=1))
    call = ModelCall(route=choice.route, provider_id=provider.id, model=str(choice.model))
    return _Turn(_revise(tx, extraction, calls=[*extraction.calls, call]), provider, shown)


def _take(tx: Transaction, caller: Caller, extraction_id: str, result: Result, claimed: Known) -> bool:
    """Store what came of a call, and say whether another provider should be tried."""
    extraction = cast("Extraction", tx.get(Extraction, extraction_id))
    *earlier, call = extraction.calls
    if result.tokens:
        provider = cast("Provider", tx.get(Provider, call.provider_id))
        availability.spend(tx, provider, Consumption(tokens=result.tokens))
    if extraction.erased_at:
        return False
    went = {"problem": result.problem, "tokens": result.tokens, "retry_after": result.retry_after}
    facts: dict[str, Any] = {"problem": result.problem, "detail": result.detail}
    facts["calls"] = [*earlier, call.model_copy(update=went)]
    if result.problem in get_args(NoReply):
        _revise(tx, extraction, **facts)
        return True
    if result.problem:
        _revise(tx, extraction, status="failed", **facts)
    elif shown := _shown(tx, extraction):
        drafts = [proposing.by_model(tx, extraction, each, shown) for each in result.suggestions]
        _revise(
            tx, extraction, status="completed", duplicates=proposing.store(tx, drafts, claimed)[1], **facts
        )
    else:
        _revise(tx, extraction, status="failed", **facts | _CHANGED)
    return False


def _shown(graph: Reader, extraction: Extraction) -> list[Passage]:
    """What the model is given. Nothing, if any of it may no longer be."""
    current = _current(graph, extraction.observation_ids)
    intact = all(each.live and selecting.sensitivity_of(each) == extraction.sensitivity for each in current)
    return rules.passages(current) if intact else []


def _current(graph: Reader, ids: list[str]) -> list[Observation]:
    found = graph.get_many(Observation, ids)
    return [found[each] for each in ids]


def _choose(tx: Transaction, caller: Caller, extraction: Extraction, route: str | None) -> Choice:
    space = tx.get(Space, extraction.project_id) if extraction.project_id else None
    tried = frozenset(call.provider_id for call in extraction.calls)
    situation = resolving.Situation(extraction.sensitivity, route, space=space, unavailable=tried)
    return resolving.choose(tx, caller, situation, tx.now)


def _why_unrouted(choice: Choice) -> str:
    if not choice.candidates:
        return "No route to a model is named: not by the request, the Space or the routing policy."
    obstacles = ", ".join(f'"{each.route}" ({each.obstacle})' for each in choice.candidates)
    return f"No route to a model can be used: {obstacles}."


def _claimed(graph: Reader, caller: Caller, extraction: Extraction, result: Result) -> Known:
    """Apart from the write, which must not wait while a subject's claims are first read."""
    return duplicates.among_claims(graph, extraction, [each.statement for each in result.suggestions])


def _revise(tx: Transaction, extraction: Extraction, **fields: Any) -> Extraction:
    kind = f"extraction.{fields.get('status', 'updated')}"
    return changing.revise(tx, kind, extraction, event_class="user-detail", **fields)


def _as_it_stands(graph: Reader, caller: Caller, extraction_id: str, begun: Extracted) -> Extracted:
    extraction = caller.fetch(graph, Extraction, extraction_id)
    return replace(
        begun, extraction=extraction, proposals=graph.find(Proposal, "extraction_id", [extraction_id])
    )
