"""What the branches that have not expired share with their ancestors, which must not expire before them."""

from collections import defaultdict
from collections.abc import Iterable

from claimgraph.graph.access.records import Owned
from claimgraph.graph.spaces.records import Message, Session, SessionSummary
from claimgraph.graph.store.protocol import EventSearch
from claimgraph.graph.store.reader import Reader


class Shared:
    """Read once for a whole sweep, and then kept up from the ledger.

    It only grows, so a write that is taken back can at worst spare something until the next sweep.
    """

    def __init__(self, before: str) -> None:
        self._before = before
        self._sequence: int | None = None
        self._through: dict[str, int] = {}
        """Each ancestor that lends anything, and the last position that it lends: 0 for only a title."""

    def read(self, graph: Reader) -> None:
        """Never in a transaction, whose head may yet be rolled back."""
        if self._sequence is None:
            self._add(graph, graph.scan(Session))
        else:
            self.catch_up(graph)
        self._sequence = graph.head.sequence

    def catch_up(self, graph: Reader) -> None:
        if self._sequence is not None:
            events = graph.events(EventSearch(after=self._sequence, kind_prefix="session."))
            self._add(graph, (record for _, record in events if isinstance(record, Session)))

    def lends(self, record: Owned) -> bool:
        return record.id in self._through

    def unshared_parts(self, graph: Reader, records: Iterable[Owned]) -> list[Owned]:
        """What can go from those that lend. Each stays itself, so that a later sweep finds the rest."""
        lenders = [each for each in records if isinstance(each, Session) and self.lends(each)]
        slots = [
            slot
            for each in lenders
            for slot in each.own_slots[max(self._through[each.id] - each.inherited, 0) :]
        ]
        parts: list[Owned] = [
            *graph.find(Message, "slot", slots),
            *graph.find(SessionSummary, "session_id", [each.id for each in lenders]),
        ]
        return [each for each in parts if not each.erased_at]

    def _add(self, graph: Reader, sessions: Iterable[Session]) -> None:
        titled = set[tuple[str, str]]()
        for each in sessions:
            if each.parent_id and not each.erased_at and self._lives(each):
                titled.add((each.parent_id, each.title))
                for stretch in each.inherits:
                    self._lend(stretch.session_id, stretch.through)
        self._trace_titles(graph, titled)

    def _lives(self, session: Session) -> bool:
        return session.status == "open" or session.updated_at >= self._before

    def _lend(self, session_id: str, through: int) -> None:
        self._through[session_id] = max(through, self._through.get(session_id, 0))

    def _trace_titles(self, graph: Reader, level: set[tuple[str, str]]) -> None:
        """Erasing a session takes every title that it has had from the branches that it passed down to."""
        titles, parents = defaultdict[str, set[str]](set), dict[str, str | None]()
        asked = set[tuple[str, str]]()
        while level := level - asked:
            for version in graph.versions(*{holder for holder, _ in level if holder not in parents}):
                fields = vars(version.record)
                titles[fields["id"]].add(fields["title"])
                parents[fields["id"]] = fields["parent_id"]
            passed_down = [(holder, title) for holder, title in level if title in titles[holder]]
            for holder, _ in passed_down:
                self._lend(holder, 0)
            asked |= level
            level = {(parent, title) for holder, title in passed_down if (parent := parents[holder])}
