"""CSV that a spreadsheet shows as text and never runs."""

import csv
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import SupportsWrite

Cell = str | int | float | None

# Where the list separator is a semicolon, a spreadsheet also starts a cell after one, or after a line break.
_FORMULA_START = re.compile(r'(?:\A|(?<=[;\t\r\n]))(?=[ "\0\ufeff]*+[=+\-@])|\A(?=[\t\r\n])')


def write_csv(stream: "SupportsWrite[str]", header: Iterable[str], rows: Iterable[Iterable[Cell]]) -> None:
    """Write a table to a stream that was opened with newline=""."""
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: Cell) -> Cell:
    return _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell
