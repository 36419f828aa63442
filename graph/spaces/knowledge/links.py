"""Where [[links]] lead. They are resolved when asked, among the notes of one Space that the caller sees."""

import posixpath
from collections import defaultdict
from dataclasses import dataclass

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.paging import Page, slice_of
from claimgraph.graph.evidence.records import COMPUTED
from claimgraph.graph.managed.reading import Listing
from claimgraph.graph.spaces.knowledge.files import SUFFIXES
from claimgraph.graph.spaces.knowledge.markdown import folded
from claimgraph.graph.spaces.knowledge.records import KnowledgeItem, Link
from claimgraph.graph.store.reader import Reader


@dataclass(slots=True)
class Connection:
    link: Link
    item_id: str | None
    """The note at the other end. Null for a link that leads to none."""
    path: str | None
    title: str | None

    @classmethod
    def to(cls, link: Link, item: KnowledgeItem | None) -> "Connection":
        return cls(link, item.id, item.path, item.title) if item else cls(link, None, None, None)


def links(graph: Reader, caller: Caller, item_id: str, page: Page) -> Listing[Connection]:
    item = caller.fetch(graph, KnowledgeItem, item_id)
    names = _Names(graph, caller, item)
    shown, cursor = slice_of(item.links, page.cursor, page.limit)
    return Listing([Connection.to(link, names.resolve(link, item)) for link in shown], cursor)


def backlinks(graph: Reader, caller: Caller, item_id: str, page: Page) -> Listing[Connection]:
    item = caller.fetch(graph, KnowledgeItem, item_id)
    names = _Names(graph, caller, item)
    own = {_key(posixpath.basename(name)) for name in (item.path, item.title, *item.aliases)}
    found = [
        Connection.to(link, note)
        for note in names.notes
        for link in note.links
        if _key(posixpath.basename(link.target)) in own
        and (end := names.resolve(link, note))
        and end.id == item.id
    ]
    return Listing(*slice_of(found, page.cursor, page.limit))


class _Names:
    def __init__(self, graph: Reader, caller: Caller, beside: KnowledgeItem) -> None:
        accepted = caller.sight.where(status=COMPUTED)
        self.notes = list(graph.scan(KnowledgeItem, "project_id", [str(beside.project_id)], accepted))
        self._at = {_key(note.path): note for note in self.notes}
        ranked = defaultdict(list)
        for note in self.notes:
            parts = _key(note.path).split("/")
            endings = ["/".join(parts[n:]) for n in range(len(parts))]
            for rank, names in enumerate((endings, note.aliases, [note.title])):
                for name in names:
                    ranked[_key(name)].append((rank, len(parts), note.path, note.id))
        notes = {note.id: note for note in self.notes}
        self._named = {name: notes[min(candidates)[-1]] for name, candidates in ranked.items()}

    def resolve(self, link: Link, origin: KnowledgeItem) -> KnowledgeItem | None:
        """Beside the note that links; or else by file name, alias or title, the shallowest first."""
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(origin.path), link.target))
        return self._at.get(_key(beside)) or self._named.get(_key(link.target).lstrip("/"))


def _key(name: str) -> str:
    stem, suffix = posixpath.splitext(name := folded(name))
    return stem if suffix in SUFFIXES else name
