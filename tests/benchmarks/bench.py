"""One store of one size, its server, and the ways to measure them."""

import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import httpx

from claimgraph.graph.store.sqlite.engine import FILE_NAME
from tests.benchmarks.load import rate
from tests.benchmarks.results import duration, rounded
from tests.client import Client, data
from tests.servers import new_owner, serving_as_process

NEO4J_WARMING_SECONDS = 6
"""It plans each statement on first use, and Java compiles what runs often."""
CACHED_SECONDS = 10


class Bench:
    def __init__(self, settings, scratch, workload, claims, rounds, floor, results):
        self.settings, self.scratch, self.workload, self.claims = settings, scratch, workload, claims
        self.rounds, self.floor, self._results = rounds, floor, results
        self.column = f"{'Neo4j' if settings.neo4j else 'SQLite'}, {claims:,}"
        self.issued = new_owner(settings)
        self.settings.org = self.issued["org_id"]
        self._cached_at = -CACHED_SECONDS

    def cache_store(self):
        """A virtual machine may drop file pages that lie idle, however much memory is free.

        A large store would then be timed on the disk, and a small one in memory.
        """
        if not self.settings.neo4j and time.monotonic() - self._cached_at >= CACHED_SECONDS:
            # In another process, since closing a file here would drop this one's locks on it.
            subprocess.run(["cat", self.settings.folder / FILE_NAME], stdout=subprocess.DEVNULL, check=True)
            self._cached_at = time.monotonic()

    @contextmanager
    def serving(self, *arguments):
        with (
            serving_as_process(self.settings, *arguments) as self.server,
            httpx.Client(base_url=self.server.url, timeout=3600, trust_env=False) as http,
        ):
            self.client = Client(http, self.issued)
            data(self.client.get("/v1/principal"))
            self.cache_store()
            yield

    def row(self, section, name, cell, target=""):
        self._results.add(section, name, self.column, cell, target)

    def rate_row(self, name, per_second, target="", ratio=None):
        ratio = ratio or per_second / self.floor.recent(16)
        self.row("Rate, and its share of the floor's", name, f"{per_second:,.0f}/s ({ratio:.2f})", target)

    def time_row(self, name, seconds, target="", ratio=None, section="Time"):
        ratio = ratio or seconds * self.floor.recent(1)
        cell = f"{duration(seconds)} ({rounded(ratio)})"
        self.row(f"{section}, and its multiple of the floor's", name, cell, target)

    def memory_row(self, doing, target="300 MiB"):
        self.row("Size", f"Peak memory {doing}", f"{peak_mebibytes(self.server)} MiB", target)

    def load_row(self, name, request, connections, target="", *, may_repeat=True):
        """Load and floor take turns. `request` gives a new (method, path, body or None[, key])."""

        def load(seconds, expected_rate):
            requests = [request() for _ in range(int(seconds * expected_rate) + 500)]
            self.cache_store()
            options = {"connections": connections, "seconds": seconds, "may_repeat": may_repeat}
            return rate(self.server.url, self.client.secret, requests, **options)

        warm = load(NEO4J_WARMING_SECONDS if self.settings.neo4j else 1, 2 * self.floor.recent(16))
        rates, ratios = [], []
        for _ in range(self.rounds):
            rates.append(load(1, 5 * max([warm, *rates])))
            ratios.append(rates[-1] / self.floor.measure(connections))
        if connections == 1:
            self.time_row(name, 1 / median(rates), target, 1 / median(ratios))
        else:
            self.rate_row(name, median(rates), target, median(ratios))


def timed(act, times=1):
    """The median seconds that an act takes, and what it last gave."""
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        given = act()
        taken.append(time.perf_counter() - started)
    return median(taken), given


def timed_request(send, times=1):
    seconds, response = timed(send, times)
    return seconds, data(response)


def peak_mebibytes(process):
    """So far, as Linux reports it. A process that has just ended has no figure."""
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return round(int(peak[1]) / 1024) if peak else 0
