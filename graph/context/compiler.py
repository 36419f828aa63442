"""Compiles a context in two steps, so that searching never holds the write lock: choose, then record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, NamedTuple, cast

from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.records import Owned
from claimgraph.graph.context.background import Setting, fitted, passages
from claimgraph.graph.context.candidates import search
from claimgraph.graph.context.gates import Gate, Gates
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.context.packing import RESERVED_TOKENS, pack
from claimgraph.graph.context.packs import Item, Pack, hash_of, item_of, pack_of
from claimgraph.graph.context.ranking import Candidate, plain
from claimgraph.graph.context.records import EVERY_SUBJECT, Components, Given, Manifest, Omission, Policy
from claimgraph.graph.context.shard import Scope
from claimgraph.graph.context.words import query_terms
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.citations import ALREADY_FALLEN, RETRIEVED_INTO, SUPPLIED_TO, with_sources
from claimgraph.graph.evidence.records import LIVE, Belief
from claimgraph.graph.inputs import Identifier, Input, Instant, NotNull, Prose, Whole
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.placing import named_space
from claimgraph.graph.managed.records import Space
from claimgraph.graph.runs.naming import named_run
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.reader import Reader

_COMPONENTS = tuple(Components.model_fields)

Count = Annotated[int, Field(ge=1, le=1000), Whole]


class ContextRequest(Input):
    subject_id: Identifier | None = Field(None, description="Required, unless a Space or session is named.")
    space_id: Identifier | None = None
    session_id: Identifier | None = None
    task: Prose
    max_tokens: Annotated[int, Field(ge=128, le=32_000), Whole]
    project_id: Identifier | None = Field(None, description="Omitted, only claims in no project are chosen.")
    cross_project: bool = Field(False, description="Needs the scope `context:compile:all`.")
    at: Instant | None = Field(None, description="The time for validity and recency. By default, now.")
    max_candidates: Annotated[Count, NotNull] = 200
    top_k: Annotated[Count | None, NotNull] = None
    max_per_kind: Count = 3
    run_id: Identifier | None = Field(None, description="A run of the caller's, or its own label for one.")
    include_checkpoints: bool = False


class Choice(NamedTuple):
    manifest: Manifest
    pack: Pack
    notes: dict[str, object]


@dataclass(slots=True)
class Preview:
    pack: Pack
    omitted: dict[Omission, list[str]]


def choose(
    graph: Reader,
    caller: Caller,
    index: SearchIndex,
    request: ContextRequest,
    setting: Setting | None,
    cost: Callable[[Candidate], int] | None = None,
) -> Choice:
    """`cost` is for a caller that gives items in another form than JSON."""
    policy, terms = _policy(graph, caller, request, setting), query_terms(request.task)
    if setting:
        space: Space | None = setting.space
        scope = Scope(None, setting.space_ids)
    else:
        space = named_space(graph, caller, request.project_id) if request.project_id else None
        scope = Scope(request.subject_id, None if request.cross_project else (request.project_id,))
    gates = Gates(graph, space, Gate.of_run(graph, caller, request.run_id))
    with index.open(graph, caller, scope) as shards:
        found = search(graph, caller, index, shards, request.task, terms.wanted, policy, gates)
        always = {record.id: record for record in setting.background} if setting else {}
        pinned, too_long, spent = fitted(always.values(), policy.max_tokens - RESERVED_TOKENS)
        taken, omitted = pack(found.ranking, policy, cost or _cost, spent)
    if too_long:
        omitted["budget"] = [each.id for each in too_long] + omitted.get("budget", [])
    if found.kept_out:
        omitted["policy"] = found.kept_out

    nodes, _, edges = with_sources(graph, [candidate.id for candidate in taken], caller.sight)
    claims = cast("dict[str, Belief]", nodes)
    sources: dict[str, set[str]] = {candidate.id: set() for candidate in taken}
    for edge in edges:
        sources[edge.target].add(edge.source)
    given = [_given(each, claims[each.id].version, sorted(sources[each.id])) for each in taken]
    items = [item_of(claims[each.id], each) for each in given]
    manifest = Manifest(
        id=Manifest.new_id(),
        actor_id=caller.principal_id,
        visibility="private",
        subject_id=setting.space.id if setting else request.subject_id or EVERY_SUBJECT,
        project_id=space.id if space else caller.confinement.get("project_id"),
        task=request.task,
        run_id=request.run_id,
        session_id=setting.session_id if setting else None,
        policy=policy.model_copy(update={"semantic": True}) if found.vector == "used" else policy,
        sequence=graph.head.sequence,
        background=pinned,
        background_omitted=too_long,
        items=given,
        omitted=omitted,
        used_tokens=spent + sum(item.tokens for item in items),
        unconsolidated_observations=found.unconsolidated,
        hash=hash_of([*passages(pinned, always), *items]),
        created_at=policy.as_of,
    )
    embedding = "enabled" if index.model else "disabled"
    notes = {
        "candidates": len(found.ranking),
        "query_terms_used": len(terms.wanted) - found.terms_dropped,
        "dropped_query_terms": terms.dropped + found.terms_dropped,
        "degraded": _degraded(request, found.vector, embedding, has_terms=bool(terms.wanted)),
    }
    return Choice(manifest, pack_of(manifest, nodes | always), notes)


def record(tx: Transaction, caller: Caller, choice: Choice) -> Pack:
    """Store what was chosen, so that "who was told this?" is a walk."""
    if tx.head.sequence > choice.manifest.sequence:
        choice = _without_erased(tx, choice)
    manifest = choice.manifest.model_copy(update={"created_at": tx.now})
    marks = {item.claim_id: ALREADY_FALLEN for item in choice.pack.items if item.status not in LIVE}
    links = [Edge(given, RETRIEVED_INTO, manifest.id, marks.get(given)) for given in manifest.given_ids]
    if manifest.session_id:
        links.append(Edge(manifest.id, SUPPLIED_TO, manifest.session_id))
    if manifest.run_id:
        links.append(Edge(manifest.id, SUPPLIED_TO, named_run(tx, caller, manifest.run_id).id))
    tx.add("context.compiled", manifest, {"items": len(manifest.items)}, link=links, visibility="operator")
    tx.notes |= choice.notes
    return choice.pack


def _without_erased(tx: Transaction, choice: Choice) -> Choice:
    """An erasure may have come between choosing and storing. Its text and hash must not be stored again."""
    given = tx.get_many(Owned, choice.manifest.given_ids, choice.manifest.sequence)
    # A belief that its eraser could not see only loses some words, and bears no mark of that.
    if (
        not any(each.erased_at for each in given.values())
        and all(cast("Belief", given[item.claim_id]).statement == item.claim for item in choice.pack.items)
        and passages(choice.manifest.background, given) == choice.pack.background
    ):
        return choice
    manifest = choice.manifest.model_copy(update={"hash": None})
    return Choice(manifest, pack_of(manifest, given), choice.notes)


def _policy(graph: Reader, caller: Caller, request: ContextRequest, setting: Setting | None) -> Policy:
    if request.cross_project:
        if request.project_id:
            raise Invalid.field("cross_project", 'cannot be true together with "project_id"')
        caller.require_scope("context:compile:all")
    if setting is None:
        # A compile stores its manifest, so it is a write, and must lie within the key's data target.
        project_id = caller.confinement.get("project_id") if request.cross_project else request.project_id
        caller.require_place(request.subject_id, project_id, None)
    within = "project" if setting or request.project_id else "unscoped"
    return Policy(
        project_mode="cross_project" if request.cross_project else within,
        # A claim is true from the ledger's time, which may be a little ahead of this machine's clock.
        as_of=request.at or max(clock.now(), graph.head.at),
        max_tokens=request.max_tokens,
        max_candidates=request.max_candidates,
        max_per_kind=request.max_per_kind,
        top_k=request.top_k,
        semantic=False,
        space_ids=list(setting.space_ids) if setting else None,
    )


def _components(candidate: Candidate) -> dict[str, float]:
    return dict(zip(_COMPONENTS, map(plain, (candidate.relevance, *candidate.others)), strict=True))


def _given(candidate: Candidate, version: int, evidence_ids: list[str]) -> Given:
    components = Components(**_components(candidate))
    score = plain(candidate.score)
    return Given(
        id=candidate.id, version=version, score=score, components=components, evidence_ids=evidence_ids
    )


def _cost(candidate: Candidate) -> int:
    facts = candidate.facts
    return Item(
        True,
        candidate.id,
        facts.statement,
        facts.kind,
        plain(facts.confidence),
        facts.trust,
        "disputed" if facts.disputed else "active",
        facts.observer_id,
        facts.valid_from,
        facts.valid_to,
        [source.id for source in facts.sources],
        plain(candidate.score),
        _components(candidate),
    ).tokens


def _degraded(request: ContextRequest, vector: str, embedding: str, *, has_terms: bool) -> dict[str, object]:
    degraded: dict[str, object] = {"version": 1, "lexical": "used" if has_terms else "no_terms"}
    # Under `degraded`, true means that search by meaning is on and could not be had.
    degraded |= {"semantic": vector == "building", "vector": vector, "embedding": embedding}
    degraded |= dict.fromkeys(("model", "extraction", "background_enrichment"), "disabled")
    return degraded | ({"checkpoints": "unavailable"} if request.include_checkpoints else {})
