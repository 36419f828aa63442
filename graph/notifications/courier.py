"""The chore that makes notifications and sends what is due."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import monotonic

from claimgraph.graph.access.errand import Errand
from claimgraph.graph.notifications import channels, projection, queue
from claimgraph.graph.notifications.queue import Parcel

SENT_AT_ONCE = 16
SECONDS_PER_ROUND = 1.5
"""A round begins nothing new after this, so that a long queue does not hold up a stop."""


def notify(errand: Errand) -> bool:
    """Says whether anything is left, to project or to send later."""
    deadline = monotonic() + SECONDS_PER_ROUND
    while monotonic() < deadline:
        more = projection.step(errand)
        ids, until = errand.read(lambda graph, _: queue.due(graph, errand.now(), SENT_AT_ONCE))
        if ids:
            with ThreadPoolExecutor(SENT_AT_ONCE, "deliver") as pool:
                list(pool.map(partial(_deliver, errand), errand.write(queue.lease, ids)))
        elif not more:
            return until is not None
    return True


def _deliver(errand: Errand, parcel: Parcel) -> None:
    result = channels.send(errand.outside, errand.caller.org_id, parcel.endpoint, parcel.delivery)
    errand.write(queue.record, parcel.delivery, result)
