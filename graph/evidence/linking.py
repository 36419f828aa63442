"""Changing the evidence of a belief that already exists."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import outranks
from claimgraph.graph.errors import Invalid, OutOfReach
from claimgraph.graph.evidence import sources
from claimgraph.graph.evidence.changes import StandingChange, visible_changes
from claimgraph.graph.evidence.citations import ECHOES, SUPPORTS, Citation, citations_in, citing, with_sources
from claimgraph.graph.evidence.echoes import with_echoes_marked
from claimgraph.graph.evidence.endings import acted_on, require_rank_over_belief
from claimgraph.graph.evidence.propagation import Change, reconsider
from claimgraph.graph.evidence.records import COMPUTED, Belief, Claim
from claimgraph.graph.evidence.sources import CitedSources
from claimgraph.graph.evidence.views import ClaimView
from claimgraph.graph.inputs import DryRun, Input, Prose
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.protocol import Edge, Walk

LONGEST_LOOP_SHOWN = 12


class Attachment(Input):
    sources: CitedSources
    reason: Prose | None = None
    dry_run: DryRun = False


class Withdrawal(Input):
    sources: CitedSources
    reason: Prose
    dry_run: DryRun = False


@dataclass(slots=True)
class RevisedClaim(ClaimView):
    changes: list[StandingChange] = field(default_factory=list)
    """Each claim whose standing this moved, this one included."""
    echoes: list[str] = field(default_factory=list)
    """The supports just attached that only repeat what a run was told."""

    @classmethod
    def after(cls, tx: Transaction, caller: Caller, claim_id: str, changes: list[Change]) -> Self:
        moved = next((after for _, after in changes if after.id == claim_id), None)
        revised = cls.of(moved or caller.fetch(tx, Belief, claim_id))
        revised.changes = visible_changes(caller, changes)
        return revised


def cite(
    tx: Transaction, caller: Caller, claim_id: str, attachment: Attachment, model: type[Belief] = Claim
) -> RevisedClaim:
    """Attach evidence. A source that is already there in that relation is left as it is."""
    claim, present = _open_claim(tx, caller, model, claim_id, attachment)
    cited = sources.citable(caller, sources.look_up(tx, attachment.sources), attachment.sources, "sources")
    sources.require_may_bear(cited, claim, "sources")
    edges = [citing(source.id, source.relation, claim.id, created_at=tx.now) for source in attachment.sources]
    _require_no_loop(tx, caller, claim, edges, {source.id for source in cited if isinstance(source, Claim)})
    changes = []
    if link := with_echoes_marked(tx, claim.id, [edge for edge in edges if edge[:2] not in present], cited):
        changes = relink(tx, f"{claim.noun}.sources_attached", claim, attachment.reason, link=link)
    revised = RevisedClaim.after(tx, caller, claim.id, changes)
    revised.echoes = [edge.source for edge in link if edge.type == ECHOES]
    return _within_ceiling(caller, claim, revised)


def withdraw(
    tx: Transaction, caller: Caller, claim_id: str, withdrawal: Withdrawal, model: type[Belief] = Claim
) -> RevisedClaim:
    """Take away links that were made by mistake. The sources themselves stay in force."""
    claim, present = _open_claim(tx, caller, model, claim_id, withdrawal)
    named = sources.look_up(tx, withdrawal.sources)
    unlink = []
    for n, cited in enumerate(withdrawal.sources):
        if cited.id not in named or not caller.sees(named[cited.id]):
            raise OutOfReach(field=f"sources[{n}].{cited.field}")
        if (citation := present.get((cited.id, cited.relation.upper()))) is None:
            raise Invalid.field(
                f"sources[{n}]", f'is not linked to this {claim.lifecycle.noun} as "{cited.relation}"'
            )
        caller.require_rank_over(citation.source, citation.source.trust)
        unlink.append(citation.edge)
    # Taking back one's own evidence does no more than retracting it would.
    if any(named[edge.source].actor_id != caller.principal_id for edge in unlink):
        require_rank_over_belief(tx, caller, claim)
    gone = sorted({*(claim.withdrawn_sources or ()), *(edge.source for edge in unlink)})
    changes = relink(
        tx, f"{claim.noun}.sources_withdrawn", claim, withdrawal.reason, unlink=unlink, withdrawn_sources=gone
    )
    return RevisedClaim.after(tx, caller, claim.id, changes)


def relink(
    tx: Transaction,
    event_kind: str,
    claim: Belief,
    reason: str | None,
    *,
    link: Sequence[Edge] = (),
    unlink: Sequence[Edge] = (),
    **fields: object,
) -> list[Change]:
    """Put an act on the claim's record, with who and why, and re-evaluate whatever it moves."""
    acted = acted_on(tx, claim, reason, **fields)
    payload = {"source_ids": sorted({edge.source for edge in (*link, *unlink)}), "version": acted.version}
    event = tx.emit(event_kind, acted, payload, change=[acted], link=link, unlink=unlink)
    return reconsider(tx, claim.id, event)


def _open_claim(
    tx: Transaction, caller: Caller, model: type[Belief], claim_id: str, request: Attachment | Withdrawal
) -> tuple[Belief, dict[tuple[str, str], Citation]]:
    tx.dry_run = request.dry_run
    sources.require_well_formed(request.sources, "sources")
    found = with_sources(tx, [claim_id], caller.sight)
    if not isinstance(claim := found.nodes.get(claim_id), model):
        raise OutOfReach
    caller.require_writable(claim)
    if claim.status not in (*COMPUTED, "proposed"):
        raise Invalid(
            f"The {claim.lifecycle.noun} is {claim.status}, so its evidence can no longer be changed."
        )
    return claim, {(each.source.id, each.relation.upper()): each for each in citations_in(found)[claim_id]}


def _within_ceiling(caller: Caller, before: Belief, after: RevisedClaim) -> RevisedClaim:
    if outranks(after.trust, before.trust):
        caller.require_trust(after.trust)
    return after


def _require_no_loop(
    tx: Transaction, caller: Caller, claim: Belief, edges: Sequence[Edge], cited_claims: set[str]
) -> None:
    if claim.id in cited_claims:
        raise Invalid(
            f"A claim cannot cite itself: that makes the cycle {claim.id} -> {claim.id}.",
            cycle=[claim.id] * 2,
        )
    supports = [edge.source for edge in edges if edge.type == SUPPORTS and edge.source in cited_claims]
    if not supports:
        return
    nodes, depths, onward = tx.walk(Walk([claim.id], (SUPPORTS,), "downstream"))
    if (closing := next((support for support in supports if support in nodes), None)) is None:
        return
    nearer = {
        edge.target: edge.source for edge in sorted(onward) if depths[edge.source] < depths[edge.target]
    }
    loop = [claim.id, closing]
    while loop[-1] != claim.id:
        loop.append(nearer[loop[-1]])
    cycle = [claim_id for claim_id in reversed(loop) if caller.sees(nodes[claim_id])]
    half = LONGEST_LOOP_SHOWN // 2
    shown = cycle if len(cycle) <= LONGEST_LOOP_SHOWN else [*cycle[:half], "...", *cycle[-half:]]
    raise Invalid(f"Supports may not form a cycle, and this one would: {' -> '.join(shown)}.", cycle=cycle)
