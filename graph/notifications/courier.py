"""The chore that makes notifications and sends what is due."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import monotonic

from claimgraph.graph.access.errand import Errand
from claimgraph.graph.notifications import channels, projection, queue
from claimgraph.graph.notifications.queue import Parcel

SENT_AT_ONCE = 16
FOUND_AT_ONCE = 1000
"""Each look at the queue passes over all that is held back, so it must find more than one batch."""
SECONDS_PER_ROUND = 1.5
"""A round begins nothing new after this, so that a long queue does not hold up a stop."""


def notify(errand: Errand) -> str | None:
    """Gives the instant at which there is next something to do."""
    deadline = monotonic() + SECONDS_PER_ROUND
    while monotonic() < deadline:
        more = projection.step(errand)
        ids, until = errand.read(lambda graph, _: queue.due(graph, errand.now(), FOUND_AT_ONCE))
        if not (ids or more):
            return until
        with ThreadPoolExecutor(SENT_AT_ONCE, "deliver") as pool:
            for first in range(0, len(ids), SENT_AT_ONCE):
                parcels = errand.write(queue.lease, ids[first : first + SENT_AT_ONCE])
                list(pool.map(partial(_deliver, errand), parcels))
                if monotonic() >= deadline:
                    break
    return errand.now()


def _deliver(errand: Errand, parcel: Parcel) -> None:
    result = channels.send(errand.outside, errand.caller.org_id, parcel.endpoint, parcel.delivery)
    errand.write(queue.record, parcel.delivery, result)
