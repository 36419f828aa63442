"""Times for tests, taken from the real clock."""

import time
from datetime import timedelta

from claimgraph.graph import clock
from claimgraph.graph.service import ClaimGraph


def this_moment():
    """A time after all that has been written, and before all that will be."""
    moment = clock.now()
    time.sleep(0.002)
    return moment


def from_now(**by):
    return clock.shifted(clock.now(), timedelta(**by))


def ahead(graph, **by):
    """The same store, to a process whose clock is ahead."""
    return ClaimGraph(graph.store, lambda: from_now(**by))
