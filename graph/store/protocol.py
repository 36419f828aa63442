"""What an engine must do. Operations take batches, since on a server each one is a round trip."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from claimgraph.graph.errors import Unavailable
from claimgraph.graph.store.filters import ANYTHING, Filter
from claimgraph.graph.store.migrations import Plan
from claimgraph.graph.store.patience import Patience
from claimgraph.graph.store.records import EVERY, Record

SCHEMA_VERSION = 1

Direction = Literal["upstream", "downstream"]


class Outdated(Unavailable):
    """The store must be migrated before it is used."""


class Overtaken(Exception):
    """Another process wrote to the organization during a `lengthy` session, which has written nothing."""


def require_readable(schema_version: int, place: str, *, outdated: bool = False) -> None:
    """`outdated` admits an older store, for whoever is about to migrate it."""
    if schema_version < SCHEMA_VERSION and not outdated:
        raise Outdated(
            f"The store at {place} has schema {schema_version}, and must be migrated to {SCHEMA_VERSION}. "
            "Any claimgraph command does that, after a backup."
        )
    if schema_version > SCHEMA_VERSION:
        raise Unavailable(
            f"The store at {place} was written by a newer claimgraph (schema {schema_version}; "
            f"this one reads up to {SCHEMA_VERSION}). Upgrade claimgraph to open it."
        )


class Head(NamedTuple):
    """The end of an organization's ledger."""

    sequence: int = 0
    hash: bytes = b""
    at: str = ""
    access_sequence: int = 0
    """The last event that could change what a key may do."""


class Event(NamedTuple):
    sequence: int
    at: str
    kind: str
    actor_id: str
    resource_type: str
    resource_id: str
    visibility: str
    payload: str | None
    """A JSON object. It never holds users' text."""
    causation_id: str | None
    correlation_id: str | None
    digests: bytes
    """32 bytes for each version that the event wrote."""
    previous: bytes
    """The hash of the event before."""

    @property
    def id(self) -> str:
        return f"evt_{self.sequence:012x}{self.previous[:10].hex()}"


class Version(NamedTuple):
    """A record as it stood from the event `began` until the event `ended`."""

    record: Record
    body: str
    salt: bytes
    began: int
    born: int | None = None
    """When the node's first version began. Unset in `Changes.changed`, where the engine knows it."""
    ended: int | None = None


class Edge(NamedTuple):
    """A typed edge. At any moment there is at most one of a type between two nodes."""

    source: str
    type: str
    target: str
    properties: str | None = None
    """A JSON object of strings, in canonical form."""


class EdgeVersion(NamedTuple):
    edge: Edge
    salt: bytes
    began: int
    ended: int | None = None


@dataclass(slots=True)
class Changes:
    """What to write, in the order of these fields. No node or edge is in one list twice."""

    added: list[Version] = field(default_factory=list)
    changed: list[Version] = field(default_factory=list)
    """Each ends the node's current version, which is kept if the record is ledgered."""
    past: list[Version] = field(default_factory=list)
    """Ended versions of nodes that exist. Only a restore has these."""
    unlinked: list[tuple[Edge, int]] = field(default_factory=list)
    """Current edges, each with the sequence at which it ends."""
    linked: list[EdgeVersion] = field(default_factory=list)
    rewritten: list[Version] = field(default_factory=list)
    """Each takes the place of the version that began with it, of which nothing is kept. Only for erasure."""
    rewritten_edges: list[EdgeVersion] = field(default_factory=list)
    deleted: list[Record] = field(default_factory=list)
    """Nodes to remove with their history and edges."""
    events: list[Event] = field(default_factory=list)


class Search(NamedTuple):
    """Records of one type whose index `by` has one of `values`, oldest first.

    Records that one event made come in the order of their ids. Indexes describe the present, so with
    `known_at` use one whose value never changes.
    """

    label: str
    by: str = EVERY
    values: Collection[str] = ("",)
    where: Filter = ANYTHING
    after: str | None = None
    """The id of a stored record; only later ones are found."""
    limit: int | None = None
    known_at: int | None = None


class Walk(NamedTuple):
    """Everything reachable from `start`. A node that `where` refuses is neither given nor passed through."""

    start: Collection[str]
    types: Collection[str]
    direction: Direction
    depth: int | None = None
    limit: int | None = None
    where: Filter = ANYTHING
    known_at: int | None = None


class Subgraph(NamedTuple):
    nodes: dict[str, Record]
    """Nearest first, then oldest first."""
    depths: dict[str, int]
    edges: list[Edge]
    """In no order: each edge between these nodes that leads on from one nearer than `depth`."""


class EventSearch(NamedTuple):
    """Events in ledger order. `where` applies to the record that an event is about."""

    after: int = 0
    limit: int | None = None
    sequences: Collection[int] | None = None
    kinds: Collection[str] | None = None
    visibilities: Collection[str] | None = None
    where: Filter = ANYTHING
    about: Collection[str] | None = None
    """Only events about these records. Unlike `where`, it passes over the others without reading them."""
    kind_prefix: str = ""
    through: int | None = None
    """The last sequence to look at."""


class Session(Protocol):
    """One organization's graph, as it stood at `head`, with this session's own writes."""

    head: Head
    page_size: int
    """How many records it is quickest to take at a time, when many are wanted."""

    def get(self, ids: Collection[str], known_at: int | None = None) -> list[Record]: ...

    def find(self, search: Search) -> list[Record]: ...

    def skim(self, search: Search, fields: Sequence[str]) -> list[list[Any]]:
        """`find`, giving ids and these fields. Of a field that is not text, engines agree only on truth."""

    def count(self, search: Search) -> int: ...

    def tally(self, search: Search, field: str) -> dict[str, int]:
        """How many of the records have each value of a text field."""

    def walk(self, walk: Walk) -> Subgraph: ...

    def links(
        self, ids: Collection[str], types: Collection[str], direction: Direction, known_at: int | None = None
    ) -> list[Edge]:
        """The edges that lead on from these nodes, in no order, without reading any node."""

    def versions(self, *ids: str) -> list[Version]:
        """Every version of these nodes, oldest first."""

    def edge_versions(self, ids: Collection[str]) -> list[EdgeVersion]:
        """Every edge that has ever led to or from these nodes, once each, in no order."""

    def events(self, search: EventSearch) -> Sequence[tuple[Event, Record | None]]:
        """Each event with the record that it is about, as that stands at the head."""

    def ledger(self, after: int, limit: int) -> list[Event]:
        """The next events, in a fraction of the time that it takes to read their records too."""

    def sequence_at(self, instant: str) -> int:
        """The last event at or before an instant, or 0."""

    def all_versions(self) -> Iterator[Version]:
        """Streams every version. Those that have not ended come first, in the order of their nodes' birth."""

    def all_edges(self) -> Iterator[EdgeVersion]:
        """Streams every version of every edge."""

    def write(self, changes: Changes, head: Head) -> None: ...


class Store(Protocol):
    """Failures of the engine leave a session as `Unavailable`, and an id that is taken as `Conflict`.

    Given `patience`, a session raises `Impatient` sooner than wait for a lock, a network or a long query.
    """

    engine: str

    def read(self, org_id: str, patience: Patience | None = None) -> AbstractContextManager[Session]: ...

    def write(
        self, org_id: str, patience: Patience | None = None, *, lengthy: bool = False
    ) -> AbstractContextManager[Session]:
        """Holds the organization's head, and commits durably unless the block raises.

        A `lengthy` session holds up no other organization before its first write, which may be `Overtaken`.
        """

    def organizations(self) -> list[str]: ...

    def sequences(self) -> dict[str, int]:
        """How long each organization's ledger is."""

    def locate(self, record_id: str) -> str | None:
        """The organization that holds a record. Ids are unique across the store."""

    def clear(self, last: str) -> None:
        """Remove every organization. If that is cut short, the record `last` is still there."""

    def scrub(self) -> None:
        """Clear from the engine's files, as far as it allows, whatever has been rewritten or deleted."""

    def migrate(self, plan: Plan) -> None:
        """Run the planned migrations and record the new version, all in one transaction."""

    def close(self) -> None: ...
