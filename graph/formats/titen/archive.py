"""Importing a whole export from one file, of any size and with its pages in any order."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, get_args

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.records import Credential
from claimgraph.graph.errors import Conflict, Invalid
from claimgraph.graph.evidence.records import Claim
from claimgraph.graph.formats.titen.authors import Authors
from claimgraph.graph.formats.titen.entries import AnyEntry, entry_for
from claimgraph.graph.formats.titen.lines import RECORD_LINES, PageType
from claimgraph.graph.formats.titen.needs import edges_into, links, reachable
from claimgraph.graph.formats.titen.reading import on_line
from claimgraph.graph.formats.titen.storing import store_entries
from claimgraph.graph.formats.titen.survey import survey
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.reader import Reader

RECORDS_PER_COMMIT = 1000

_OPENING = re.compile(rb'[\[\s\xef\xbb\xbf]*\{[^{}]*"type"\s*:\s*"titen\.(export\.header|import\.actor_map)"')


@dataclass(slots=True)
class ImportCounts:
    """What was newly stored, apart from `skipped`: the records that were already there."""

    observations: int
    claims: int
    disputed: int
    skipped: int
    keys: int
    """Unless they are revoked or have expired, their secrets now open this organization."""
    workspaces: int
    memberships: int
    projects: int
    absent_types: list[str]
    """The file has no page of these. That is either a partial export, or one cut between two types."""
    ignored_fields: list[str]


def is_titen_export(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _OPENING.match(file.read(4096)) is not None
    except OSError:
        return False


def import_file(
    graph: ClaimGraph, caller: Caller, path: Path, progress: Callable[[int, int], None]
) -> ImportCounts:
    """Commits as it goes, and skips what is there, so a run that stops can be run again.

    `progress` is told how many records are done, and of how many.
    """
    try:
        with path.open("rb") as file:
            return _import(graph, caller, file, progress)
    except OSError as error:
        raise Invalid(f"The file cannot be read: {error.strerror or error}.") from None


def _import(
    graph: ClaimGraph, caller: Caller, file: BinaryIO, progress: Callable[[int, int], None]
) -> ImportCounts:
    authors = Authors(caller, keep_ids=True)
    found = survey(file, authors)
    lines = (line for kind in RECORD_LINES for run in found.runs[kind] for line in run.read(file))
    new: Counter[str] = Counter()
    done, first_claim_id = 0, None
    progress(done, found.records)
    for batch in _batches(graph, caller, (entry_for(line, authors) for line in lines)):
        stored = _commit(graph, caller, batch)
        new.update(entry.line.type for entry in stored)
        first_claim_id = first_claim_id or next((e.record.id for e in stored if e.line.type == "claim"), None)
        done += len(batch)
        progress(done, found.records)
    return ImportCounts(
        observations=new["observation"],
        claims=new["claim"],
        disputed=graph.read(caller, _disputed_since, first_claim_id) if first_claim_id else 0,
        skipped=done - new.total(),
        keys=new["api_key"],
        workspaces=new["workspace"],
        memberships=new["membership"],
        projects=new["project"],
        absent_types=[each for each in get_args(PageType) if each not in found.page_types],
        ignored_fields=sorted(found.ignored),
    )


def _batches(graph: ClaimGraph, caller: Caller, entries: Iterable[AnyEntry]) -> Iterator[list[AnyEntry]]:
    batch: list[AnyEntry] = []
    size = RECORDS_PER_COMMIT
    for entry in entries:
        batch.append(entry)
        if len(batch) == size:
            early = graph.read(caller, _too_early, batch)
            yield [each for each in batch if each.record.id not in early]
            batch = [each for each in batch if each.record.id in early]
            # Doubling keeps the work linear however many claims wait.
            size = RECORDS_PER_COMMIT + 2 * len(batch)
    yield batch


def _too_early(graph: Reader, caller: Caller, batch: list[AnyEntry]) -> set[str]:
    """The claims that need one from further on in the file."""
    claims = [entry for entry in batch if entry.line.type == "claim"]
    needed = {entry.record.superseded_by for entry in claims}
    needed |= {source.claim_id for entry in claims for source in entry.line.sources}
    needed -= {None, *(entry.record.id for entry in claims)}
    if not (missing := needed - graph.get_many(Claim, needed).keys()):
        return set()
    return reachable(missing, links(edge for entry in claims for edge in edges_into(entry))[1]) - missing


def _commit(graph: ClaimGraph, caller: Caller, batch: list[AnyEntry]) -> list[AnyEntry]:
    try:
        return graph.write(caller, store_entries, batch)
    except Conflict as conflict:
        # The store does not say which id is taken, and only the operator may be told where.
        for number, line, record, _ in batch if caller.operator and "line" not in conflict.details else ():
            ids = [record.id, Credential.id_for(record.key_hash)] if line.type == "api_key" else [record.id]
            for holder in set(map(graph.store.locate, ids)) - {None, caller.org_id}:
                raise on_line(
                    number, Conflict(f"This record is in another organization, {holder}.")
                ) from None
        raise


def _disputed_since(graph: Reader, caller: Caller, first_id: str) -> int:
    """Counted last, since a rival in one commit disputes a claim of an earlier one."""
    imported = ANYTHING.where(fingerprint=[None])
    later = graph.scan(Claim, "unusual_status", ["disputed"], imported, after=first_id)
    first = graph.get(Claim, first_id)
    return sum(1 for _ in later) + bool(first and first.disputed)
