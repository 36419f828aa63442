"""Rows from a spreadsheet workbook."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from claimgraph.graph.errors import Invalid
from claimgraph.graph.formats.cells import (
    HEADER_SEARCH_ROWS,
    PADDING,
    Needed,
    Row,
    header_rank,
    lacking_columns,
    listed,
    missing_from,
    name_key,
    shown,
)

LARGEST_UNPACKED = 250_000_000
"""In bytes. A sheet is held in memory whole."""


def workbook_rows(path: Path, needed: Needed, sheet: str | None) -> Iterator[Row]:
    if _unpacked_size(path) > LARGEST_UNPACKED:
        raise Invalid(
            f"unpacks to more than {LARGEST_UNPACKED // 10**6:,} MB, which is the limit for a workbook. "
            "Save the sheet as CSV UTF-8, which may be of any size."
        )
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            chosen, start, header = _the_table(book, needed, sheet)
    except PasswordError:
        raise Invalid("is protected by a password. Save a copy without one.") from None
    except CalamineError as error:
        raise Invalid(f"is not a readable workbook ({error}). Save it again as .xlsx or .csv.") from None
    for number, cells in _filled_rows(chosen):
        if number > start:
            yield Row("row", number, header, cells)


def _unpacked_size(path: Path) -> int:
    try:
        with ZipFile(path) as parts:
            return sum(part.file_size for part in parts.infolist() if "/media/" not in part.filename)
    except (BadZipFile, NotImplementedError, UnicodeError):
        return path.stat().st_size  # Calamine will say what is wrong with it.


def _the_table(
    book: CalamineWorkbook, needed: Needed, wanted: str | None
) -> tuple[CalamineSheet, int, tuple[str, ...]]:
    """The one sheet that has the needed columns, with its header's row number and names."""
    tables, headers = [], []
    for name in _sheet_names(book, wanted):
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        top = islice(_filled_rows(sheet), HEADER_SEARCH_ROWS)
        start, header = min(top, key=lambda row: header_rank(row[1], needed), default=(0, []))
        headers.append(header)
        if not missing_from(header, needed):
            tables.append((sheet, start, tuple(header)))
    if not tables:
        raise lacking_columns(min(headers, key=lambda cells: header_rank(cells, needed), default=[]), needed)
    # A blank template beside the data is no rival to it.
    tables = [table for table in tables if table[0].total_height >= table[1]] or tables
    if len(tables) > 1:
        names = listed([sheet.name for sheet, _, _ in tables])
        raise Invalid(f"has a table on each of the sheets {names}. Choose one with --sheet.")
    return tables[0]


def _sheet_names(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    matches = [wanted] if wanted in names else [name for name in names if name_key(name) == name_key(wanted)]
    if not matches:
        raise Invalid(f"has no sheet {shown(wanted)}. Give --sheet one of {listed(names)}.")
    return matches


def _filled_rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, by number. A cell merged down several rows belongs to each of them."""
    if sheet.start is None:
        return
    merges = defaultdict(list)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        # iter_rows keeps the empty rows above the data, but not the empty columns to its left.
        if 0 <= column - sheet.start[1] < sheet.width:
            merges[top].append((column - sheet.start[1], bottom))
    carried: list[tuple[int, int, str]] = []
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for index, values in enumerate(rows):
        if values.count("") == len(values):
            continue
        cells = [_as_text(value) for value in values]
        if not any(cells):
            continue
        carried = [(column, bottom, text) for column, bottom, text in carried if bottom >= index]
        for column, _, text in carried:
            cells[column] = text
        carried += [(column, bottom, cells[column]) for column, bottom in merges.get(index, ())]
        yield index + 1, cells


def _as_text(value: object) -> str:
    """Every cell is text, so that a workbook and the CSV saved from it agree."""
    match value:
        case str():
            return value.replace("\r\n", "\n").strip(PADDING)
        case bool():
            return "TRUE" if value else "FALSE"
        case float():
            # Spreadsheets keep 15 digits; what follows is noise from binary arithmetic.
            return str(int(value)) if value.is_integer() and abs(value) < 2**53 else f"{value:.15g}"
        case datetime.date() | datetime.time():
            return value.isoformat()
        case CellError():
            return value.value
        case _:
            return str(value)
