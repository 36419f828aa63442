"""Compiles a context in two steps, so that searching never holds the write lock: choose, then record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple, cast

from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.context import matching, meaning, ranking
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.context.nodes import Facts, Node
from claimgraph.graph.context.packing import pack
from claimgraph.graph.context.packs import Item, Pack, hash_of, item_of, pack_of
from claimgraph.graph.context.ranking import Candidate, plain
from claimgraph.graph.context.records import Components, Given, Manifest, Omission, Policy
from claimgraph.graph.context.shard import Scope, Shard
from claimgraph.graph.context.words import query_terms
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.citations import RETRIEVED_INTO, SUPPLIED_TO, with_sources
from claimgraph.graph.evidence.records import Claim
from claimgraph.graph.inputs import Identifier, Input, Instant, NotNull, Prose, Whole
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.placing import named_space
from claimgraph.graph.runs.naming import named_run
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.reader import Reader

_COMPONENTS = tuple(Components.model_fields)

Count = Annotated[int, Field(ge=1, le=1000), Whole]


class ContextRequest(Input):
    subject_id: Identifier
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


def choose(graph: Reader, caller: Caller, index: SearchIndex, request: ContextRequest) -> Choice:
    policy = _policy(graph, caller, request)
    terms, at, most = query_terms(request.task), policy.as_of, policy.max_candidates
    vector = embedding = "enabled" if index.model else "disabled"

    def eligible(node: Node) -> bool:
        facts = cast("Facts", node.facts)
        return bool(node.live) and facts.valid_from <= at and (facts.valid_to is None or at < facts.valid_to)

    scope = Scope(request.subject_id, None if request.cross_project else (request.project_id,))
    with index.open(graph, caller, scope) as shards:
        weights = matching.weigh(shards, terms.wanted)
        matches = matching.matches_by_words(shards, weights, most, eligible, graph.patience)
        full_match = weights.full_match
        if index.model and terms.wanted:
            fused = meaning.matches_by_meaning_too(
                index.model, shards, request.task, weights, matches, most, eligible
            )
            vector = "building" if fused is None else "used"
            if fused is not None:
                matches, full_match = fused, meaning.FULL_MATCH
                policy = policy.model_copy(update={"semantic": True})
        matches = matching.best_of(matches, most)
        taken, omitted = pack(ranking.rank(matches, full_match, at), policy, _cost)
        unconsolidated = _unconsolidated(shards)

    nodes, _, edges = with_sources(graph, [candidate.id for candidate in taken], caller.sight)
    claims = cast("dict[str, Claim]", nodes)
    sources: dict[str, set[str]] = {candidate.id: set() for candidate in taken}
    for edge in edges:
        sources[edge.target].add(edge.source)
    given = [_given(each, claims[each.id].version, sorted(sources[each.id])) for each in taken]
    items = [item_of(claims[each.id], each) for each in given]
    manifest = Manifest(
        id=Manifest.new_id(),
        actor_id=caller.principal_id,
        visibility="private",
        subject_id=request.subject_id,
        project_id=caller.confinement.get("project_id", request.project_id),
        task=request.task,
        run_id=request.run_id,
        policy=policy,
        sequence=graph.head.sequence,
        items=given,
        omitted=omitted,
        used_tokens=sum(item.tokens for item in items),
        unconsolidated_observations=unconsolidated,
        hash=hash_of(items),
        created_at=at,
    )
    notes = {
        "candidates": len(matches),
        "query_terms_used": len(terms.wanted) - weights.dropped,
        "dropped_query_terms": terms.dropped + weights.dropped,
        "degraded": _degraded(request, vector, embedding, has_terms=bool(terms.wanted)),
    }
    return Choice(manifest, pack_of(manifest, claims), notes)


def record(tx: Transaction, caller: Caller, choice: Choice) -> Pack:
    """Store what was chosen, so that "who was told this?" is a walk."""
    manifest = choice.manifest.model_copy(update={"created_at": tx.now})
    links = [Edge(given.id, RETRIEVED_INTO, manifest.id) for given in manifest.items]
    if manifest.run_id:
        links.append(Edge(manifest.id, SUPPLIED_TO, named_run(tx, caller, manifest.run_id).id))
    tx.add("context.compiled", manifest, {"items": len(manifest.items)}, link=links, visibility="operator")
    tx.notes |= choice.notes
    return choice.pack


def preview(graph: Reader, caller: Caller, index: SearchIndex, request: ContextRequest) -> Preview:
    manifest, chosen, _ = choose(graph, caller, index, request)
    return Preview(replace(chosen, context_id=None, context_token=None), manifest.omitted)


def _policy(graph: Reader, caller: Caller, request: ContextRequest) -> Policy:
    if request.cross_project:
        if request.project_id:
            raise Invalid.field("cross_project", 'cannot be true together with "project_id"')
        caller.require_scope("context:compile:all")
    # A compile stores its manifest, so it is a write, and must lie within the key's data target.
    project_id = caller.confinement.get("project_id") if request.cross_project else request.project_id
    caller.require_place(request.subject_id, project_id, None)
    if request.project_id:
        named_space(graph, caller, request.project_id)
    return Policy(
        project_mode="cross_project"
        if request.cross_project
        else "project"
        if request.project_id
        else "unscoped",
        # A claim is true from the ledger's time, which may be a little ahead of this machine's clock.
        as_of=request.at or max(clock.now(), graph.head.at),
        max_tokens=request.max_tokens,
        max_candidates=request.max_candidates,
        max_per_kind=request.max_per_kind,
        top_k=request.top_k,
        semantic=False,
    )


def _components(candidate: Candidate) -> dict[str, float]:
    return dict(zip(_COMPONENTS, map(plain, candidate.parts), strict=True))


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


def _unconsolidated(shards: Sequence[Shard]) -> int:
    """Observations in sight that no claim in sight cites."""
    total = 0
    for n, shard in enumerate(shards):
        cited_elsewhere = set[str]().union(
            *(shard.uncited & narrower.borrowed for narrower in shards[n + 1 :])
        )
        total += len(shard.uncited) - len(cited_elsewhere)
    return total


def _degraded(request: ContextRequest, vector: str, embedding: str, *, has_terms: bool) -> dict[str, object]:
    degraded: dict[str, object] = {"version": 1, "lexical": "used" if has_terms else "no_terms"}
    # Under `degraded`, true means that search by meaning is on and could not be had.
    degraded |= {"semantic": vector == "building", "vector": vector, "embedding": embedding}
    degraded |= dict.fromkeys(("model", "extraction", "background_enrichment"), "disabled")
    return degraded | ({"checkpoints": "unavailable"} if request.include_checkpoints else {})
