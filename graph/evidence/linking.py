"""Changing the evidence of a claim that already exists."""

from collections.abc import Sequence

from claimgraph.graph.evidence.endings import acted_on
from claimgraph.graph.evidence.propagation import Change, reconsider
from claimgraph.graph.evidence.records import Claim
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.protocol import Edge


def relink(
    tx: Transaction,
    event_kind: str,
    claim: Claim,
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
