"""Proposing and editing memories. Each names what it came from."""

from typing import Annotated

from pydantic import Field, JsonValue

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import VISIBILITY_RANK, Trust, Visibility, lower, narrowest
from claimgraph.graph.errors import Conflict, Forbidden, Invalid
from claimgraph.graph.evidence import curated, endings, observations, sources
from claimgraph.graph.evidence.citations import SUPPORTS, Citation, citations_in, citing, with_sources
from claimgraph.graph.evidence.consolidation import DEFAULT_CONFIDENCE, Confidence, default_ceiling
from claimgraph.graph.evidence.records import ClaimKind, Evidence, Observation
from claimgraph.graph.evidence.sources import CitedSources
from claimgraph.graph.evidence.standing import standing
from claimgraph.graph.inputs import (
    ExpectedVersion,
    Identifier,
    Input,
    Instant,
    Name,
    Prose,
    Structured,
    json_text,
)
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.placing import Place, open_space
from claimgraph.graph.managed.records import Sensitivity
from claimgraph.graph.spaces.memory.records import Layer, Memory

LONGEST_STATEMENT = 4000

_USUAL_KIND: dict[Layer, ClaimKind] = {"global_preference": "preference", "episodic": "episodic_event"}
_OWN_FIELD: dict[Layer, str] = {"source": "source_ref", "episodic": "occurred_at"}


class NewMemory(Input):
    layer: Layer = "space"
    space_id: Identifier | None = Field(None, description="Required, except for a global preference.")
    subject_id: Identifier | None = Field(
        None, description="By default the Space's id, or for a global preference the principal's."
    )
    category: Name = "general"
    statement: Prose | None = None
    value: Annotated[Structured, Field(description="Any JSON, instead of a statement.")] = None
    sensitivity: Sensitivity = "normal"
    sources: CitedSources | None = Field(None, description="A person may leave this out, and be the source.")
    kind: ClaimKind | None = None
    confidence: Confidence = DEFAULT_CONFIDENCE
    trust: Trust | None = Field(None, description="The most that its evidence can give it.")
    visibility: Visibility | None = Field(
        None, description="At most, and by default, that of the Space or the narrowest source."
    )
    valid_from: Instant | None = None
    valid_to: Instant | None = None
    source_ref: Identifier | None = Field(
        None, description="For the source layer. By default, the one it cites."
    )
    occurred_at: Instant | None = Field(None, description="For the episodic layer. By default, now.")


class MemoryEdit(Act):
    """Fields that are left out stay as they are."""

    expected_version: ExpectedVersion
    category: Name | None = None
    statement: Prose | None = None
    value: Structured = None
    sensitivity: Sensitivity | None = None
    confidence: Confidence | None = None
    sources: CitedSources | None = Field(None, description="Replaces its supports. Contradictions stay.")


def propose(tx: Transaction, caller: Caller, new: NewMemory) -> Memory:
    if (new.statement is None) == (new.value is None):
        raise Invalid('Give either "statement" or "value".')
    if new.valid_to and new.valid_to <= (new.valid_from or tx.now):
        raise Invalid.field("valid_to", 'must be later than "valid_from", which defaults to now')
    if new.trust:
        observations.require_assertable(caller, new.trust, "trust")
    cited = _looked_up(tx, caller, new.sources)
    place, subject_id = _place(tx, caller, new, cited), new.subject_id or new.space_id or caller.principal_id
    caller.require_place(subject_id, place.project_id, place.workspace_id, place.visibility)
    memory = changing.drafted(
        tx,
        Memory,
        place,
        new,
        subject_id=subject_id,
        statement=new.statement or _rendered(new.category, new.value),
        kind=new.kind or _USUAL_KIND.get(new.layer, "semantic_fact"),
        trust="unverified",
        ceiling=new.trust or default_ceiling(caller),
        valid_from=new.valid_from or tx.now,
        **_layer_fields(tx, new, cited),
    )
    citations = _grounds(tx, caller, memory, new.sources, cited, new.trust)
    memory = memory.but(
        trust=standing(memory.ceiling, citations).trust,
        stated_in=None if new.sources else citations[0].source.id,
    )
    link = [citation.edge for citation in citations]
    return changing.create(tx, "memory.proposed", memory, curated.facts(memory), link=link)


def accept(tx: Transaction, caller: Caller, memory_id: str, act: Act) -> Memory:
    memory = changing.to_act_on(tx, caller, Memory, memory_id, act)
    had_a_hand = caller.principal_id in (memory.actor_id, memory.updated_by)
    if memory.stage == "proposed" and had_a_hand and caller.needs_review:
        raise Forbidden("Only a person can accept a memory that they proposed or last edited themselves.")
    return curated.accept(tx, caller, Memory, memory_id, act)


def edit(tx: Transaction, caller: Caller, memory_id: str, asked: MemoryEdit) -> Memory:
    memory = changing.to_act_on(tx, caller, Memory, memory_id, asked)
    if memory.stage not in ("proposed", "active"):
        raise Conflict(f"The memory is {memory.status}. Only a proposed or an accepted one can be edited.")
    caller.require_rank_over(memory, memory.trust)
    if memory.stage == "active":
        caller.require_trust(memory.trust)
    fields = _edited_fields(memory, asked)
    if memory.stage == "active" and "statement" in fields and caller.needs_review:
        raise Forbidden("Only a person can reword an accepted memory. Propose a new one to supersede it.")
    # New words must not ride on the authority of whoever wrote the old ones.
    edited = memory.but(
        **fields, ceiling=lower(memory.ceiling, caller.key.max_trust), version=memory.version + 1
    )
    if memory.stated_in and edited.sensitivity != memory.sensitivity:
        _relabel(tx, memory.stated_in, edited.sensitivity)

    before = after = citations_in(with_sources(tx, [memory.id]))[memory.id]
    if asked.sources or (memory.stated_in and edited.statement != memory.statement):
        given = _grounds(tx, caller, edited, asked.sources, _looked_up(tx, caller, asked.sources), None)
        after = _resupported(caller, memory, before, given, replace_all=bool(asked.sources))
        edited = edited.but(stated_in=None if asked.sources else given[0].source.id)
    earned = standing(edited.ceiling, after)
    moved = earned._asdict() if memory.stage == "active" else {"trust": earned.trust}
    edited = endings.acted_on(tx, edited, asked.reason, **moved)
    old, new = ({citation.edge for citation in each} for each in (before, after))
    payload = curated.facts(edited) | {"fields": sorted(fields)}
    tx.emit(
        "memory.updated", edited, payload, change=[edited], link=sorted(new - old), unlink=sorted(old - new)
    )
    return edited


def _relabel(tx: Transaction, observation_id: str, sensitivity: Sensitivity) -> None:
    if (said := tx.get(Observation, observation_id)) and not said.purged:
        labelled = said.but(metadata=curated.LABELS.get(sensitivity))
        tx.change("observation.relabelled", labelled, visibility="internal")


def _edited_fields(memory: Memory, asked: MemoryEdit) -> dict[str, object]:
    fields = {
        name: value
        for name, value in asked
        if name not in (*Act.model_fields, "sources") and value is not None
    }
    if not (fields or asked.sources):
        editable = sorted(MemoryEdit.model_fields.keys() - Act.model_fields.keys())
        raise Invalid(f"The edit changes nothing. It can set: {', '.join(editable)}.")
    if asked.statement:
        if asked.value is not None:
            raise Invalid('Give either "statement" or "value".')
        fields["value"] = None
    elif asked.value is not None:
        fields["statement"] = _rendered(asked.category or memory.category, asked.value)
    elif asked.category and memory.value is not None:
        fields["statement"] = _rendered(asked.category, memory.value)
    return fields


def _resupported(
    caller: Caller, memory: Memory, present: list[Citation], given: list[Citation], *, replace_all: bool
) -> list[Citation]:
    """A link that is given again stays as it is, with any dismissal that it carries."""
    wanted = {citation.edge[:2]: citation for citation in given}
    for citation in present:
        source, edge = citation
        replaced = edge.type == SUPPORTS and (replace_all or source.id == memory.stated_in)
        if replaced and edge[:2] not in wanted and caller.sees(source):
            caller.require_rank_over(source, source.trust)
        else:
            wanted[edge[:2]] = citation
    return list(wanted.values())


def _rendered(category: str, value: JsonValue) -> str:
    statement = f"{category}: {json_text(value)}"
    if len(statement) > LONGEST_STATEMENT:
        raise Invalid.field(
            "value", f"must be at most {LONGEST_STATEMENT:,} characters as JSON, with its category"
        )
    return statement


def _place(tx: Transaction, caller: Caller, new: NewMemory, cited: list[Evidence]) -> Place:
    if new.layer == "global_preference":
        if new.space_id:
            raise Invalid.field("space_id", "does not go with a global preference, which is in no Space")
        if new.visibility == "team":
            raise Invalid.field("visibility", 'must be "private" or "organization" for a global preference')
        return Place(new.visibility or "private")
    if not new.space_id:
        raise Invalid.field("space_id", "is required, except for a global preference")
    space = open_space(tx, caller, new.space_id)
    widest = narrowest([record.visibility for record in (space, *cited)])
    if new.visibility and VISIBILITY_RANK[new.visibility] > VISIBILITY_RANK[widest]:
        raise Invalid.field("visibility", f'may not be wider than "{widest}", as its Space or a source is')
    return Place(new.visibility or widest, space.workspace_id, space.id)


def _layer_fields(tx: Transaction, new: NewMemory, cited: list[Evidence]) -> dict[str, str | None]:
    for layer, field in _OWN_FIELD.items():
        if getattr(new, field) and new.layer != layer:
            raise Invalid.field(field, f'is only for the layer "{layer}"')
    if new.layer == "episodic":
        return {"occurred_at": new.occurred_at or tx.now}
    if new.layer == "source" and not new.source_ref:
        refs = {each.source_ref for each in cited if isinstance(each, Observation) and each.source_ref}
        if len(refs) != 1:
            raise Invalid.field("source_ref", "is required, unless the cited observations have one source")
        return {"source_ref": refs.pop()}
    return {}


def _looked_up(tx: Transaction, caller: Caller, named: CitedSources | None) -> list[Evidence]:
    if not named:
        return []
    sources.require_well_formed(named, "sources")
    if all(source.relation != "supports" for source in named):
        raise Invalid("A memory needs at least one supporting source.", field="sources")
    return sources.citable(caller, sources.look_up(tx, named), named, "sources")


def _grounds(
    tx: Transaction,
    caller: Caller,
    memory: Memory,
    named: CitedSources | None,
    cited: list[Evidence],
    trust: Trust | None,
) -> list[Citation]:
    """The evidence that it cites, or else an observation that this person said so."""
    if named:
        sources.require_may_bear(cited, memory, "sources")
        return list(map(Citation, cited, [citing(each.id, each.relation, memory.id) for each in named]))
    if caller.key.principal_kind != "human":
        raise Invalid.field("sources", "is required, since only a person can be the source of a memory")
    said = Observation(
        id=Observation.new_id(),
        actor_id=caller.principal_id,
        subject_id=memory.subject_id,
        **Place.of(memory)._asdict(),
        trust=trust or lower("asserted", caller.key.max_trust),
        kind="user_statement",
        content=memory.statement,
        source_type="person",
        # Search takes the observations of one source as context for each other, which these are not.
        source_ref=f"{memory.id}.v{memory.version}",
        metadata=curated.LABELS.get(memory.sensitivity),
        occurred_at=memory.occurred_at,
        ingested_at=tx.now,
    )
    (said,) = observations.append(tx, [said])
    return [Citation(said, citing(said.id, "supports", memory.id))]
