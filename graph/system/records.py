"""What an organization was last told of the service's health."""

from typing import Literal

from claimgraph.graph.store.records import Record

Problem = Literal["store_unavailable", "disk_low", "ledger_broken"]


class AnnouncedHealth(Record):
    """Lets several processes announce a change once. An organization that never had a problem has none."""

    prefix = "health"
    noun = "announced_health"
    ledgered = False

    problems: list[Problem] = []
    broken_sequence: int | None = None
    """The event that did not match the head. Later events are chained to that head, so it is kept here."""

    @classmethod
    def id_for(cls, org_id: str) -> str:
        return f"{cls.prefix}_{org_id}"
