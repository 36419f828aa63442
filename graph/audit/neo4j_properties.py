"""What Neo4j keeps beside each record and event. No digest covers it, yet it decides what a read finds."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING, cast

from claimgraph.cypher import statement
from claimgraph.graph.audit.faults import Faults
from claimgraph.graph.store.neo4j.properties import Unreadable, index_property
from claimgraph.graph.store.protocol import Event, Store, Version
from claimgraph.graph.store.records import index_keys

if TYPE_CHECKING:
    from claimgraph.graph.store.neo4j.engine import Neo4jStore

BATCH = 1000
LOOKS = 3
"""A statement that overlaps a commit can see half of it, so a record is at fault only if it stays so."""


class IndexProperties:
    def __init__(self, store: Store, org_id: str, faults: Faults) -> None:
        self._store, self._org_id, self._faults = cast("Neo4jStore", store), org_id, faults

    def checked(self, versions: Iterator[Version]) -> Iterator[Version]:
        """The same versions, each current one held against its node on the way."""
        while batch := self._next_batch(versions):
            suspects = [each for each in batch if each.ended is None and each.record.ledgered]
            for _ in range(LOOKS):
                suspects = suspects and self._misindexed(suspects)
            for version in suspects:
                self._faults.add(version.began, version.record.id, "is not indexed as its fields say")
            yield from batch

    def timed(self, events: Iterator[Event]) -> Iterator[Event]:
        """The same events. The last of each run with one time must be indexed by it, and none by another."""
        pairs = pairwise(chain(events, [None]))
        while batch := cast("list[tuple[Event, Event | None]]", list(islice(pairs, BATCH))):
            span = {"first": batch[0][0].sequence, "last": batch[-1][0].sequence}
            indexed = dict(
                self._store.query(statement("audit/time_properties"), org=self._org_id, **span)[0][0]
            )
            for event, following in batch:
                in_a_run = following is not None and following.at == event.at
                if indexed.get(event.sequence, event.at if in_a_run else None) != event.at:
                    self._faults.add(event.sequence, f"event {event.sequence}", "is not indexed by its time")
                yield event

    def _next_batch(self, versions: Iterator[Version]) -> list[Version]:
        try:
            return list(islice(versions, BATCH))
        except Unreadable as error:
            self._faults.add(None, error.record_id, "cannot be read as the type that it is stored as")
            raise

    def _misindexed(self, versions: list[Version]) -> list[Version]:
        asked = {"ids": [each.record.id for each in versions], "prefix": index_property("")}
        rows = self._store.query(statement("audit/index_properties"), org=self._org_id, **asked)[0][0]
        stored = {record_id: (salt, dict(pairs)) for record_id, salt, pairs in rows}

        def is_wrong(version: Version) -> bool:
            salt, properties = stored.get(version.record.id, (version.salt, None))
            due = index_keys(self._org_id, version.record)
            # A new salt means a write since the snapshot, which the next verification will check.
            return salt == version.salt and properties != {index_property(n): k.hex() for n, k in due.items()}

        return list(filter(is_wrong, versions))
