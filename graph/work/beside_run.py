"""Records that take a run's place. A light run is in no Space, though its `project_id` is set."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import computed_field

from claimgraph.graph.access.caller import EVERY_PROJECT
from claimgraph.graph.ledger.transaction import EventClass, Payload, Transaction
from claimgraph.graph.managed.changing import containing
from claimgraph.graph.managed.records import Managed
from claimgraph.graph.store.protocol import Edge


class BesideRun(Managed):
    run_id: str | None = None
    subject_id: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def space_id(self) -> str | None:
        return None if self.project_id == EVERY_PROJECT else self.project_id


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
