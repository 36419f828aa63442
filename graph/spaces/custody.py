"""Whose the files under the roots are. Bindings and notes both ask here before they read or write one."""

import posixpath
from functools import cached_property
from itertools import accumulate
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
        overlapping = self._overlapping(graph, path)
        willing = {(each.actor_id, held) for each, held in overlapping if _admits(each, caller, wanted)}
        earlier: set[str] = set()
        for holding, held in overlapping:
            around = _with_folders_around(max(held, path, key=len))
            came_first = earlier.isdisjoint(around)
            earlier.add(held)
            # Its author may have shared the same files through another Space.
            if came_first and not any((holding.actor_id, each) in willing for each in around):
                raise Forbidden(
                    "The path overlaps one that was taken in earlier. Using it takes a key that can read "
                    "and write those records, and only their author can show them more widely."
                )
        return [holding for holding, held in overlapping if path.startswith(held)]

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

    def _overlapping(self, graph: Reader, path: str) -> list[tuple[Holding, str]]:
        """Oldest first. Each note that was written outside a taken folder is a holding, so they are many."""
        paths = {
            holding_id: held
            for holding_id, name in graph.skim(Holding, ["path"], _HELD)
            if path.startswith(held := self._compared(name)) or held.startswith(path)
        }
        found = graph.get_many(Holding, paths.keys())
        return [(found[holding_id], held) for holding_id, held in paths.items()]

    def _compared(self, name: str) -> str:
        """Whole, and ending in a slash, so that a path begins with each folder that is around it.

        Some file systems ignore case and how accents are composed, so this always does.
        """
        whole = posixpath.normpath(posixpath.join(self._root, name))
        return normalize("NFC", whole.casefold()).rstrip("/") + "/"


def holdings(graph: Reader, caller: Caller) -> list[Holding]:
    return graph.find(Holding, where=caller.sight.where(released=[None]))


def release(tx: Transaction, caller: Caller, holding_id: str) -> Holding:
    """For the operator, when a path was taken by mistake. The next to use it takes it."""
    released = caller.fetch(tx, Holding, holding_id).but(released=True)
    tx.change("path.released", released, visibility="operator")
    return released


def _with_folders_around(compared: str) -> list[str]:
    return list(accumulate(f"{part}/" for part in compared.split("/")[:-1]))


def _admits(holding: Holding, caller: Caller, wanted: Holding) -> bool:
    # An operator or a colleague who runs someone's binding does not lend it their authorship.
    own = holding.actor_id == wanted.actor_id == caller.principal_id
    return caller.reach.admits(holding) and (own or audience_of(holding) in audiences_containing(wanted))


def _serves_for(holding: Holding, wanted: Holding) -> bool:
    same = all(
        vars(holding)[name] == vars(wanted)[name] for name in ("project_id", "subject_id", "binding_id")
    )
    return same and audience_of(holding) == audience_of(wanted) and not outranks(wanted.trust, holding.trust)
