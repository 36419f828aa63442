"""Evidence tables: one row for each claim and piece of evidence."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NamedTuple

from pydantic import JsonValue

from claimgraph.graph.errors import Invalid
from claimgraph.graph.formats.cells import (
    Needed,
    Row,
    at,
    distinct_names,
    lacking_columns,
    missing_from,
    name_key,
    shown,
)
from claimgraph.graph.formats.delimited import QUOTE_ADVICE
from claimgraph.graph.formats.evidence_limits import check_extra, checked_text
from claimgraph.graph.formats.spreadsheet import write_csv
from claimgraph.graph.formats.tables import read_table
from claimgraph.graph.formats.whole_file import csv_file

Relation = Literal["supports", "contradicts", "qualifies"]

LABELS: Mapping[Relation, tuple[str, ...]] = {
    "supports": ("supports", "support", "supported", "entails", "entailment"),
    "contradicts": (
        "contradicts",
        "contradict",
        "contradicted",
        "contradiction",
        "refutes",
        "refute",
        "refuted",
    ),
    "qualifies": ("qualifies", "neutral", "not enough info", "not enough information", "no info", "nei"),
}


@dataclass(frozen=True)
class Columns:
    """The file's own names for the columns, where they are not the usual ones."""

    claim: str | None = None
    evidence: str | None = None
    relation: str | None = None
    source: str | None = None


class EvidenceRow(NamedTuple):
    number: int
    claim: str
    evidence: str
    relation: Relation
    source: str
    extra: dict[str, JsonValue]


class _Layout(NamedTuple):
    """Where a header puts each column."""

    claim: int
    evidence: int
    relation: int
    source: int | None
    extra: list[tuple[str, int]]


def read_evidence(
    path: Path,
    columns: Columns = Columns(),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    labels: Mapping[str, str] = MappingProxyType({}),
) -> Iterator[EvidenceRow]:
    """Yield the file's rows. Any row may raise Invalid, so read them all before storing one."""
    relations = _relations(labels)
    try:
        rows = read_table(path, _needed(columns), sheet=sheet, encoding=encoding)
        yield from _evidence(rows, columns, relations, path.name)
    except Invalid as error:
        raise Invalid(f"{shown(path.name)} {error.message}", **error.details) from None


def write_skipped(path: Path, rows: Iterable[EvidenceRow]) -> None:
    header = ("row", "claim", "evidence", "relation", "source")
    with csv_file(path) as stream:
        write_csv(stream, header, ((r.number, r.claim, r.evidence, r.relation, r.source) for r in rows))


@lru_cache(maxsize=64)
def _label_key(label: str) -> str:
    # A leading hyphen is a sign: -1 and 1 are opposite labels.
    return re.sub(r"[\s_]|(?<=.)[-\u2010-\u2015]", "", name_key(label).rstrip("."))


def _relations(labels: Mapping[str, str]) -> dict[str, Relation]:
    usual = {_label_key(word): relation for relation, words in LABELS.items() for word in words}
    for word, meaning in labels.items():
        if _label_key(meaning) not in usual:
            raise Invalid(f"--label {shown(f'{word}={meaning}')} must end in one of: {', '.join(LABELS)}.")
    return usual | {_label_key(word): usual[_label_key(meaning)] for word, meaning in labels.items()}


def _needed(columns: Columns) -> Needed:
    return {
        "--claim-column": [columns.claim or "claim"],
        "--evidence-column": [columns.evidence or "evidence"],
        "--relation-column": [columns.relation] if columns.relation else ["relation", "label"],
    }


def _evidence(
    rows: Iterable[Row], columns: Columns, relations: Mapping[str, Relation], file_name: str
) -> Iterator[EvidenceRow]:
    header, has_source = None, False
    for row in rows:
        try:
            # Each JSON object brings its own header.
            if row.header is not header:
                header, layout = row.header, _layout(row.header, columns)
                has_source = has_source or layout.source is not None
            if parsed := _parse(row, layout, relations, file_name):
                yield parsed
        except Invalid as error:
            raise at(row.unit, row.number, error.message) from None
    if header and columns.source and not has_source:
        raise lacking_columns(header, {"--source-column": [columns.source]})


@lru_cache(maxsize=64)
def _layout(header: tuple[str, ...], columns: Columns) -> _Layout:
    needed = _needed(columns)
    if missing_from(header, needed):
        raise Invalid(f"the row {lacking_columns(header, needed).message}")
    keys = [name_key(name) for name in header]

    def position(name: str) -> int:
        if keys.count(name_key(name)) > 1:
            raise Invalid(f"more than one column is called {shown(name)}. Rename all but one.")
        return keys.index(name_key(name))

    claim, evidence, relation = (
        next(position(name) for name in names if name_key(name) in keys) for names in needed.values()
    )
    source_name = columns.source or "source"
    source = position(source_name) if name_key(source_name) in keys else None
    roles = (claim, evidence, relation, source)
    extra = [(name, index) for index, name in enumerate(distinct_names(header)) if index not in roles]
    return _Layout(*roles, extra)


def _parse(
    row: Row, layout: _Layout, relations: Mapping[str, Relation], file_name: str
) -> EvidenceRow | None:
    """The row's evidence, or None for a repeat of the header."""
    cells = row.cells
    if row.unjoined and _joins_whole_rows(row, layout, relations):
        last = row.number + len(row.unjoined) - 1
        raise Invalid(
            f"a quote is not closed until line {last}, and swallows the rows between. {QUOTE_ADVICE}"
        )
    claim = checked_text("claim", cells[layout.claim])
    evidence = checked_text("evidence", cells[layout.evidence])
    label = checked_text("label", cells[layout.relation])
    relation = relations.get(_label_key(label))
    if relation is None:
        texts = {layout.claim: claim, layout.evidence: evidence, layout.relation: label}
        if all(name_key(text) == name_key(row.header[index]) for index, text in texts.items()):
            return None
        raise Invalid(
            f"the label {shown(label)} is not known. Correct it, or give its meaning with "
            "--label WORD=RELATION, where RELATION is supports, contradicts or qualifies."
        )
    source = None if layout.source is None else cells[layout.source]
    source = checked_text("source", file_name if source in (None, "") else source)
    extra: dict[str, JsonValue] = {
        name: cell for name, index in layout.extra if (cell := cells[index]) not in (None, "")
    }
    if extra:
        check_extra(extra)
    return EvidenceRow(row.number, claim, evidence, relation, source, extra)


def _joins_whole_rows(row: Row, layout: _Layout, relations: Mapping[str, Relation]) -> bool:
    """Two stray quotes make a valid cell of all between them. A label on several lines gives that away."""
    width, place = len(row.header), layout.relation
    labelled = 0
    for line in row.unjoined:
        if len(line) >= width:
            # Quoted text may hold separators, so the label's place is counted from the side that has none.
            from_left = [] if '"' in "".join(line[:place]) else [line[place]]
            labelled += any(
                _label_key(c.strip('"\n')) in relations for c in (*from_left, line[place - width])
            )
    return labelled > 1
