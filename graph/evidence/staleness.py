"""Flagging observations whose source has changed or gone, and whatever rests on them."""

from collections.abc import Iterable

from claimgraph.graph.evidence.propagation import Change, propagate_each
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.protocol import Event


def set_stale(
    tx: Transaction, observations: Iterable[Observation], cause: Event, *, stale: bool = True
) -> list[Change]:
    return propagate_each(tx, flag(tx, observations, cause.resource_id, cause, stale=stale))


def flag(
    tx: Transaction,
    observations: Iterable[Observation],
    source_id: str,
    cause: Event | None = None,
    *,
    stale: bool,
) -> dict[str, Event]:
    """Gives the event of each that moved. Those of many sources can then be propagated at once."""
    kind = "observation.stale" if stale else "observation.fresh"
    return {
        each.id: tx.change(kind, each.but(stale=stale or None), {"cause_id": source_id}, cause=cause)
        for each in observations
        if bool(each.stale) != stale
    }
