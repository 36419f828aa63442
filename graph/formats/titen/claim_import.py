"""Storing imported claims. They meet the rules that any claim does, and get their standing afresh."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from pyroaring import BitMap

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import Trust, highest, outranks
from claimgraph.graph.errors import Invalid, Refusal
from claimgraph.graph.evidence.citations import SUPERSEDES, SUPPORTS, Citation, remarks_on
from claimgraph.graph.evidence.endings import replacement_obstacle
from claimgraph.graph.evidence.propagation import propagate_each
from claimgraph.graph.evidence.records import ENDED, Claim, Evidence, Observation
from claimgraph.graph.evidence.sources import require_may_bear
from claimgraph.graph.evidence.standing import Standing, standing
from claimgraph.graph.formats.titen.admission import Admission, approved_elsewhere, ceiling_for
from claimgraph.graph.formats.titen.entries import ClaimEntry
from claimgraph.graph.formats.titen.needs import edges_into, links, needed_first
from claimgraph.graph.formats.titen.reading import on_line
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.protocol import Edge, Event


def store_claims(tx: Transaction, admission: Admission, new: Sequence[ClaimEntry]) -> list[ClaimEntry]:
    entries = {entry.record.id: entry for entry in new}
    edges = {claim_id: edges_into(entry) for claim_id, entry in entries.items()}
    between = [edge for each in edges.values() for edge in each if edge.source in entries]
    _require_no_circles(entries, between)
    _require_independent_replacements(entries, between)
    order = [claim_id for group in needed_first(entries, between) for claim_id in group]

    stored: dict[str, Claim] = {}
    # Where claims contradict each other, an edge has to wait for its source.
    waiting: defaultdict[str, list[Edge]] = defaultdict(list)
    unsettled: dict[str, Event] = {}
    for claim_id in order:
        entry = entries[claim_id]
        try:
            sources = _checked_sources(admission, entry)
        except Refusal as refusal:
            raise on_line(entry.number, refusal) from None
        link = waiting.pop(claim_id, [])
        for edge in edges[claim_id]:
            early = edge.source in entries and edge.source not in stored
            (waiting[edge.source] if early else link).append(edge)
        citations = [
            Citation(stored.get(edge.source, source), edge)
            for source, edge in zip(sources, entry.edges, strict=True)
            if edge.source in stored or edge.source not in entries
        ]
        claim = stored[claim_id] = _with_standing(admission.caller, entry.record, citations)
        event = tx.add("claim.imported", claim, link=link)
        if claim.topic or len(citations) < len(sources):
            unsettled[claim_id] = event
    propagate_each(tx, unsettled)
    return [entries[claim_id] for claim_id in order]


def _with_standing(caller: Caller, claim: Claim, citations: Sequence[Citation]) -> Claim:
    ceiling = ceiling_for(caller, claim)
    found = standing(ceiling, citations)
    if claim.status in ENDED:
        found = Standing(claim.status, found.trust)
    if (ceiling, *found) == (claim.ceiling, claim.status, claim.trust, None, None):
        return claim
    return claim.but(ceiling=ceiling, **found._asdict())


def _checked_sources(admission: Admission, entry: ClaimEntry) -> list[Evidence]:
    claim = entry.record
    sources: list[Evidence] = []
    possible: list[Trust] = []
    purged: list[str] = []
    for n, cited in enumerate(entry.line.sources):
        field = f"sources[{n}].{cited.field}"
        model: type[Claim | Observation] = Claim if cited.claim_id else Observation
        source = admission.dependency(entry, field, model, cited.id)
        sources.append(source)
        if source.id == claim.id:
            raise Invalid.field(field, "must be another claim")
        if cited.dismissed:
            admission.caller.require_rank_over(source, source.trust)
        if cited.relation == "supports":
            # The line may date from before the source lost standing.
            possible.append(source.ceiling if type(source) is Claim else source.trust)
            if type(source) is Observation and source.purged:
                purged.append(field)
    if purged and not _outlives_a_purge(claim, has_other_support=len(purged) < len(possible)):
        raise Invalid.field(purged[0], f"was purged, so the claim cannot be {claim.status}")
    require_may_bear(sources, claim, "sources")
    if outranks(claim.trust, highest(possible)) and not approved_elsewhere(admission.caller, claim):
        raise Invalid("Claim trust may not exceed the trust of its supporting evidence.", field="trust")
    if claim.superseded_by:
        replacement = admission.dependency(entry, "superseded_by", Claim, claim.superseded_by)
        if problem := replacement_obstacle(claim, replacement):
            raise Invalid.field("superseded_by", problem)
    return sources


def _outlives_a_purge(claim: Claim, *, has_other_support: bool) -> bool:
    """A purge ends the claims that its observation supports, but may spare one that it could not see."""
    return claim.status in ENDED or (claim.visibility == "private" and (has_other_support or not claim.live))


def _require_no_circles(entries: Mapping[str, ClaimEntry], between: Sequence[Edge]) -> None:
    """Only new claims can close one, since nothing stored rests on them."""
    for kind, field, problem in (
        (SUPPORTS, "sources", "makes the claim support itself"),
        (SUPERSEDES, "superseded_by", "leads back to the claim that it would replace"),
    ):
        try:
            TopologicalSorter(links(edge for edge in between if edge.type == kind)[0]).prepare()
        except CycleError as cycle:
            first = min(entries[claim_id].number for claim_id in cycle.args[1])
            raise on_line(first, Invalid.field(field, problem)) from None


def _require_independent_replacements(entries: Mapping[str, ClaimEntry], between: Sequence[Edge]) -> None:
    if not (replacements := [edge for edge in between if edge.type == SUPERSEDES]):
        return
    # A support that was attached later may have come after the supersession, when that is allowed.
    supports, _ = links(e for e in between if e.type == SUPPORTS and "created_at" not in remarks_on(e))
    # In one pass, since a walk for each replacement would be quadratic on a long chain.
    place: dict[str, int] = {}
    beneath: dict[str, BitMap] = {}
    for claim_id in TopologicalSorter(supports).static_order():
        place[claim_id] = len(place)
        held = BitMap([place[claim_id]])
        for support in supports.get(claim_id, ()):
            held |= beneath[support]
        held.run_optimize()
        beneath[claim_id] = held
    for edge in replacements:
        if edge.target in place and place[edge.target] in beneath.get(edge.source, ()):
            refusal = Invalid.field("superseded_by", "rests on the claim that it would replace")
            raise on_line(entries[edge.target].number, refusal)
