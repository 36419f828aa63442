"""Backing up. Each organization is read in one session, so it is whole as of one place in its ledger."""

from collections.abc import Iterator
from pathlib import Path

from claimgraph.graph.audit.ledger_tree import every_event
from claimgraph.graph.errors import Conflict, Invalid, NotFound
from claimgraph.graph.formats.backup.archive import (
    LINES_BETWEEN_REPORTS,
    Archive,
    Contents,
    Progress,
    write_archive,
)
from claimgraph.graph.formats.backup.entries import Entry, OrganizationHead
from claimgraph.graph.formats.whole_file import appearing_whole
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.protocol import SCHEMA_VERSION, Store


def back_up(
    graph: ClaimGraph,
    path: Path,
    progress: Progress,
    *,
    overwrite: bool = False,
    schema_version: int = SCHEMA_VERSION,
) -> Contents:
    """`schema_version` is lower only before a migration, so that the earlier claimgraph can restore it."""
    if not (org_ids := graph.store.organizations()):
        raise NotFound("This store is empty.")
    try:
        if path.exists():
            _require_replaceable(path, overwrite)
        with appearing_whole(path, overwrite=overwrite) as file:
            return write_archive(file, _entries(graph.store, org_ids, progress), graph.now(), schema_version)
    except OSError as error:
        raise Invalid(f"{path} cannot be written: {error.strerror}.") from None


def _entries(store: Store, org_ids: list[str], progress: Progress) -> Iterator[Entry]:
    # Progress is two trips along each ledger: one by the records' births, and one by the events.
    lengths = []
    for org_id in org_ids:
        with store.read(org_id) as session:
            lengths.append(session.head.sequence)
    done, total = 0, 2 * sum(lengths)

    for org_id, length in zip(org_ids, lengths, strict=True):
        with store.read(org_id) as session:
            yield OrganizationHead(org_id, session.head)
            for number, version in enumerate(session.all_versions()):
                if number % LINES_BETWEEN_REPORTS == 0 and version.ended is None:
                    progress(done + min(version.born or 0, length), total)
                yield version
            yield from session.all_edges()
            for event in every_event(session):
                yield event
                if event.sequence % LINES_BETWEEN_REPORTS == 0 or event.sequence == length:
                    progress(done + length + min(event.sequence, length), total)
        done += 2 * length


def _require_replaceable(path: Path, overwrite: bool) -> None:
    """A slip of the name must not cost a file, least of all the store's own."""
    try:
        Archive(path)
    except Invalid:
        raise Conflict(
            f"{path} already exists, and cannot be read as a backup. Choose another name."
        ) from None
    if not overwrite:
        raise Conflict(f"{path} already exists. Choose another name, or add --overwrite.")
