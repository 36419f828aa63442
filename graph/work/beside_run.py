"""Records that take a run's place if they have a run. A light run has no Space to contain them."""

from collections.abc import Sequence
from typing import TypeVar

from claimgraph.graph.ledger.transaction import EventClass, Payload, Transaction
from claimgraph.graph.managed.changing import containing
from claimgraph.graph.runs.records import Work
from claimgraph.graph.store.protocol import Edge


class BesideRun(Work):
    run_id: str | None = None


B = TypeVar("B", bound=BesideRun)


def create(
    tx: Transaction,
    kind: str,
    record: B,
    payload: Payload | None = None,
    *,
    link: Sequence[Edge] = (),
    visibility: EventClass = "user-summary",
) -> B:
    edges = [*(containing(record) if record.space_id else ()), *link]
    tx.add(kind, record, {"status": record.status, **(payload or {})}, link=edges, visibility=visibility)
    return record
