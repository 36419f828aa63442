"""`claimgraph backup` and `claimgraph restore`."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from claimgraph.api.cli import files
from claimgraph.api.cli.file_kinds import expecting
from claimgraph.api.cli.invocation import Invocation
from claimgraph.api.cli.terminal import progress_bar, show
from claimgraph.graph.errors import Invalid
from claimgraph.graph.wording import counted

if TYPE_CHECKING:
    from claimgraph.graph.formats.backup.archive import Contents


def backup(
    cli: Invocation,
    file: Annotated[Path, Argument(help="The file to write, such as monday.backup.gz.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier backup of that name.")] = False,
) -> None:
    """Write the whole store, with its history, to one file. A server may be running."""
    from claimgraph.graph.formats.backup.saving import back_up
    from claimgraph.graph.system.backups import note_backup

    files.require_named(file, "A backup")
    cli.require_store()
    _require_no_narrowing(cli, cli.graph.store.organizations())
    with progress_bar("Backing up") as progress:
        contents = back_up(cli.graph, file, progress, overwrite=overwrite)
    note_backup(cli.graph, file, contents)
    _answer(cli, file, contents, f"Backed up {cli.settings.place} to {file} ({file.stat().st_size:,} bytes).")


def restore(
    cli: Invocation,
    file: Annotated[Path, Argument(help="A file that `claimgraph backup` wrote, on either engine.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Check the file, and open no store.")] = False,
) -> None:
    """Load a backup into an empty store."""
    from claimgraph.graph.formats.backup import restoring
    from claimgraph.graph.formats.backup.archive import Archive
    from claimgraph.graph.system.backups import note_origin

    with expecting(file, "backup"):
        archive = Archive(file)
    if cli.settings.has_store and not dry_run:
        # Checking a large file takes a while, and this answer need not wait for it.
        with closing(cli.settings.open_store()) as store:
            restoring.require_vacant(store)
    with progress_bar("Checking") as progress:
        contents = archive.check(progress)
    if dry_run:
        _answer(cli, file, contents, f"{file} is a whole backup, made at {contents.created_at}.")
        return
    _require_no_narrowing(cli, [each.org_id for each in contents.organizations])
    with closing(cli.settings.open_store()) as store, progress_bar("Restoring") as progress:
        restoring.restore(store, archive, contents, progress)
    note_origin(cli.graph, file, contents)
    _answer(cli, file, contents, f"Restored the backup of {contents.created_at} to {cli.settings.place}.")


def _require_no_narrowing(cli: Invocation, org_ids: list[str]) -> None:
    """Whoever names one organization does not expect the others' data to travel with it."""
    if cli.settings.org and org_ids != [cli.settings.org]:
        raise Invalid("A backup holds every organization. Leave out --org, and unset CLAIMGRAPH_ORG.")


def _answer(cli: Invocation, file: Path, contents: "Contents", summary: str) -> None:
    lines = [summary]
    for held in contents.organizations:
        amounts = (
            counted(held.records, "record"),
            counted(held.past_versions, "past version"),
            counted(held.edges, "edge"),
            counted(held.events, "event"),
        )
        lines += [f"{held.org_id}: {', '.join(amounts)}", f"  ledger head {held.head_hash}"]
    cli.answer({"file": str(file), "bytes": file.stat().st_size, **asdict(contents)}, lambda _: show(*lines))
