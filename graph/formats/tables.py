"""Any table file as numbered rows. A refusal's message reads on from the file's name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from claimgraph.graph.errors import Invalid
from claimgraph.graph.formats.cells import PADDING, Needed, Row, shown
from claimgraph.graph.formats.delimited import delimited_rows
from claimgraph.graph.formats.json_rows import json_rows

DELIMITED = (".csv", ".tsv", ".txt")
JSON = (".jsonl", ".ndjson", ".json")
WORKBOOKS = (".xlsx", ".xlsm")


def read_table(
    path: Path, needed: Needed, *, sheet: str | None = None, encoding: str | None = None
) -> Iterator[Row]:
    """The rows below the header, which is the first row that has the needed columns."""
    suffix = path.suffix.lower()
    try:
        if suffix in WORKBOOKS:
            from claimgraph.graph.formats.workbook import workbook_rows

            yield from workbook_rows(path, needed, sheet)
        elif suffix not in DELIMITED + JSON:
            raise Invalid(f"is not a known kind of table. Use {', '.join(DELIMITED + JSON + WORKBOOKS)}.")
        elif sheet is not None:
            raise Invalid("is not a workbook, so it has no sheets. Leave out --sheet.")
        elif suffix in JSON:
            with _text(path, encoding) as text:
                yield from json_rows(text)
        else:
            with _text(path, encoding) as text:
                yield from delimited_rows(text, needed)
    except OSError as error:
        raise Invalid(f"cannot be read: {error.strerror or error}.") from None


@contextmanager
def _text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    try:
        text = path.open(encoding=encoding or "utf-8")
    except LookupError:
        raise Invalid(
            f"cannot be read: --encoding {shown(encoding or '')} is not a known encoding."
        ) from None
    try:
        with text:
            # A wrong encoding can make any row look faulty, so it is found out first.
            empty = True
            while block := text.read(2**16):
                empty = empty and not block.strip(PADDING)
            if empty:
                raise Invalid("is empty.")
            text.seek(0)
            yield text
    except UnicodeError:
        raise Invalid(
            f"is not {encoding or 'UTF-8'} text. Name its encoding with --encoding, "
            "such as --encoding cp1252 or --encoding utf-16, or save it as UTF-8."
        ) from None
