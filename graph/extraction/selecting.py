"""Which observations an extraction reads. No model takes part in this."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from typing import Annotated, Literal, cast, get_args

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.paging import LongPage, page_of
from claimgraph.graph.context.gates import Gate
from claimgraph.graph.errors import Conflict, Invalid, OutOfReach
from claimgraph.graph.evidence.citations import RELATIONS, YIELDED
from claimgraph.graph.evidence.observations import RECALLED
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.extraction import duplicates, rules
from claimgraph.graph.extraction.records import READ_BY, BadReply, Extraction, Proposal, TooMuch, wording
from claimgraph.graph.inputs import DryRun, Identifier, Input, Name, Whole
from claimgraph.graph.managed.placing import open_space
from claimgraph.graph.managed.records import Sensitivity
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record

LARGEST_BATCH = 20
"""As many sources as one request can give a claim."""
MOST_CHARACTERS = 12_000
"""In one batch, unless it is a single observation."""
MOST_TRIES = 2
"""With a batch that may be too much for a model, and would otherwise hold up every sweep."""

Skip = Literal[
    "withdrawn",
    "stale",
    "not_evidence",
    "read_only",
    "too_sensitive",
    "already_cited",
    "already_read",
    "given_up",
    "needs_model",
    "duplicate",
    "later",
]
Skipped = dict[Skip, list[str]]


class NewExtraction(Input):
    observation_ids: Annotated[list[Identifier], Field(min_length=1, max_length=LARGEST_BATCH)] | None = None
    subject_id: Identifier | None = None
    space_id: Identifier | None = None
    cursor: Identifier | None = Field(None, description="From the last answer, to go on where it stopped.")
    limit: Annotated[int, Field(ge=1, le=LARGEST_BATCH), Whole] = LARGEST_BATCH
    route: Name | None = Field(None, description="By default, the Space's or the organization's.")
    rules_only: bool = Field(False, description="Call no model.")
    again: bool = Field(False, description="Read the named observations even if they were cited or read.")
    dry_run: DryRun = False


@dataclass(slots=True)
class Selection:
    batch: list[Observation] = field(default_factory=list)
    skipped: Skipped = field(default_factory=dict)
    cursor: str | None = None


def select(graph: Reader, caller: Caller, asked: NewExtraction, now: str) -> Selection:
    """The oldest observation that is eligible, and those that may be read along with it.

    A model can repeat anything that it is shown, so a batch has one place, audience and sensitivity.
    """
    considered, cursor = _considered(graph, caller, asked)
    reasons = obstacles(graph, caller, considered, asked, now)
    groups = defaultdict(list)
    for each in considered:
        if each.id not in reasons:
            groups[each.shelf, each.project_id, each.workspace_id, sensitivity_of(each)].append(each)
    batch: list[Observation] = []
    for group in groups.values():
        if not batch:
            texts = [each.content for each in group]
            known = duplicates.among_claims(graph, group[0], texts)
            known |= duplicates.among_proposals(graph, group[0], texts)
            reasons |= {each.id: "duplicate" for each in group if wording(each.content) in known}
            batch = _fitting([each for each in group if each.id not in reasons], asked.limit)

    settled = reasons.keys() | {each.id for each in batch}
    passed = list(takewhile(lambda each: each.id in settled, considered))
    if not asked.observation_ids and len(passed) < len(considered):
        considered, cursor = passed, passed[-1].id
    skipped: Skipped = {}
    for each in considered:
        if each.id in reasons or each.id not in settled:
            skipped.setdefault(reasons.get(each.id, "later"), []).append(each.id)
    return Selection(batch, skipped, cursor)


def obstacles(
    graph: Reader, caller: Caller, observations: Sequence[Observation], asked: NewExtraction, now: str
) -> dict[str, Skip]:
    used = {} if asked.again else _used(graph, caller, [each.id for each in observations], now)

    @cache
    def gate(space_id: str | None) -> Gate | None:
        try:
            return Gate.of(open_space(graph, caller, space_id) if space_id else None)
        except (OutOfReach, Conflict):
            return None

    def obstacle(each: Observation) -> Skip | None:
        needs_model = asked.rules_only and not rules.match(each)
        return _ineligible(caller, each, gate) or used.get(each.id, "needs_model" if needs_model else None)

    return {each.id: reason for each in observations if (reason := obstacle(each))}


def sensitivity_of(observation: Observation) -> Sensitivity:
    """A label that is not understood is taken for the strictest."""
    label = json.loads(observation.metadata or "{}").get("sensitivity") or "normal"
    return cast("Sensitivity", label if label in get_args(Sensitivity) else "restricted")


def _considered(graph: Reader, caller: Caller, asked: NewExtraction) -> tuple[list[Observation], str | None]:
    if asked.observation_ids:
        if other := next((name for name in ("subject_id", "space_id", "cursor") if getattr(asked, name)), ""):
            raise Invalid.field(other, "cannot be given when observations are named")
        found = graph.get_many(Observation, asked.observation_ids)
        for n, named in enumerate(asked.observation_ids):
            if named not in found or not caller.sees(found[named]):
                raise OutOfReach(field=f"observation_ids[{n}]")
        return [found[named] for named in dict.fromkeys(asked.observation_ids)], None
    if asked.again:
        raise Invalid.field("again", "applies only to observations that are named")
    return page_of(
        graph,
        Observation,
        LongPage(cursor=asked.cursor),
        caller.sight,
        by=("subject_id", asked.subject_id) if asked.subject_id else ("project_id", asked.space_id),
        where=caller.sight.where(subject_id=asked.subject_id, project_id=asked.space_id),
    )


def _ineligible(caller: Caller, each: Observation, gates: Callable[[str | None], Gate | None]) -> Skip | None:
    if not each.live:
        return "withdrawn"
    if each.stale:
        return "stale"
    if each.approved_as or each.source_type == RECALLED:
        return "not_evidence"
    # The operator sees what is private to others, but could not make a claim of it.
    anothers = each.visibility == "private" and each.actor_id != caller.principal_id
    if anothers or not caller.reach.admits(each) or (gate := gates(each.project_id)) is None:
        return "read_only"
    return None if gate.allows(sensitivity_of(each)) else "too_sensitive"


def _used(graph: Reader, caller: Caller, ids: list[str], now: str) -> dict[str, Skip]:
    """A citation that the caller cannot see does not count, since passing over it would disclose it."""
    edges = graph.links(ids, (*RELATIONS, YIELDED, READ_BY), "downstream")
    users = graph.get_many(Record, {edge.target for edge in edges})
    seen = [edge for edge in edges if caller.sees(users[edge.target])]
    read: dict[str, Skip] = {e.source: "already_read" for e in seen if _has_read(users[e.target], now)}
    tries = Counter(edge.source for edge in seen if _was_too_much(users[edge.target]))
    given_up: dict[str, Skip] = {each: "given_up" for each, count in tries.items() if count >= MOST_TRIES}
    return given_up | read | {edge.source: "already_cited" for edge in seen if edge.type in RELATIONS}


def _has_read(record: Record, now: str) -> bool:
    """A bad reply counts, or one hostile observation would be paid for again at every sweep."""
    if isinstance(record, Extraction) and not record.erased_at:
        under_way = record.status == "running" and now < str(record.expires_at)
        return under_way or record.status == "completed" or record.problem in get_args(BadReply)
    return isinstance(record, Proposal) and record.rule is not None


def _was_too_much(record: Record) -> bool:
    if not isinstance(record, Extraction) or record.erased_at:
        return False
    return any(call.problem in get_args(TooMuch) for call in record.calls)


def _fitting(observations: list[Observation], limit: int) -> list[Observation]:
    batch = observations[:limit]
    while len(batch) > 1 and sum(len(each.content) for each in batch) > MOST_CHARACTERS:
        batch.pop()
    return batch
