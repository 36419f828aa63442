"""One import request. Its body is read first, so that the ledger is not held while that is done."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Invalid
from claimgraph.graph.formats.titen.authors import Authors
from claimgraph.graph.formats.titen.entries import AnyEntry, entry_for
from claimgraph.graph.formats.titen.lines import FORMAT_VERSION, MOST_RECORDS, RECORD_LINES, ActorMap
from claimgraph.graph.formats.titen.reading import read_lines
from claimgraph.graph.formats.titen.storing import store_entries
from claimgraph.graph.ledger.transaction import Transaction


class ImportRequest(NamedTuple):
    entries: list[AnyEntry]
    ignored_fields: list[str]


@dataclass(slots=True)
class Tally:
    api_key: int = 0
    workspace: int = 0
    membership: int = 0
    project: int = 0
    observation: int = 0
    enrichment: int = 0
    enrichment_commit: int = 0
    enrichment_link: int = 0
    claim: int = 0
    claim_source: int = 0

    @classmethod
    def of(cls, entries: Sequence[AnyEntry]) -> "Tally":
        by_type = Counter([entry.line.type for entry in entries])
        return cls(**by_type, claim_source=sum([len(entry.edges) for entry in entries]))


@dataclass(slots=True)
class Imported:
    format_version: int
    received: Tally
    inserted: Tally


def read_request(caller: Caller, body: bytes) -> ImportRequest:
    ignored: set[str] = set()
    authors, records, empty = Authors(caller, keep_ids=False), [], True
    for numbered in read_lines(body.split(b"\n"), ignored):
        empty = False
        if numbered.line.type in RECORD_LINES:
            records.append(numbered)
        elif isinstance(numbered.line, ActorMap):
            authors.map(numbered.number, numbered.line)
        if len(records) > MOST_RECORDS:
            raise Invalid(f"An import takes at most {MOST_RECORDS:,} records. Send the rest in another.")
    if empty:
        raise Invalid("The body is empty. Send JSON Lines, with one record on each.")
    entries = [entry_for(numbered, authors) for numbered in records]
    authors.require_all_used()
    return ImportRequest(entries, sorted(ignored))


def import_request(tx: Transaction, caller: Caller, request: ImportRequest) -> Imported:
    inserted = store_entries(tx, caller, request.entries)
    tx.notes["atomic"] = True
    if request.ignored_fields:
        tx.notes["ignored_fields"] = request.ignored_fields
    return Imported(FORMAT_VERSION, Tally.of(request.entries), Tally.of(inserted))
