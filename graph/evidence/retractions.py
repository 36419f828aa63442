"""Taking observations out of force, by id or by source, and undoing that."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Self, cast

from pydantic import BeforeValidator, Field

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.levels import lower, outranks
from claimgraph.graph.access.paging import Page, page_of
from claimgraph.graph.errors import Conflict, Invalid, OutOfReach
from claimgraph.graph.evidence.changes import StandingChange, visible_changes
from claimgraph.graph.evidence.citations import RETRACTS
from claimgraph.graph.evidence.propagation import propagate
from claimgraph.graph.evidence.records import Observation, RetractedSource, Retraction
from claimgraph.graph.evidence.retracted_sources import in_force, is_marked, marked
from claimgraph.graph.evidence.spellings import Spelling, near_spellings
from claimgraph.graph.inputs import DryRun, Identifier, Input, Name, Prose
from claimgraph.graph.ledger.commands import lengthy
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.protocol import Edge, Event, Walk
from claimgraph.graph.store.reader import Reader


def _one_or_more(longest: int) -> tuple[Any, BeforeValidator]:
    return Field(min_length=1, max_length=longest), BeforeValidator(
        lambda given: [given] if isinstance(given, str) else given,
        json_schema_input_type=Identifier
        | Annotated[list[Identifier], Field(min_length=1, max_length=longest)],
    )


class NewRetraction(Input):
    observation_ids: Annotated[list[Identifier], *_one_or_more(10_000)] | None = None
    source_ref: Annotated[list[Identifier], *_one_or_more(100)] | None = None
    source_type: Name | None = Field(None, description="With `source_ref`: only sources of this type.")
    subject_id: Identifier | None = Field(None, description="With `source_ref`: only about this subject.")
    reason: Prose | None = Field(None, description="Required, except in a dry run.")
    dry_run: DryRun = False


class Undoing(Input):
    reason: Prose | None = None
    dry_run: DryRun = False


@dataclass(slots=True, kw_only=True)
class RetractionView:
    retraction_id: str | None
    """Null in a dry run."""
    source_refs: list[str]
    actor_id: str
    reason: str
    created_at: str
    undone_by: str | None
    undone_at: str | None
    undone_because: str | None

    @classmethod
    def of(cls, retraction: Retraction, **more: Any) -> Self:
        shown = retraction.model_dump(include=set(RetractionView.__slots__))
        shown.update(retraction_id=retraction.id, source_refs=retraction.source_refs or [])
        return cls(**shown | more)


@dataclass(slots=True, kw_only=True)
class RetractionResult(RetractionView):
    dry_run: bool
    view: View
    observations: int
    """How many observations it covers, of those that the caller can see."""
    changes: list[StandingChange]
    already_retracted: int = 0
    out_of_reach: int = 0
    """Observations from the source that were left, since the caller cannot write to their workspace."""
    unmatched_refs: list[str] = field(default_factory=list)
    near_spellings: list[Spelling] = field(default_factory=list)
    """Given in a dry run, and whenever a reference matches nothing."""
    still_retracted: int = 0
    """After an undoing: the observations that another retraction also covers."""


@dataclass(slots=True)
class RetractionList:
    retractions: list[RetractionView]
    cursor: str | None


def retract_and_advise(errand: Errand, new: NewRetraction) -> RetractionResult:
    """Finding near spellings may read every observation, so no write is made to wait for it."""
    result = errand.finish(retract, new)
    if new.source_ref and (new.dry_run or result.unmatched_refs):
        result.near_spellings = errand.read(near_spellings, new.source_ref)
    return result


@lengthy
def retract(tx: Transaction, caller: Caller, new: NewRetraction) -> RetractionResult:
    tx.dry_run = new.dry_run
    _require_well_formed(new)
    refs = sorted(set(new.source_ref or ()))
    reach = caller.reach.where(source_type=new.source_type, subject_id=new.subject_id)
    in_sight = caller.sight.where(source_type=new.source_type, subject_id=new.subject_id)
    seen = tx.find(Observation, "source_ref", refs, in_sight) if refs else _named(tx, caller, new)
    covered = list(filter(reach.admits, seen))
    for observation in covered:
        caller.require_rank_over(observation, observation.trust)
    unmatched = sorted(set(refs) - {observation.source_ref for observation in seen})

    changes = []
    if (retraction := _already_made(tx, caller, refs, reach, covered)) is None:
        retraction = drafted(
            tx,
            caller,
            refs,
            reach,
            covered,
            new.reason or "",
            matched=bool(seen) and not unmatched and seen == covered,
        )
        cause = tx.emit("retraction.created", retraction, add=[retraction, *blocks_for(retraction, refs)])
        for observation in covered:
            link = [Edge(retraction.id, RETRACTS, observation.id)]
            payload = {"cause_id": retraction.id}
            retracted = marked(observation, retraction)
            tx.emit("observation.retracted", retracted, payload, change=[retracted], link=link, cause=cause)
        changes = propagate(tx, [observation.id for observation in covered if observation.live], cause)
    tx.notes["replayed"] = not tx.wrote
    return RetractionResult.of(
        retraction,
        retraction_id=None if new.dry_run else retraction.id,
        dry_run=new.dry_run,
        view=caller.view,
        observations=len(covered),
        changes=visible_changes(caller, changes),
        out_of_reach=len(seen) - len(covered),
        already_retracted=sum(not observation.live for observation in covered),
        unmatched_refs=unmatched,
    )


@lengthy
def undo(tx: Transaction, caller: Caller, retraction_id: str, undoing: Undoing) -> RetractionResult:
    tx.dry_run = undoing.dry_run
    retraction, refs_shown = _readable(tx, caller, retraction_id)
    if retraction.undone_at:
        raise Conflict(f"This retraction was already undone, at {retraction.undone_at}.")
    # Otherwise an agent could bring back its own discredited observations.
    caller.require_rank_over(retraction, lower(retraction.ceiling, "verified"))
    nodes, _, links = tx.walk(Walk([retraction.id], (RETRACTS,), "downstream", depth=1))
    covered = [node for node in nodes.values() if isinstance(node, Observation)]
    for observation in filter(caller.sees, covered):
        caller.require_writable(observation)
        caller.require_rank_over(observation, observation.trust)

    undone = retraction.but(undone_by=tx.actor_id, undone_at=tx.now, undone_because=undoing.reason)
    blocks = [block.but(lifted=True) for block in tx.find(RetractedSource, "retraction_id", [retraction.id])]
    cause = tx.emit("retraction.undone", undone, change=[undone, *blocks], unlink=links)
    restored = [_unmarked(tx, observation, retraction, cause) for observation in covered]
    changes = propagate(tx, [observation.id for observation in restored if observation.live], cause)
    seen = [observation for observation in restored if caller.sees(observation)]
    return RetractionResult.of(
        undone,
        source_refs=refs_shown,
        dry_run=undoing.dry_run,
        view=caller.view,
        observations=len(seen),
        changes=visible_changes(caller, changes),
        still_retracted=sum(bool(observation.retractions) for observation in seen),
    )


def get_retraction(graph: Reader, caller: Caller, retraction_id: str) -> RetractionView:
    retraction, refs_shown = _readable(graph, caller, retraction_id)
    return RetractionView.of(retraction, source_refs=refs_shown)


def list_retractions(graph: Reader, caller: Caller, page: Page) -> RetractionList:
    found, cursor = page_of(graph, Retraction, page, caller.sight)
    return RetractionList([RetractionView.of(retraction) for retraction in found], cursor)


def drafted(
    tx: Transaction,
    caller: Caller,
    refs: Sequence[str],
    reach: Filter,
    covered: Sequence[Observation],
    reason: str,
    *,
    matched: bool = True,
) -> Retraction:
    """It names sources and gives a reason, so others see it only if they can see all that it covers."""
    public = matched and all(observation.visibility == "organization" for observation in covered)
    return Retraction(
        id=Retraction.new_id(),
        actor_id=caller.principal_id,
        visibility="organization" if public else "private",
        source_refs=list(refs) or None,
        reach=reach.clauses,
        ceiling=caller.key.max_trust,
        reason=reason,
        created_at=tx.now,
        **caller.whereabouts,
    )


def blocks_for(retraction: Retraction, refs: Iterable[str]) -> list[RetractedSource]:
    return [
        RetractedSource(id=RetractedSource.new_id(), source_ref=ref, retraction_id=retraction.id)
        for ref in sorted(refs)
    ]


def _readable(graph: Reader, caller: Caller, retraction_id: str) -> tuple[Retraction, list[str]]:
    """Whoever sees an observation that it covers can read a retraction, without its other sources' names."""
    if (retraction := graph.get(Retraction, retraction_id)) is None:
        raise OutOfReach
    if caller.sees(retraction):
        return retraction, retraction.source_refs or []
    if caller.confinement:
        raise OutOfReach
    covered = graph.walk(Walk([retraction.id], (RETRACTS,), "downstream", depth=1)).nodes.values()
    if not (
        seen := {each.source_ref for each in covered if isinstance(each, Observation) and caller.sees(each)}
    ):
        raise OutOfReach
    return retraction, [ref for ref in retraction.source_refs or () if ref in seen]


def _require_well_formed(new: NewRetraction) -> None:
    if bool(new.observation_ids) == bool(new.source_ref):
        raise Invalid('Give either "observation_ids" or "source_ref".')
    if new.observation_ids and (new.source_type or new.subject_id):
        raise Invalid('"source_type" and "subject_id" narrow a "source_ref", and do not go with ids.')
    if not (new.reason or new.dry_run):
        raise Invalid.field("reason", "is required")


def _named(graph: Reader, caller: Caller, new: NewRetraction) -> list[Observation]:
    ids = new.observation_ids or []
    found = graph.get_many(Observation, set(ids))
    for n, observation_id in enumerate(ids):
        if observation_id not in found or not caller.reach.admits(found[observation_id]):
            raise OutOfReach(field=f"observation_ids[{n}]")
    return [found[observation_id] for observation_id in dict.fromkeys(ids)]


def _already_made(
    graph: Reader, caller: Caller, refs: Sequence[str], reach: Filter, covered: Sequence[Observation]
) -> Retraction | None:
    """Doing the same thing twice must not take two undoings."""
    if refs:
        candidates = [
            made
            for made in in_force(graph, refs)
            if (made.source_refs, made.reach) == (refs, reach.clauses)
            and not outranks(caller.key.max_trust, made.ceiling)
        ]
    else:
        marks = [mark.retraction_id for mark in covered[0].retractions or () if not mark.whole_source]
        earlier = graph.walk(Walk(marks, (RETRACTS,), "downstream", depth=1))
        sizes = Counter(link.source for link in earlier.edges)
        candidates = [cast("Retraction", earlier.nodes[m]) for m in marks if sizes[m] == len(covered)]
    for retraction in candidates:
        own = retraction.actor_id == caller.principal_id and caller.sees(retraction)
        if own and all(is_marked(each, retraction) for each in covered):
            return retraction
    return None


def _unmarked(tx: Transaction, observation: Observation, retraction: Retraction, cause: Event) -> Observation:
    others = [mark for mark in observation.retractions or () if mark.retraction_id != retraction.id]
    restored = observation.but(retractions=others or None)
    tx.change("observation.restored", restored, {"cause_id": retraction.id}, cause=cause)
    return restored
