"""Any table file as numbered rows. A refusal's message reads on from the file's name."""

from collections.abc import Iterator
from pathlib import Path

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
            yield from json_rows(_text(path, encoding))
        else:
            yield from delimited_rows(_text(path, encoding), needed)
    except OSError as error:
        raise Invalid(f"cannot be read: {error.strerror or error}.") from None


def _text(path: Path, encoding: str | None) -> str:
    try:
        text = path.read_text(encoding=encoding or "utf-8")
    except UnicodeError:
        raise Invalid(
            f"is not {encoding or 'UTF-8'} text. Name its encoding with --encoding, "
            "such as --encoding cp1252 or --encoding utf-16, or save it as UTF-8."
        ) from None
    except LookupError:
        raise Invalid(
            f"cannot be read: --encoding {shown(encoding or '')} is not a known encoding."
        ) from None
    if not text.strip(PADDING):
        raise Invalid("is empty.")
    return text
