"""Storing a document's claims, memories and notes. Decisions are kept, and standing is worked out afresh."""

from graphlib import CycleError, TopologicalSorter
from typing import cast

from claimgraph.graph.access.levels import lower
from claimgraph.graph.erasure.erasing import PURGED_EVIDENCE
from claimgraph.graph.erasure.redaction import redacted_edge
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.citations import SUPERSEDES, SUPPORTS, Citation, citing
from claimgraph.graph.evidence.consolidation import default_ceiling
from claimgraph.graph.evidence.endings import replacement_obstacle
from claimgraph.graph.evidence.propagation import propagate
from claimgraph.graph.evidence.records import COMPUTED, LIVE, Belief, Claim, Evidence, Observation
from claimgraph.graph.evidence.sources import obstacle
from claimgraph.graph.evidence.standing import Standing, standing
from claimgraph.graph.formats.space.arrival import Arrival, as_erased
from claimgraph.graph.formats.space.document import BeliefEntry, ClaimEntry, MemoryEntry, NoteEntry
from claimgraph.graph.formats.space.note_import import note_from
from claimgraph.graph.inputs import json_text
from claimgraph.graph.managed.records import CONTAINS
from claimgraph.graph.spaces.memory.records import Memory
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.records import Record


def store_beliefs(arrival: Arrival, observations: dict[str, Evidence]) -> None:
    tx, document = arrival.tx, arrival.document
    entries: dict[str, tuple[str, BeliefEntry]] = {
        arrival.ids[entry.id]: (f"document.{part}[{n}]", entry)
        for part in ("claims", "memories", "knowledge")
        for n, entry in enumerate(getattr(document, part))
    }
    drafts = {belief_id: _drafted(arrival, entry, path) for belief_id, (path, entry) in entries.items()}
    known = observations | {belief_id: belief for belief_id, (belief, _, _) in drafts.items()}
    cited = {belief_id: _edges(arrival, known, entry, path) for belief_id, (path, entry) in entries.items()}

    # Claims may contradict each other, so an edge from a belief that is not a support waits for both ends.
    late = [edge for path, entry in entries.values() for edge in _supersession(arrival, known, entry, path)]
    for belief_id in _supports_first(cited):
        belief, records, edges = drafts[belief_id]
        ready = [edge for edge in cited[belief_id] if edge.type == SUPPORTS or edge.source in observations]
        late += [
            edge for edge in cited[belief_id] if edge.type != SUPPORTS and edge.source not in observations
        ]
        earned = standing(belief.ceiling, [Citation(known[edge.source], edge) for edge in ready])
        if belief.status not in COMPUTED:
            earned = Standing(belief.status, earned.trust)
        belief = known[belief_id] = belief.but(**earned._asdict())
        if not isinstance(belief, Claim):
            edges.append(Edge(arrival.space.id, CONTAINS, belief.id))
        facts = {"status": belief.status, "trust": belief.trust}
        tx.emit(f"{belief.noun}.imported", belief, facts, add=[belief, *records], link=[*edges, *ready])
    contenders = {each.id for each in known.values() if isinstance(each, Claim) and each.topic}
    if unsettled := contenders | {edge.target for edge in late}:
        cause = tx.emit("space.citations_imported", arrival.space, link=late, visibility="internal")
        propagate(tx, unsettled, cause)


def _drafted(arrival: Arrival, entry: BeliefEntry, path: str) -> tuple[Belief, list[Record], list[Edge]]:
    """With any records and edges that are a part of it."""
    tx, place, status = arrival.tx, arrival.place(entry), entry.__dict__["status"]
    if status in LIVE and all(source.relation != "supports" for source in entry.sources):
        raise Invalid.field(f"{path}.sources", f'must have a support, since the status is "{status}"')
    ended = cast("type[Belief]", arrival.types[entry.id]).if_rejected
    if entry.erased_at and status != ended:
        raise Invalid.field(f"{path}.erased_at", f'goes only with the status "{ended}"')
    replacement, withdrawn = entry.superseded_by, entry.withdrawn_sources or ()
    fields: dict[str, object] = {
        "subject_id": arrival.renamed(entry.subject_id),
        "trust": "unverified",
        "ceiling": lower(entry.ceiling, default_ceiling(arrival.caller)),
        "superseded_by": replacement
        and arrival.new_id(replacement, f"{path}.superseded_by", arrival.types[entry.id]),
        "withdrawn_sources": sorted(
            {arrival.new_id(each, f"{path}.withdrawn_sources", Observation, Claim) for each in withdrawn}
        )
        or None,
    }
    if status not in (*COMPUTED, "proposed"):
        fields |= {"decided_by": tx.actor_id, "decided_at": tx.now}
    if isinstance(entry, NoteEntry):
        return note_from(arrival, entry, path, fields)
    if isinstance(entry, MemoryEntry):
        if entry.layer == "global_preference":
            raise Invalid.field(f"{path}.layer", 'cannot be "global_preference", which belongs to no Space')
        fields["stated_in"] = arrival.ids.get(entry.stated_in or "")
        if status in (*COMPUTED, "archived") and arrival.caller.needs_review:
            # A document must not be an agent's way to accept its own words.
            fields |= {"status": "proposed", "decided_by": None, "decided_at": None}
        return (
            arrival.drafted(Memory, place, entry, source_ref=arrival.renamed(entry.source_ref), **fields),
            [],
            [],
        )
    metadata = cast("ClaimEntry", entry).metadata
    fields |= {"id": arrival.ids[entry.id], "actor_id": tx.actor_id, "created_at": tx.now}
    fields["metadata"] = None if metadata is None else json_text(metadata)
    claim = as_erased(Claim.model_validate(dict(entry) | place._asdict() | fields), entry.erased_at)
    went_with_evidence = entry.erased_at and cast("ClaimEntry", entry).statement == PURGED_EVIDENCE
    return claim.but(statement=PURGED_EVIDENCE) if went_with_evidence else claim, [], []


def _edges(arrival: Arrival, known: dict[str, Evidence], entry: BeliefEntry, path: str) -> list[Edge]:
    tx, belief = arrival.tx, cast("Belief", known[arrival.ids[entry.id]])
    edges = {}
    for n, cited in enumerate(entry.sources):
        field = f"{path}.sources[{n}].id"
        source = known[arrival.new_id(cited.id, field, Observation, Claim)]
        if problem := "must be another claim" if source.id == belief.id else obstacle(source, belief):
            raise Invalid.field(field, problem)
        edge = citing(
            source.id,
            cited.relation,
            belief.id,
            echo=cited.echo,
            metadata=None if cited.metadata is None else json_text(cited.metadata),
            dismissed_by=tx.actor_id if cited.dismissed else None,
            dismissed_at=tx.now if cited.dismissed else None,
            dismissed_because=cited.dismissed_because if cited.dismissed else None,
        )
        edges[source.id, cited.relation] = (
            redacted_edge(edge) if source.erased_at or belief.erased_at else edge
        )
    return list(edges.values())


def _supersession(arrival: Arrival, known: dict[str, Evidence], entry: BeliefEntry, path: str) -> list[Edge]:
    belief = cast("Belief", known[arrival.ids[entry.id]])
    if belief.superseded_by is None:
        return []
    problem = replacement_obstacle(belief, cast("Belief", known[belief.superseded_by]))
    if problem or belief.status in (*COMPUTED, "proposed"):
        raise Invalid.field(f"{path}.superseded_by", problem or f'does not fit the status "{belief.status}"')
    return [Edge(belief.superseded_by, SUPERSEDES, belief.id)]


def _supports_first(cited: dict[str, list[Edge]]) -> list[str]:
    supports = {
        belief_id: [edge.source for edge in edges if edge.type == SUPPORTS and edge.source in cited]
        for belief_id, edges in cited.items()
    }
    try:
        return list(TopologicalSorter(supports).static_order())
    except CycleError:
        raise Invalid.field("document.claims", "has claims that support each other in a circle") from None
