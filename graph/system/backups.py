"""Backing up and restoring while the store serves, inside one folder that the operator has set."""

import re
import shutil
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import Annotated

from pydantic import AfterValidator, Field

from claimgraph.graph.access.organizations import system
from claimgraph.graph.erasure.backups import note
from claimgraph.graph.errors import Conflict, Invalid, NotFound, Unavailable
from claimgraph.graph.formats.backup import restoring
from claimgraph.graph.formats.backup.archive import Archive, Contents, Holdings
from claimgraph.graph.formats.backup.saving import back_up
from claimgraph.graph.inputs import DryRun, Input
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.sqlite.engine import SqliteStore


def _plain(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,119}", name):
        raise ValueError("must be a plain name of up to 120 letters, digits, dots, hyphens and underscores")
    return name


FileName = Annotated[str, Field(max_length=120), AfterValidator(_plain)]


class BackupRequest(Input):
    name: FileName | None = Field(
        None, description="Of a new file in the backup folder. By default, the time."
    )


class RestoreRequest(Input):
    name: FileName = Field(description="Of a file in the backup folder.")
    into: FileName | None = Field(None, description="Of a new data folder, to be made in the backup folder.")
    dry_run: DryRun = False


@dataclass(slots=True)
class Saved:
    name: str
    bytes: int
    created_at: str
    organizations: list[Holdings]


@dataclass(slots=True)
class Restored:
    name: str
    created_at: str
    organizations: list[Holdings]
    dry_run: bool
    data_folder: str | None
    """To serve what was restored, start a server on this. The store that is being served is unchanged."""


def save(graph: ClaimGraph, folder: Path | None, asked: BackupRequest) -> Saved:
    path = prepared(folder) / (asked.name or dated_name("claimgraph", graph.now()))
    if path.exists():
        raise Conflict(f"The backup folder already holds {path.name}. Choose another name.")
    contents = back_up(graph, path, unwatched)
    note_backup(graph, path, contents)
    return Saved(path.name, path.stat().st_size, contents.created_at, contents.organizations)


def restore(folder: Path | None, asked: RestoreRequest) -> Restored:
    """Never into the store that serves, whose processes can only follow a ledger forward."""
    folder = prepared(folder)
    if not (asked.into or asked.dry_run):
        raise Invalid.field("into", "is required, since a store that is being served is never replaced")
    if not (folder / asked.name).is_file():
        raise NotFound(f"The backup folder holds no file named {asked.name}.")
    if asked.into and (folder / asked.into).exists():
        raise Conflict(f"The backup folder already holds {asked.into}. Choose another name.")
    archive = Archive(folder / asked.name)
    contents = archive.check(unwatched)
    if asked.dry_run or not asked.into:
        return Restored(asked.name, contents.created_at, contents.organizations, True, None)

    target = folder / asked.into
    try:
        target.mkdir(mode=0o700)
    except OSError as error:
        raise Conflict(f"{target} cannot be made: {error.strerror}.") from None
    try:
        with closing(SqliteStore(target)) as store:
            restoring.restore(store, archive, contents, unwatched)
        with ClaimGraph(SqliteStore(target)) as restored:
            note_origin(restored, folder / asked.name, contents)
    except BaseException:
        shutil.rmtree(target, ignore_errors=True)
        raise
    return Restored(asked.name, contents.created_at, contents.organizations, False, str(target))


def note_backup(graph: ClaimGraph, path: Path, contents: Contents) -> None:
    """So that the preview of an erasure names it, and retention can remove it."""
    try:
        for held in contents.organizations:
            graph.perform(system(held.org_id), note, path, contents.created_at, held.sequence)
    except Unavailable as error:
        raise Unavailable(
            f"The backup is whole, but the store could not note {path.name}, "
            f"so erasures and retention will not know of it. {error.message}"
        ) from error


def note_origin(restored: ClaimGraph, path: Path, contents: Contents) -> None:
    """A backup holds no note of itself. Retention spares it, or a first start could remove the only copy."""
    for held in contents.organizations:
        restored.perform(system(held.org_id), note, path, contents.created_at, held.sequence, spared=True)


def prepared(folder: Path | None) -> Path:
    if folder is None:
        raise Conflict(
            "No backup folder is set. Name one in CLAIMGRAPH_BACKUPS, and start the service again."
        )
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(
            f"The backup folder {folder} cannot be made: {error.strerror}. Set CLAIMGRAPH_BACKUPS to another."
        ) from None
    return folder


def dated_name(purpose: str, now: str) -> str:
    return f"{purpose}-{re.sub('[-:]', '', now[:19])}Z-{token_hex(3)}.backup.gz"


def unwatched(done: int, total: int) -> None:
    """Progress that nobody is shown."""
