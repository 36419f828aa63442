"""`claimgraph export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from claimgraph.api.cli import files
from claimgraph.api.cli.invocation import Invocation, given
from claimgraph.api.cli.options import KnownAt
from claimgraph.api.cli.terminal import progress_bar, show
from claimgraph.graph.errors import Invalid
from claimgraph.graph.wording import counted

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
    from claimgraph.graph.formats import exports
    from claimgraph.graph.formats.selection import Extent

    files.require_named(file, "An export")
    if not (notation := format or _BY_SUFFIX.get(file.suffix.lower())):
        raise Invalid(f"{file} ends in none of {_ENDINGS}. Name its notation with --format.")
    if notation not in exports.WRITERS:
        raise Invalid(f'There is no format "{notation}". Use {_FORMATS}.')
    files.require_new(file)
    query = given(Extent, lineage_of=lineage_of, impact_of=impact_of, space_id=space, known_at=known_at)
    with progress_bar("Exporting"):
        saved = cli.read(exports.save, query, notation, file, about=lineage_of or impact_of or space)
    contents = f"{counted(saved.records, 'record')} and {counted(saved.edges, 'edge')}"
    cli.answer(saved, lambda _: show(f"Exported {contents} to {file}."))
