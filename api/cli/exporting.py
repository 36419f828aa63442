"""`claimgraph export`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from claimgraph.api.cli.invocation import Invocation, given
from claimgraph.api.cli.options import KnownAt
from claimgraph.api.cli.terminal import counted, show
from claimgraph.graph.errors import Invalid

_BY_SUFFIX = {".json": "json", ".provn": "provn", ".ttl": "turtle"}


def export(
    cli: Invocation,
    file: Annotated[Path, Argument(help="A new file to write, ending in .json, .provn or .ttl.")],
    lineage_of: Annotated[str | None, Option(metavar="ID", help="Only what this record came from.")] = None,
    space: Annotated[str | None, Option(metavar="ID", help="Only this Space, and what it came from.")] = None,
    format: Annotated[str | None, Option(help="json, provn or turtle, whatever the file's name.")] = None,
    known_at: KnownAt = None,
) -> None:
    """Write the organization, a Space or a lineage as W3C PROV, with everyone's private records in it."""
    from claimgraph.graph.formats import prov
    from claimgraph.graph.formats.prov_selection import ProvQuery, select

    prov.require_library()
    if str(file) == "-":
        raise Invalid("An export is written to a file, and not to standard output. Name one.")
    if not (notation := format or _BY_SUFFIX.get(file.suffix.lower())):
        raise Invalid(f"{file} does not end in .json, .provn or .ttl. Name its notation with --format.")
    if file.exists():
        raise Invalid(f"{file} already exists. Choose another name.")
    query = given(ProvQuery, format=notation, lineage_of=lineage_of, space_id=space, known_at=known_at)
    selection = cli.read(select, query, None, about=lineage_of or space)
    content = prov.render(selection)
    try:
        with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(content)
    except OSError as error:
        raise Invalid(f"{file} cannot be written: {error.strerror}.") from None
    records, edges = len(selection.records), len(selection.edges)
    cli.answer(
        {
            "file": str(file),
            "bytes": len(content),
            "records": records,
            "edges": edges,
            "view": selection.view,
        },
        lambda _: show(f"Exported {counted(records, 'record')} and {counted(edges, 'edge')} to {file}."),
    )
