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


class Courier:
    def __init__(self) -> None:
        self._idle: dict[str, tuple[bytes, str | None]] = {}
        """For each organization, the head at which there was nothing to do, and until when that holds."""

    def __call__(self, errand: Errand) -> None:
        org_id, deadline = errand.caller.org_id, monotonic() + SECONDS_PER_ROUND
        while monotonic() < deadline:
            head, now = errand.read(lambda graph, _: graph.head.hash), errand.now()
            seen, until = self._idle.get(org_id, (None, None))
            if seen == head and (until is None or now < until):
                return
            more = projection.step(errand)
            ids, until = errand.read(lambda graph, _: queue.due(graph, errand.now(), SENT_AT_ONCE))
            if ids:
                with ThreadPoolExecutor(SENT_AT_ONCE, "deliver") as pool:
                    list(pool.map(partial(_deliver, errand), errand.write(queue.lease, ids)))
            elif not more:
                self._idle[org_id] = head, until
                return


def _deliver(errand: Errand, parcel: Parcel) -> None:
    result = channels.send(errand.outside, errand.caller.org_id, parcel.endpoint, parcel.delivery)
    errand.write(queue.record, parcel.delivery, result)
