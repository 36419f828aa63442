"""Whose the files under the roots are. Bindings and notes both ask here before they read or write one."""

from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

from claimgraph.graph.access.caller import Caller, audience_of, audiences_containing
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.levels import Trust, highest, outranks
from claimgraph.graph.errors import Forbidden
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.spaces.knowledge.records import KnowledgeItem
from claimgraph.graph.spaces.records import Holding
from claimgraph.graph.spaces.sources.records import SourceBinding
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.reader import Reader

_HELD = ANYTHING.where(released=[None])


class Taker(NamedTuple):
    """The records that a path's text would become."""

    actor_id: str
    place: Place
    subject_id: str
    trust: Trust = "unverified"
    binding_id: str | None = None

    @classmethod
    def of(cls, record: SourceBinding | KnowledgeItem) -> "Taker":
        binding_id = record.id if isinstance(record, SourceBinding) else None
        return cls(record.actor_id, Place.of(record), record.subject_id, binding_id=binding_id)

    def holding(self, name: str) -> Holding:
        fields = self._asdict()
        return Holding(id=Holding.new_id(), path=name, **fields.pop("place")._asdict(), **fields)


class Custody:
    """Get a path's `name` first, outside any transaction, since that looks at the disk."""

    def __init__(self, errand: Errand) -> None:
        self._errand = errand
        self._taken: set[str] = set()

    def name(self, path: str | Path, field_name: str = "path") -> str:
        """One spelling for each real place: from the first root if it is under that, and otherwise whole."""
        real = self._errand.outside.path(self._errand.caller.org_id, path, field_name)
        return (real.relative_to(self._root) if real.is_relative_to(self._root) else real).as_posix()

    def enter(self, path: str | Path, taker: Taker) -> None:
        """Before each read. Only the first path, and a link that leads out of it, cost a transaction."""
        name = self.name(path)
        within = PurePosixPath(self._root, name)
        if self._taken.isdisjoint(map(str, (within, *within.parents))):
            self._errand.write(self.take_in, name, taker)
            self._taken.add(str(within))

    def require_takeable(self, graph: Reader, caller: Caller, name: str, taker: Taker) -> list[Holding]:
        """Gives the holdings that the path lies within."""
        wanted, path = taker.holding(name), self._compared(name)
        overlapping = [
            (holding, held)
            for holding in graph.scan(Holding, where=_HELD)
            if path.is_relative_to(held := self._compared(holding.path)) or held.is_relative_to(path)
        ]
        willing = [(holding, held) for holding, held in overlapping if _admits(holding, caller, wanted)]
        earlier: set[PurePosixPath] = set()
        for holding, held in overlapping:
            shared = held if held.is_relative_to(path) else path
            came_first = earlier.isdisjoint((shared, *shared.parents))
            earlier.add(held)
            # Its author may have shared the same files through another Space.
            if came_first and not any(
                other.actor_id == holding.actor_id and shared.is_relative_to(around)
                for other, around in willing
            ):
                raise Forbidden(
                    "The path overlaps one that was taken in earlier. Using it takes a key that can read "
                    "and write those records, and only their author can show them more widely."
                )
        return [holding for holding, held in overlapping if path.is_relative_to(held)]

    def take_in(self, tx: Transaction, caller: Caller, name: str, taker: Taker) -> None:
        wanted = taker.holding(name)
        if not any(_serves_for(each, wanted) for each in self.require_takeable(tx, caller, name, taker)):
            tx.add("path.taken_in", wanted, visibility="operator")

    def require_writable(
        self, graph: Reader, caller: Caller, name: str, item: KnowledgeItem, proposer: Trust
    ) -> None:
        """Whatever reads a file next would lend its own trust to the words that it finds there."""
        holdings = self.require_takeable(graph, caller, name, Taker.of(item))
        bindings = graph.get_many(SourceBinding, {each.binding_id for each in holdings if each.binding_id})
        notes = [note for note in graph.find(KnowledgeItem, "path", {name, item.path}) if note.live]
        readers: list[Holding | SourceBinding | KnowledgeItem] = [*holdings, *bindings.values(), *notes]
        read_at = highest(reader.trust for reader in readers)
        for whose, ceiling in (("this key's", caller.key.max_trust), ("its proposer's", proposer)):
            if outranks(read_at, ceiling):
                raise Forbidden(
                    f'The revision is for a file that is trusted above {whose} ceiling of "{ceiling}".'
                )

    @cached_property
    def _root(self) -> Path:
        return self._errand.outside.path(self._errand.caller.org_id, ".")

    def _compared(self, name: str) -> PurePosixPath:
        """Some file systems ignore case and how accents are composed, so this always does."""
        return PurePosixPath(normalize("NFC", (self._root / name).as_posix().casefold()))


def holdings(graph: Reader, caller: Caller) -> list[Holding]:
    return graph.find(Holding, where=caller.sight.where(released=[None]))


def release(tx: Transaction, caller: Caller, holding_id: str) -> Holding:
    """For the operator, when a path was taken by mistake. The next to use it takes it."""
    released = caller.fetch(tx, Holding, holding_id).but(released=True)
    tx.change("path.released", released, visibility="operator")
    return released


def _admits(holding: Holding, caller: Caller, wanted: Holding) -> bool:
    # An operator or a colleague who runs someone's binding does not lend it their authorship.
    own = holding.actor_id == wanted.actor_id == caller.principal_id
    return caller.reach.admits(holding) and (own or audience_of(holding) in audiences_containing(wanted))


def _serves_for(holding: Holding, wanted: Holding) -> bool:
    same = all(
        vars(holding)[name] == vars(wanted)[name] for name in ("project_id", "subject_id", "binding_id")
    )
    return same and audience_of(holding) == audience_of(wanted) and not outranks(wanted.trust, holding.trust)
