"""A Space's document as a file of any size, written an entry at a time."""

from pathlib import Path

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.formats.space.exporting import Export
from claimgraph.graph.formats.whole_file import appearing_whole
from claimgraph.graph.store.reader import Reader


def save(graph: Reader, caller: Caller, space_id: str, path: Path) -> int:
    """Write a new file from this one read, or none at all. Gives its size."""
    export = Export(graph, caller, space_id)
    parts = export.parts()
    opening = export.empty_document().model_dump_json(indent=2, exclude_none=True, exclude=set(parts))
    with appearing_whole(path) as file:
        file.write(opening.removesuffix("\n}").encode())
        for name, entries in parts.items():
            file.write(f',\n  "{name}": ['.encode())
            separator = ""
            for entry in entries:
                text = entry.model_dump_json(indent=2, exclude_none=True)
                file.write(f"{separator}\n{text}".replace("\n", "\n    ").encode())
                separator = ","
            file.write(b"\n  ]" if separator else b"]")
        file.write(b"\n}\n")
        return file.tell()
