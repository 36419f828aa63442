"""Counts requests for Prometheus. Its client's own counters take locks, so it only writes the answer.

Labels are operations and statuses, which no caller chooses.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from secrets import token_hex
from threading import Lock
from typing import TYPE_CHECKING, Any

import orjson

from claimgraph.graph.ledger.commands import Ledger
from claimgraph.graph.system.diagnostics import Diagnostics

if TYPE_CHECKING:
    from prometheus_client import Metric

SHARED_FOLDER_VARIABLE = "_CLAIMGRAPH_METRICS_FOLDER"
"""How `serve` tells its workers where to pool their counts."""
PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"
BOUNDS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0)

Tallies = defaultdict[Any, list[float]]
"""Each holds a count for every bound and for beyond the last, and then the sum of the seconds."""


def _tallies() -> Tallies:
    return defaultdict(lambda: [0.0] * (len(BOUNDS) + 2))


class Meter:
    """One process's counts. Workers that share a folder each keep a file in it, and answer with the sum."""

    def __init__(self, ledger: Ledger, shared: Path | None = None) -> None:
        self._ledger, self._requests = ledger, _tallies()
        # A worker that dies leaves its file, so no total ever falls.
        self._file = shared and shared / f"{token_hex(8)}.json"
        self._publishing, self._published = Lock(), b""

    def note(self, operation: str, status: int, seconds: float) -> None:
        """Only for the event loop's thread."""
        tally = self._requests[operation, status]
        tally[bisect_left(BOUNDS, seconds)] += 1
        tally[-1] += seconds

    def publish(self) -> None:
        with self._publishing:
            if self._file and (counts := self._counts()) != self._published:
                draft = self._file.with_suffix(".draft")
                draft.write_bytes(counts)
                draft.replace(self._file)
                self._published = counts

    def exposition(self, store: Diagnostics | None) -> bytes:
        """`store` is None while the store does not answer."""
        from prometheus_client import generate_latest

        self.publish()
        pooled = [each.read_bytes() for each in self._file.parent.glob("*.json")] if self._file else None
        return generate_latest(_Scrape(list(map(orjson.loads, pooled or [self._counts()])), store))

    def _counts(self) -> bytes:
        requests = [[*labels, tally] for labels, tally in self._requests.copy().items()]
        ledger = self._ledger
        return orjson.dumps(
            {"requests": requests, "commits": ledger.commits, "seconds": ledger.commit_seconds}
        )


class _Scrape:
    def __init__(self, workers: list[dict[str, Any]], store: Diagnostics | None) -> None:
        self._workers, self._store = workers, store

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client import core

        answered, durations = defaultdict[tuple[str, str], float](float), _tallies()
        for operation, status, tally in (row for worker in self._workers for row in worker["requests"]):
            answered[operation, str(status)] += sum(tally[:-1])
            durations[operation] = [a + b for a, b in zip(durations[operation], tally, strict=True)]

        requests = core.CounterMetricFamily(
            "claimgraph_requests", "Requests answered.", labels=["operation", "status"]
        )
        for labels, count in sorted(answered.items()):
            requests.add_metric(labels, count)
        yield requests
        latency = core.HistogramMetricFamily(
            "claimgraph_request_seconds", "Time until an answer is ready to send.", labels=["operation"]
        )
        for operation, (*counts, seconds) in sorted(durations.items()):
            buckets = zip([*map(str, BOUNDS), "+Inf"], accumulate(counts), strict=True)
            latency.add_metric([operation], list(buckets), seconds)
        yield latency
        commits, seconds = (sum(worker[name] for worker in self._workers) for name in ("commits", "seconds"))
        yield core.SummaryMetricFamily("claimgraph_commit_seconds", "Commits to the store.", commits, seconds)

        gauges: list[tuple[str, str, int | None]] = [("store_up", "Whether it answers.", bool(self._store))]
        if store := self._store:
            gauges += [
                ("organizations", "Organizations in the store.", len(store.ledgers)),
                ("ledger_events", "Events in all ledgers.", sum(head.sequence for head in store.ledgers)),
                ("store_bytes", "Size of the embedded store.", store.store_bytes),
                ("disk_free_bytes", "Space left beside the embedded store.", store.free_bytes),
            ]
        for name, about, value in gauges:
            if value is not None:
                yield core.GaugeMetricFamily(f"claimgraph_{name}", about, value)
