"""A restore takes many commits. This record comes with the first and goes with the last."""

from claimgraph.graph.errors import Unavailable
from claimgraph.graph.store.protocol import Store
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record

MARKER_ID = "unfinished_restore"


class UnfinishedRestore(Record):
    prefix = "unfinished"
    noun = "unfinished_restore"
    ledgered = False

    attempt: str
    """Lets a restore notice that another has taken its place."""
    org_ids: list[str]
    """What it set out to load, which is all that a later attempt may remove. The first holds this record."""


def unfinished_restore(store: Store) -> UnfinishedRestore | None:
    if (org_id := store.locate(MARKER_ID)) is None:
        return None
    with store.read(org_id) as session:
        return Reader(org_id, session).get(UnfinishedRestore, MARKER_ID)


def require_whole(store: Store) -> None:
    if store.locate(MARKER_ID):
        raise Unavailable(
            "This store holds only part of a backup: a restore is still running, or was cut short. "
            "If it was cut short, run `claimgraph restore FILE` again, which starts afresh."
        )
