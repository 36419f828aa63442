"""`claimgraph space export` and `claimgraph space import`, which have no limit on a Space's size."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from claimgraph.api.cli import files
from claimgraph.api.cli.file_kinds import expecting
from claimgraph.api.cli.invocation import Invocation, given
from claimgraph.api.cli.terminal import show
from claimgraph.graph.errors import Invalid
from claimgraph.graph.wording import counted


def export_space(
    cli: Invocation,
    space_id: Annotated[str, Argument(metavar="ID", help="The Space's id.")],
    file: Annotated[Path, Argument(help="A new file to write, such as kiln.json.")],
) -> None:
    """Write a Space, with everyone's private records in it, to one JSON file."""
    from claimgraph.graph.formats.space import saving

    files.require_named(file, "An export")
    files.require_new(file)
    written = {"file": str(file), "bytes": cli.read(saving.save, space_id, file, about=space_id)}
    cli.answer(written, lambda _: show(f"Exported {space_id} to {file} ({written['bytes']:,} bytes)."))


def import_space(
    cli: Invocation,
    file: Annotated[Path, Argument(help="An export, or a saved answer of the export route.")],
    name: Annotated[str | None, Option(help="Another name for the new Space.")] = None,
    visibility: Annotated[str, Option(help="private, team or organization.")] = "private",
    workspace: Annotated[str | None, Option(help="The id of the workspace to put it in.")] = None,
) -> None:
    """Make a new Space from an export."""
    from claimgraph.graph.formats.space import importing
    from claimgraph.graph.inputs import parse_json_object

    with expecting(file, "space"):
        saved = parse_json_object(files.read(file), str(file))
        document = saved.get("data", saved)
        if not (isinstance(document, dict) and document.get("format") == "claimgraph.space"):
            raise Invalid(f"{file} is not the export of a Space.")
    asked = given(
        importing.SpaceImport, document=document, name=name, visibility=visibility, workspace_id=workspace
    )
    made = cli.graph.perform(cli.operator(create=True), importing.import_space, asked)
    lines = [f"Imported {file} as the {visibility} Space {made.space_id}."]
    lines += [f"  {part.replace('_', ' ')}: {count:,}" for part, count in made.counts.items() if count]
    lines += [
        f"Dropped {counted(count, 'reference')} in {field} to what is outside the Space."
        for field, count in made.dropped.items()
    ]
    cli.answer(made, lambda _: show(*lines))
