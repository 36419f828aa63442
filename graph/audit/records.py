"""What signing keeps between runs. Neither is ledgered, so signing adds nothing to what it signs."""

from claimgraph.graph.store.records import Record


class TreePage(Record):
    """The Merkle roots of whole blocks of events, so that those need not be read again."""

    prefix = "tree"
    noun = "tree_page"
    ledgered = False

    roots: str
    """In hexadecimal, one after another."""

    @classmethod
    def id_for(cls, org_id: str, number: int) -> str:
        return f"{cls.prefix}_{org_id}_{number}"


class DailyCheckpoint(Record):
    """The last one that the server signed unasked."""

    prefix = "daily"
    noun = "daily_checkpoint"
    ledgered = False

    document: str
    sent: bool = False

    @classmethod
    def id_for(cls, org_id: str) -> str:
        return f"{cls.prefix}_{org_id}"
