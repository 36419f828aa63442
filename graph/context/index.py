"""Shards follow the ledger: built on first use, caught up before each answer, and evicted when cold."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from time import perf_counter
from typing import TYPE_CHECKING

from claimgraph.graph.access.caller import Caller, Circle
from claimgraph.graph.context.shard import Scope, Shard
from claimgraph.graph.store.patience import Impatient
from claimgraph.graph.store.protocol import EventSearch
from claimgraph.graph.store.reader import LARGEST_SCAN_PAGE, Outrun, Reader

if TYPE_CHECKING:
    from claimgraph.graph.context.vectors import Model

MOST_RECORDS = 800_000
"""Across all shards. The shards of the search in hand are kept even if they hold more."""
RECORDS_PER_SHARD = 15
"""A shard's own memory, as a number of records."""
BYTES_PER_RECORD = 400
EVENTS_PER_SECOND = 100_000
"""About how fast a shard catches up, for judging when building it afresh is quicker."""
BRIEF_LAG, BRIEF_SIZE = 200, 500_000
"""Past these, the work does not belong on an event loop."""

_FOLLOWED = ("user-summary", "internal")


class _Bay:
    """The shards of one scope. One search at a time uses them."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.shards: OrderedDict[Circle, Shard] = OrderedDict()
        self.build_seconds: dict[Circle, float] = {}
        self.weight = 0


class SearchIndex:
    def __init__(self, model: "Model | None" = None, most_records: int = MOST_RECORDS) -> None:
        self.model = model
        self._most_records, self._weight = most_records, 0
        self._bays: OrderedDict[tuple[str, Scope], _Bay] = OrderedDict()
        self._lock = Lock()

    @contextmanager
    def open(self, graph: Reader, caller: Caller, scope: Scope) -> Iterator[list[Shard]]:
        """The shards that make up a caller's sight, exactly as of the reader's head."""
        key, model = (graph.org_id, scope), None if scope.everything or scope.fallen else self.model
        if model and graph.patience:
            raise Impatient
        with self._lock:
            bay = self._bays[key] = self._bays.get(key) or _Bay()
            self._bays.move_to_end(key)
        if not bay.lock.acquire(blocking=graph.patience is None):
            raise Impatient
        try:
            yield _current(graph, caller, scope, bay, model)
        finally:
            self._weigh(key, bay, keep=len(caller.circles))
            bay.lock.release()
            if graph.patience:
                graph.patience.renew()

    def _weigh(self, key: tuple[str, Scope], bay: _Bay, keep: int) -> None:
        def weight() -> int:
            return RECORDS_PER_SHARD + sum(map(_weight, bay.shards.values()))

        while len(bay.shards) > keep and weight() > self._most_records:
            del bay.build_seconds[bay.shards.popitem(last=False)[0]]
        with self._lock:
            if self._bays.get(key) is bay:
                self._weight += weight() - bay.weight
                bay.weight = weight()
            while self._weight > self._most_records and (coldest := next(iter(self._bays))) != key:
                self._weight -= self._bays.pop(coldest).weight


def _weight(shard: Shard) -> int:
    return RECORDS_PER_SHARD + len(shard.nodes) + shard.text.bytes_held // BYTES_PER_RECORD


def _current(graph: Reader, caller: Caller, scope: Scope, bay: _Bay, model: "Model | None") -> list[Shard]:
    head, shards, behind = graph.head.sequence, [], []
    for circle in caller.circles:
        shard = bay.shards.get(circle)
        lag = head - shard.sequence if shard else 0
        if shard and head < shard.glimpsed:
            raise Outrun
        if graph.patience and (shard is None or lag > BRIEF_LAG or len(shard.nodes) > BRIEF_SIZE):
            raise Impatient
        # Vectors cost far more to make again than any catching up does.
        if shard is None or (not model and lag > BRIEF_LAG + bay.build_seconds[circle] * EVENTS_PER_SECOND):
            bay.shards.pop(circle, None)
            shard, started = Shard(scope, circle, model.new_vectors() if model else None), perf_counter()
            shard.build(graph)
            bay.shards[circle], bay.build_seconds[circle] = shard, perf_counter() - started
        elif lag:
            behind.append(shard)
        bay.shards.move_to_end(circle)
        shards.append(shard)
    if behind:
        _catch_up(graph, caller, scope, behind)
    return shards


def _catch_up(graph: Reader, caller: Caller, scope: Scope, shards: Sequence[Shard]) -> None:
    search = EventSearch(limit=LARGEST_SCAN_PAGE, visibilities=_FOLLOWED, where=scope.narrowing(caller.sight))
    after = min(shard.sequence for shard in shards)
    while True:
        events = graph.events(search._replace(after=after))
        for shard in shards:
            unseen = {
                record.id: record for event, record in events if record and event.sequence > shard.sequence
            }
            if unseen:
                shard.follow(graph, unseen.values())
        if len(events) < LARGEST_SCAN_PAGE:
            break
        after = events[-1][0].sequence
    for shard in shards:
        shard.finish(graph)
