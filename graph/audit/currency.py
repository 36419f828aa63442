"""Whether an answer that was worked out earlier may still be shown."""

from typing import Literal

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.store.protocol import EventSearch
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import RECORD_TYPES

Currency = Literal["current", "outdated", "withdrawn"]
"""An outdated answer is true of its time. A withdrawn one may hold text that has since been erased."""

MOST_VIEWS_PASSED_OVER = 100


def sequence_now(graph: Reader, caller: Caller) -> int:
    return graph.head.sequence


def currency_of(graph: Reader, caller: Caller, sequence: int) -> Currency:
    """Of an answer from this place in the ledger. Auditors' looks are logged, and change nothing."""
    if graph.head.sequence - sequence <= MOST_VIEWS_PASSED_OVER and all(
        event.kind == "audit.viewed" for event, _ in graph.events(EventSearch(sequence))
    ):
        return "current"
    erasing = [f"{model.noun}.erased" for model in RECORD_TYPES.values() if hasattr(model, "noun")]
    return "withdrawn" if graph.events(EventSearch(sequence, 1, kinds=erasing)) else "outdated"
