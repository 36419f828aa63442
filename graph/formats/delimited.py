"""Rows from CSV and TSV text."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import NamedTuple, TextIO

from claimgraph.graph.errors import Invalid
from claimgraph.graph.formats.cells import (
    HEADER_SEARCH_ROWS,
    PADDING,
    Needed,
    Row,
    at,
    header_rank,
    lacking_columns,
    missing_from,
    shown,
)

SEPARATORS = ",\t;|"
LONGEST_ROW = 1_000_000
MOST_HEADER_LINES = 10
QUOTE_ADVICE = 'Put the whole cell in quotes, and write each quote mark inside it twice ("").'

_QUOTED = r' *+"(?:[^"]++|"")*+" *+'
_TSV_FROM_A_QUOTING_WRITER = re.compile(rf'(?:(?:{_QUOTED}|[^"\t\n]*+)(?:[\t\n]|\Z))*+')
_TSV_CELL_WITH_DOUBLED_QUOTES = re.compile(r'(?<![^\t\n])"[^"\t\n]*+(?:""[^"\t\n]*+)++"(?![^\t\n])')


class _Header(NamedTuple):
    names: list[str]
    separator: str
    end: int  # how many lines come before the first row
    quoted: bool


def delimited_rows(text: TextIO, needed: Needed) -> Iterator[Row]:
    header = _find_header(list(islice(_lines(text), HEADER_SEARCH_ROWS + MOST_HEADER_LINES)), needed)

    def body() -> Iterator[str]:
        return islice(_lines(text), header.end, None)

    plain = header.separator == "\t" and not header.quoted and _quotes_are_text(body())
    return _fitted((_plain_records if plain else _quoted_records)(body(), header), header)


def _lines(text: TextIO) -> Iterator[str]:
    """Every line from the first, each with a line feed."""
    text.seek(0)
    for number in count(1):
        line = text.readline(LONGEST_ROW + 1)
        if len(line) > LONGEST_ROW:
            raise _too_long(number)
        # Files joined end to end keep their byte-order marks.
        line = line.removeprefix("\ufeff")
        if not line.endswith("\n"):
            yield line + "\n"
            return
        yield line


def _too_long(number: int) -> Invalid:
    return at("line", number, f"the row is over {LONGEST_ROW:,} characters long. Shorten or remove it.")


def _find_header(lines: list[str], needed: Needed) -> _Header:
    rejected = []
    for header in _possible_headers(lines):
        if not missing_from(header.names, needed):
            return header
        rejected.append(header.names)
    raise lacking_columns(min(rejected, key=lambda names: header_rank(names, needed), default=[]), needed)


def _possible_headers(lines: list[str]) -> Iterator[_Header]:
    """Each early line under each separator: the right pair is the one that shows the needed columns."""
    declared = re.match(r'"?sep=([^"\n ])', lines[0], re.IGNORECASE)
    for start, line in enumerate(lines[:HEADER_SEARCH_ROWS]):
        for separator in declared[1] if declared else SEPARATORS:
            # A name may wrap, but a title's stray quote must not run on through the file.
            wrapped = lines[start : start + MOST_HEADER_LINES]
            reader = csv.reader(wrapped, delimiter=separator, skipinitialspace=True)
            try:
                names = [name.strip(PADDING) for name in next(reader)]
            except csv.Error:
                continue
            end = start + reader.line_num
            if _well_quoted(separator).fullmatch("".join(lines[start:end])):
                yield _Header(names, separator, end, quoted=line.startswith('"'))


def _well_quoted(separator: str) -> re.Pattern[str]:
    """The csv module's strict mode also refuses a space after a closing quote, which does no harm."""
    mark = re.escape(separator)
    cell = rf'(?:{_QUOTED}|(?! *+")[^{mark}\n]*+)'
    return re.compile(rf"{cell}(?:{mark}{cell})*+\n?")


def _quotes_are_text(tsv: Iterable[str]) -> bool:
    """Spreadsheets quote every TSV cell that holds a quote mark; most scripts never quote."""
    all_quoted, inside = True, False
    for line in tsv:
        if '"' not in line:
            continue
        if '""' in line and _TSV_CELL_WITH_DOUBLED_QUOTES.search(line):
            return False
        # A cell that spans lines is closed at the end of each, and opened again on the next.
        reopened = '"' * inside + line
        inside = reopened.count('"') % 2 == 1
        all_quoted = all_quoted and bool(_TSV_FROM_A_QUOTING_WRITER.fullmatch(reopened + '"' * inside))
    return inside or not all_quoted


_Record = tuple[int, list[str], list[str]]  # the first line's number, the cells, the lines they came from


def _plain_records(body: Iterable[str], header: _Header) -> Iterator[_Record]:
    for number, line in enumerate(body, header.end + 1):
        yield number, line.split(header.separator), [line]


def _quoted_records(body: Iterable[str], header: _Header) -> Iterator[_Record]:
    well_quoted = _well_quoted(header.separator).fullmatch
    number, size = header.end + 1, 0
    lines: list[str] = []

    def noted() -> Iterator[str]:
        nonlocal size
        for line in body:
            lines.append(line)
            if (size := size + len(line)) > LONGEST_ROW:
                raise _too_long(number)
            yield line

    try:
        for cells in csv.reader(noted(), delimiter=header.separator, skipinitialspace=True):
            if '"' in lines[0] and not well_quoted("".join(lines)):
                raise at("line", number, f"a quote is not closed where its cell ends. {QUOTE_ADVICE}")
            yield number, cells, lines
            number, size, lines = number + len(lines), 0, []
    except csv.Error:
        problem = f"a cell is over {csv.field_size_limit():,} characters long, or a quote is not closed."
        raise at("line", number, problem) from None


def _fitted(records: Iterator[_Record], header: _Header) -> Iterator[Row]:
    """Give each row the header's width."""
    names, separator, width = tuple(header.names), header.separator, len(header.names)
    first: tuple[int, int] | None = None
    for number, raw, lines in records:
        cells = [cell.strip(PADDING) for cell in raw]
        if not any(cells):
            continue
        # A blank surplus is harmless where every row has it. In one row, text may have been split.
        surplus = max(len(cells) - width, 0)
        first = first or (surplus, number)
        if surplus != first[0] or (surplus and any(cells[width:])):
            surplus, number = max(first, (surplus, number))
            problem = f"there are {width + surplus} cells, but the header has {width}."
            advice = f"Put quotes round text that holds {shown(separator)}, or remove the extra cells."
            raise at("line", number, f"{problem} {advice}")
        if len(cells) != width:
            cells = (cells + [""] * width)[:width]
        unjoined = [line.split(separator) for line in lines] if len(lines) > 1 else ()
        yield Row("line", number, names, cells, unjoined)
