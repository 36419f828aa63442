"""Rows from JSON Lines, or from a JSON array of objects."""

import json
import math
import re
from collections.abc import Iterator
from typing import TextIO

from pydantic import JsonValue

from claimgraph.graph.errors import Invalid
from claimgraph.graph.formats.cells import PADDING, Row, at, shown

LONGEST_VALUE = 50_000_000
"""In characters. An array is parsed whole, and so is a line."""
BLOCK = 2**18

_GAP = re.compile(r"[\s\ufeff,]*")


def _unique_keys(pairs: list[tuple[str, JsonValue]]) -> dict[str, JsonValue]:
    fields: dict[str, JsonValue] = {}
    for key, value in pairs:
        if fields.setdefault(key, value) != value:
            raise ValueError(f"the key {shown(key)} has two values")
    return fields


# A number too large to store keeps its digits as text. NaN is how data frames write a blank.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_unique_keys,
    parse_int=lambda digits: int(digits) if len(digits) <= 18 else digits,
    parse_float=lambda digits: float(digits) if math.isfinite(float(digits)) else digits,
    parse_constant=lambda word: None if word == "NaN" else word,
)


def json_rows(text: TextIO) -> Iterator[Row]:
    items = 0
    for line, value in _values(text):
        if isinstance(value, list):
            for item in value:
                items += 1
                yield _row("item", items, item)
        else:
            yield _row("line", line, value)


def _values(text: TextIO) -> Iterator[tuple[int, JsonValue]]:
    """Each top-level value, with the line where it starts."""
    # The window holds whole lines from `top` on, so it never ends inside a string or a number.
    window, top, line, start = "", 1, 1, 0
    while True:
        gap = _GAP.match(window, start)
        assert gap
        line, start = line + gap[0].count("\n"), gap.end()
        try:
            value, end = _DECODER.raw_decode(window, start)
        except json.JSONDecodeError as error:
            passed = window.rfind("\n", 0, start) + 1
            if error.pos == len(window) and (more := _more(text, len(window) - passed, line)):
                window, top, start = window[passed:] + more, line, start - passed
                continue
            if start == len(window):
                return
            place = f"line {top + error.lineno - 1}, column {error.colno}"
            raise at("line", line, f"this is not valid JSON ({error.msg}: {place}).") from None
        except ValueError as error:
            raise at("line", line, f"{error}. Keep one.") from None
        except RecursionError:
            raise at("line", line, "the JSON is nested too deeply.") from None
        yield line, value
        line, start = line + window.count("\n", start, end), end


def _more(text: TextIO, held: int, line: int) -> str:
    """Whole lines. An unfinished value is parsed again from its start, so the window grows fast."""
    room = max(LONGEST_VALUE - held, 0)
    more = text.read(min(max(BLOCK, 15 * held), room // 2))
    more += text.readline(room + 1 - len(more))
    if len(more) > room:
        raise _too_long(line + (0 if held else more.count("\n", 0, -1)))
    return more


def _too_long(line: int) -> Invalid:
    problem = f"the JSON that starts here is over {LONGEST_VALUE:,} characters long."
    return at("line", line, f"{problem} Put one object on each line, as `jq -c '.[]'` does for an array.")


def _row(unit: str, number: int, value: JsonValue) -> Row:
    if not isinstance(value, dict):
        raise at(unit, number, "each row must be a JSON object, with the column names as its keys.")
    cells = [cell.strip(PADDING) if isinstance(cell, str) else cell for cell in value.values()]
    return Row(unit, number, tuple(key.strip(PADDING) for key in value), cells)
