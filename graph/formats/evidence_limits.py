"""What the cells of an evidence table may hold."""

from unicodedata import normalize

import orjson
from pydantic import JsonValue

from claimgraph.graph.errors import Invalid
from claimgraph.graph.formats.cells import shown

LIMITS = {"claim": 4_000, "evidence": 32_000, "source": 200, "label": 200}
EXTRA_LIMIT = 16_000

_FORMULA_ERRORS = frozenset(["#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"])
_UNSTORABLE = "a NUL character or half of a surrogate pair. Remove it, or check --encoding."


def checked_text(role: str, cell: JsonValue) -> str:
    if isinstance(cell, str):
        # Most cells are plainly fine, and this runs four times for each row.
        if cell.isascii() and 0 < len(cell) <= LIMITS[role] and cell[0] != "#" and "\0" not in cell:
            return cell
    elif isinstance(cell, list | dict):
        raise Invalid(f"the {role} is a JSON array or object. Give one text in each row.")
    else:
        cell = "" if cell is None else orjson.dumps(cell).decode()
    if not cell:
        raise Invalid(f"the {role} is blank. Fill it in, or remove the row.")
    if len(cell) <= 4 * LIMITS[role]:
        # One claim typed with both forms of an accent must not become two, and so hide a dispute.
        cell = normalize("NFC", cell)
    if len(cell) > LIMITS[role]:
        raise Invalid(
            f"the {role} {shown(cell)} has {len(cell):,} characters. Shorten it to {LIMITS[role]:,}."
        )
    if cell in _FORMULA_ERRORS:
        raise Invalid(f"the {role} is the spreadsheet error {cell}. Correct the cell's formula.")
    if "\0" in cell or not _is_unicode(cell):
        raise Invalid(f"the {role} {shown(cell)} holds {_UNSTORABLE}")
    return cell


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def check_extra(extra: dict[str, JsonValue]) -> None:
    try:
        encoded = orjson.dumps(extra).decode()
    except orjson.JSONEncodeError as error:
        raise Invalid(f"the other columns cannot be stored as JSON ({error}).") from None
    if len(encoded) > EXTRA_LIMIT:
        longest = max(extra, key=lambda name: len(str(extra[name])))
        raise Invalid(
            f"the other columns take {len(encoded):,} characters as JSON, and the limit is {EXTRA_LIMIT:,}. "
            f"Shorten or remove {shown(longest)}."
        )
    if "\\u0000" in encoded.replace("\\\\", ""):
        raise Invalid(f"one of the other columns holds {_UNSTORABLE}")
