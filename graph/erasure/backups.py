"""Notes of the backups that were written, so that a preview can name them and retention can remove them."""

from pathlib import Path

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.erasure.records import BackupNote
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.reader import Reader


def note(errand: Errand, file: Path, created_at: str, sequence: int, *, spared: bool = False) -> None:
    path = str(file.resolve()).encode(errors="replace").decode()
    noted = BackupNote(
        id=BackupNote.id_for(errand.caller.org_id, path),
        path=path,
        created_at=created_at,
        sequence=sequence,
        stamp=None if spared else _stamp(file),
    )
    errand.write(lambda tx, _: tx.keep(noted, replacing=tx.get(BackupNote, noted.id)))


def oldest_first(graph: Reader) -> list[BackupNote]:
    """Their ids are hashes, so the store's own order means nothing."""
    return sorted(graph.find(BackupNote), key=lambda each: (each.created_at, each.path))


def expire(errand: Errand, before: str, *, dry_run: bool) -> list[str]:
    """Remove the older backups, and give their paths.

    One that has been moved, changed or written on another machine is left, and so is its note.
    """
    notes = errand.read(lambda graph, _: oldest_first(graph))
    due = [each for each in notes if each.created_at < before and _stamp(Path(each.path)) == each.stamp]
    for each in () if dry_run else due:
        try:
            Path(each.path).unlink(missing_ok=True)
        except OSError as error:
            raise Unavailable(f"The backup {each.path} cannot be removed: {error.strerror}.") from None
        errand.write_everywhere(_forget, each)
    return [each.path for each in due]


def _forget(tx: Transaction, caller: Caller, noted: BackupNote) -> None:
    """Each organization has its own note of the file. A newer backup may since have taken the path."""
    own = tx.get(BackupNote, BackupNote.id_for(tx.org_id, noted.path))
    if own and (own.created_at, own.stamp) == (noted.created_at, noted.stamp):
        tx.discard([own])


def _stamp(file: Path) -> str:
    try:
        found = file.stat()
    except OSError:
        return ""
    return f"{found.st_size} {found.st_mtime_ns}"
