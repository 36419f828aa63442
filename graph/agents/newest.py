"""The newest claims that are valid at some time, found without reading all of the older ones."""

from typing import NamedTuple

from claimgraph.graph.evidence.records import Claim
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.protocol import EventSearch
from claimgraph.graph.store.reader import Reader

ENOUGH = 1000
"""More than the longest answer can hold."""
EVENTS_AT_FIRST = 4000


class Newest(NamedTuple):
    ids: list[str]
    """Newest first."""
    valid_at_other_times: int
    all_counted: bool


def newest_valid(graph: Reader, where: Filter, by: tuple[str, str], at: str) -> Newest:
    """The store lists oldest first, so this begins ever further back until it has enough."""
    events = EVENTS_AT_FIRST
    while True:
        after = _written_ago(graph, events)
        dates = list(graph.skim(Claim, ["valid_from", "valid_to"], where, after=after, by=by))
        ids = [each for each, start, end in reversed(dates) if start <= at and (end is None or at < end)]
        if after is None or len(ids) >= ENOUGH:
            return Newest(ids, len(dates) - len(ids), all_counted=after is None)
        events *= 4


def _written_ago(graph: Reader, events: int) -> str | None:
    """The id of a record that is at least so many events old."""
    if events >= graph.head.sequence:
        return None
    written = graph.events(EventSearch(after=graph.head.sequence - events, limit=1))
    return next((record.id for _, record in written if record), None)
