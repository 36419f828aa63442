"""What a serving process does unasked, for each organization.

Every process does each chore, so one must claim its work in a transaction, and should first see by a read
whether there is any.
"""

from collections.abc import Callable
from typing import NamedTuple

from claimgraph.graph.access.errand import Errand
from claimgraph.graph.audit.checkpoints import sign_daily
from claimgraph.graph.erasure import retention
from claimgraph.graph.ledger import replies
from claimgraph.graph.notifications.courier import notify
from claimgraph.graph.work.approvals.grants import expire_lapsed
from claimgraph.graph.work.recovery import notice_lapses


class Chore(NamedTuple):
    work: Callable[[Errand], str | None]
    every_seconds: float
    can_rest: bool = False
    """Its work gives the instant at which it is next needed, if any. Only a longer ledger wakes it sooner."""
    gives_way: bool = False
    """It may be long, and loses little when it is cut short. So requests come first, and so does a stop."""


class Rest(NamedTuple):
    sequence: int
    until: str | None

    def lasts(self, sequence: int, now: str) -> bool:
        return sequence == self.sequence and (self.until is None or now < self.until)


def sweep_replies(errand: Errand) -> None:
    now = errand.now()
    while errand.read(lambda graph, _: replies.any_expired(graph, now)):
        errand.write(lambda tx, _: replies.sweep(tx))


CHORES = [
    Chore(retention.chore, 3600),
    Chore(sweep_replies, 600),
    Chore(notify, 2, can_rest=True),
    Chore(expire_lapsed, 10, can_rest=True),
    Chore(sign_daily, 600, gives_way=True),
    Chore(notice_lapses, 5, can_rest=True),
]
