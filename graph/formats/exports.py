"""A selection in any notation: as a route's answer, or as a file of any size."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import IO, Any, TypeVar

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.formats import prov, subgraphs
from claimgraph.graph.formats.selection import Extent, Selection, select, streamed
from claimgraph.graph.formats.whole_file import appearing_whole
from claimgraph.graph.store.reader import Reader

T = TypeVar("T")

WRITERS: dict[str, Callable[[Selection, Any, IO[bytes]], None]] = {
    **dict.fromkeys(prov.MEDIA_TYPES, prov.write),
    **dict.fromkeys(subgraphs.MEDIA_TYPES, subgraphs.write),
}
BUILT_WHOLE = {
    "json": (
        prov.MOST_IN_JSON,
        "That is the limit for PROV-JSON. PROV-N (.provn) and Turtle (.ttl) have none.",
    ),
    "svg": (subgraphs.MOST_DRAWN, "That is the limit for a picture. GraphML (.graphml) has none."),
}


@dataclass(slots=True)
class Saved:
    file: str
    bytes: int
    records: int
    edges: int
    view: View


def render(selection: Selection, notation: str) -> bytes:
    WRITERS[notation](selection, notation, document := BytesIO())
    return document.getvalue()


def save(graph: Reader, caller: Caller, query: Extent, notation: str, path: Path) -> Saved:
    """Write a new file from this one read, or none at all."""
    written = Counter[str]()

    def counted(noun: str, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            written[noun] += 1
            yield item

    with appearing_whole(path) as file, _selected(graph, caller, query, notation) as selection:
        records, edges = counted("records", selection.records), counted("edges", selection.edges)
        WRITERS[notation](selection._replace(records=records, edges=edges), notation, file)
        size = file.tell()
    return Saved(str(path), size, written["records"], written["edges"], selection.view)


def _selected(
    graph: Reader, caller: Caller, query: Extent, notation: str
) -> AbstractContextManager[Selection]:
    if notation in BUILT_WHOLE:
        return nullcontext(select(graph, caller, query, *BUILT_WHOLE[notation]))
    return streamed(graph, caller, query)
