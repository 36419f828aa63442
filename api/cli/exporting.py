"""`claimgraph export`."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from claimgraph.api.cli.invocation import Invocation, given
from claimgraph.api.cli.options import KnownAt
from claimgraph.api.cli.terminal import counted, show
from claimgraph.graph.errors import Invalid

if TYPE_CHECKING:
    from claimgraph.graph.formats.selection import Selection

_BY_SUFFIX = {
    ".json": "json",
    ".provn": "provn",
    ".ttl": "turtle",
    ".graphml": "graphml",
    ".csv": "csv",
    ".svg": "svg",
}
_ENDINGS = ", ".join(_BY_SUFFIX)
_FORMATS = "json, provn or turtle for W3C PROV; or graphml, node-link, csv or svg"


def export(
    cli: Invocation,
    file: Annotated[Path, Argument(help=f"A new file to write, ending in one of {_ENDINGS}.")],
    lineage_of: Annotated[str | None, Option(metavar="ID", help="Only what this record came from.")] = None,
    impact_of: Annotated[str | None, Option(metavar="ID", help="Only what came of this record.")] = None,
    space: Annotated[str | None, Option(metavar="ID", help="Only this Space, and what it came from.")] = None,
    format: Annotated[str | None, Option(help=f"Whatever the file's name: {_FORMATS}.")] = None,
    known_at: KnownAt = None,
) -> None:
    """Write the organization, a Space, a lineage or an impact, with everyone's private records in it."""
    from claimgraph.graph.formats.selection import Extent, select

    if str(file) == "-":
        raise Invalid("An export is written to a file, and not to standard output. Name one.")
    if not (notation := format or _BY_SUFFIX.get(file.suffix.lower())):
        raise Invalid(f"{file} ends in none of {_ENDINGS}. Name its notation with --format.")
    render = _renderer(notation)
    if file.exists():
        raise Invalid(f"{file} already exists. Choose another name.")
    query = given(Extent, lineage_of=lineage_of, impact_of=impact_of, space_id=space, known_at=known_at)
    selection = cli.read(select, query, None, about=lineage_of or impact_of or space)
    content = render(selection)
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


def _renderer(notation: str) -> "Callable[[Selection], bytes]":
    from claimgraph.graph.formats import prov, subgraphs

    if notation in subgraphs.MEDIA_TYPES:
        return partial(subgraphs.render, notation=notation)
    if notation in prov.MEDIA_TYPES:
        prov.require_library()
        return partial(prov.render, notation=notation)
    raise Invalid(f'There is no format "{notation}". Use {_FORMATS}.')
