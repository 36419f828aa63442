"""Brings stored standings back in line with the graph, in the transaction of the change that moved them."""

from collections.abc import Collection, Mapping
from graphlib import TopologicalSorter
from typing import NamedTuple, cast

import orjson

from claimgraph.graph.evidence import rivals
from claimgraph.graph.evidence.citations import CONTRADICTS, SUPPORTS, Citation
from claimgraph.graph.evidence.records import COMPUTED, Belief, Claim, Evidence
from claimgraph.graph.evidence.standing import Standing, standing
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.protocol import Edge, Event, Walk
from claimgraph.graph.store.reader import Reader

_MOVING = (SUPPORTS, CONTRADICTS)


class Change(NamedTuple):
    before: Belief
    after: Belief


def propagate(
    tx: Transaction, moved: Collection[str], cause: Event, own_causes: Mapping[str, Event] | None = None
) -> list[Change]:
    """Re-evaluate these records and all that rests on them. Each change gets an event naming its cause.

    `own_causes` is for records that separate events moved.
    """
    region = _reevaluated(tx, moved, {})
    changes = region.changes()
    nearest, acts = region.nearest_causes(moved, changes), dict(own_causes or {})
    for before, after in changes:
        act = acts.setdefault(after.id, acts.get(nearest.get(after.id, ""), cause))
        payload = {
            "before": {"status": before.status, "trust": before.trust},
            "after": {"status": after.status, "trust": after.trust},
            "dispute_reasons": after.dispute_reasons or [],
            "stale": bool(after.stale),
            "cause_id": nearest.get(after.id) or _acted_upon(act, after),
        }
        tx.change(f"{after.noun}.standing_changed", after, payload, cause=act)
    return changes


def propagate_each(tx: Transaction, causes: Mapping[str, Event]) -> list[Change]:
    """`propagate`, for any number of records that were each moved by an event of their own."""
    return propagate(tx, causes, next(iter(causes.values())), causes) if causes else []


def reconsider(tx: Transaction, belief_id: str, cause: Event) -> list[Change]:
    """After a belief's own sources changed. What rests on it is visited only if its standing moves."""
    alone = _Region(tx, {})
    alone.include([belief_id])
    alone.evaluate()
    return propagate(tx, [belief_id], cause) if alone.changes() else []


def what_if(graph: Reader, supposed: Mapping[str, Evidence]) -> list[Change]:
    """What would change, were these records as they are given here."""
    return _reevaluated(graph, supposed, supposed).changes()


def _reevaluated(graph: Reader, moved: Collection[str], supposed: Mapping[str, Evidence]) -> "_Region":
    region = _Region(graph, supposed)
    region.include(graph.walk(Walk(moved, _MOVING, "downstream")).nodes)
    region.evaluate()
    # Who is live never depends on who is disputed, so only now can rivals be compared.
    if flipped := region.compare_rivals(set(moved)):
        region.include(graph.walk(Walk(flipped, (SUPPORTS,), "downstream")).nodes)
    if flipped or region.contradicts_itself():
        region.evaluate()
    return region


class _Region:
    """The beliefs being re-evaluated, with their sources."""

    def __init__(self, graph: Reader, supposed: Mapping[str, Evidence]) -> None:
        self._graph = graph
        self._stored: dict[str, Belief] = {}
        self._records = dict(supposed)
        self._order: list[str] = []
        self._has_rival: dict[str, bool] = {}
        self._rival: dict[str, str] = {}
        """For a claim that has a rival or has just lost its last, one of them."""
        self.edges: dict[str, list[Edge]] = {}

    def include(self, ids: Collection[str]) -> None:
        new = [record_id for record_id in ids if record_id not in self._stored]
        found = self._graph.walk(Walk(new, _MOVING, "upstream", depth=1))
        self._records = cast("dict[str, Evidence]", found.nodes) | self._records
        for record_id in new:
            if isinstance(record := found.nodes[record_id], Belief):
                self._stored[record_id], self.edges[record_id] = record, []
        for edge in sorted(found.edges):
            self.edges[edge.target].append(edge)
        supports = {
            belief_id: [edge.source for edge in edges if edge.type == SUPPORTS and edge.source in self.edges]
            for belief_id, edges in self.edges.items()
        }
        self._order = list(TopologicalSorter(supports).static_order())

    def evaluate(self) -> None:
        """One pass, supports first, settles liveness and trust. A second settles disputes."""
        records = self._records
        for belief_id in self._order:
            belief = cast("Belief", records[belief_id])
            new = standing(
                belief.ceiling,
                [Citation(records[edge.source], edge) for edge in self.edges[belief_id]],
                has_rival=self._has_rival.get(belief_id, _had_rival(belief)),
            )
            if belief.status not in COMPUTED:
                new = Standing(belief.status, new.trust)
            if new != _standing_of(belief):
                records[belief_id] = belief.but(**new._asdict())

    def contradicts_itself(self) -> bool:
        """If so, the first pass may have met a contradiction before it knew whether that was live."""
        edges = (edge for edges in self.edges.values() for edge in edges)
        return any(edge.type == CONTRADICTS and edge.source in self.edges for edge in edges)

    def compare_rivals(self, moved: set[str]) -> list[str]:
        """Work out who has a rival wherever a claim came or went, and give the claims that this changes."""
        claims = {
            claim.id: claim
            for belief_id in self._order
            if isinstance(claim := self._records[belief_id], Claim) and claim.topic
        }
        topics = {
            str(claim.topic)
            for claim in claims.values()
            if claim.id in moved or claim.live != self._stored[claim.id].live
        }
        claims = {claim.id: claim for claim in rivals.live_claims_on(self._graph, topics)} | claims
        live = [claim for claim in claims.values() if claim.live and claim.topic in topics]
        contested = rivals.contested(live, live)
        gone = [c for c in claims.values() if not c.live and (c.id in moved or self._stored[c.id].live)]
        self._rival = rivals.contested(live, gone) | contested
        self._has_rival = {claim.id: claim.id in contested for claim in live}
        return [claim.id for claim in live if self._has_rival[claim.id] != _had_rival(claim)]

    def changes(self) -> list[Change]:
        pairs = (Change(self._stored[each], cast("Belief", self._records[each])) for each in self._order)
        return [change for change in pairs if _standing_of(change.before) != _standing_of(change.after)]

    def nearest_causes(self, moved: Collection[str], changes: list[Change]) -> dict[str, str]:
        """For each change, a source or rival that brought it about. Others may have moved to no effect."""
        changed = {after.id for _, after in changes}
        came_or_went = set(moved) - changed | {new.id for old, new in changes if old.live != new.live}
        movers, causes = changed | came_or_went, {}
        for before, after in changes:
            grounds = set(before.dispute_reasons or ()) ^ set(after.dispute_reasons or ())
            if before.live != after.live:
                cause = self._source_among(came_or_went, SUPPORTS, after)
            elif (before.trust, before.stale) != (after.trust, after.stale) or "disputed_support" in grounds:
                cause = self._source_among(movers, SUPPORTS, after)
            elif "contradicting_evidence" in grounds:
                cause = self._source_among(came_or_went, CONTRADICTS, after)
            else:
                cause = self._rival.get(after.id)
            if cause:
                causes[after.id] = cause
        return causes

    def _source_among(self, ids: set[str], relation: str, belief: Belief) -> str | None:
        edges = (edge for edge in self.edges[belief.id] if edge.type == relation and edge.source in ids)
        return next((e.source for e in edges if not Citation(self._records[e.source], e).dismissed), None)


def _acted_upon(act: Event, changed: Belief) -> str:
    """Where the act was on the belief itself, the cause is a source that it linked, unlinked or dismissed."""
    sources = orjson.loads(act.payload or "{}").get("source_ids") if act.resource_id == changed.id else None
    return str(sources[0]) if sources else act.resource_id


def _standing_of(belief: Belief) -> Standing:
    return Standing(belief.status, belief.trust, belief.dispute_reasons, belief.stale)


def _had_rival(belief: Belief) -> bool:
    return "rival_claim" in (belief.dispute_reasons or ())
