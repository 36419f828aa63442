"""Flagging observations whose source has changed or gone, and whatever rests on them."""

from collections.abc import Iterable

from claimgraph.graph.evidence.propagation import Change, propagate
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.protocol import Event


def set_stale(
    tx: Transaction, observations: Iterable[Observation], cause: Event, *, stale: bool = True
) -> list[Change]:
    moved = [each.but(stale=stale or None) for each in observations if bool(each.stale) != stale]
    for observation in moved:
        kind = "observation.stale" if stale else "observation.fresh"
        tx.change(kind, observation, {"cause_id": cause.resource_id}, cause=cause)
    return propagate(tx, [observation.id for observation in moved], cause) if moved else []
