"""Rows from JSON Lines, or from a JSON array of objects."""

import json
import math
import re
from collections.abc import Iterator

from pydantic import JsonValue

from claimgraph.graph.formats.cells import PADDING, Row, at, shown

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


def json_rows(text: str) -> Iterator[Row]:
    items = 0
    for line, value in _values(text):
        if isinstance(value, list):
            for item in value:
                items += 1
                yield _row("item", items, item)
        else:
            yield _row("line", line, value)


def _values(text: str) -> Iterator[tuple[int, JsonValue]]:
    """Each top-level value, with the line where it starts."""
    line, counted, end = 1, 0, 0
    while (gap := _GAP.match(text, end)) and (start := gap.end()) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise at("line", line, f"this is not valid JSON ({error.msg}: {place}).") from None
        except ValueError as error:
            raise at("line", line, f"{error}. Keep one.") from None
        except RecursionError:
            raise at("line", line, "the JSON is nested too deeply.") from None
        yield line, value


def _row(unit: str, number: int, value: JsonValue) -> Row:
    if not isinstance(value, dict):
        raise at(unit, number, "each row must be a JSON object, with the column names as its keys.")
    cells = [cell.strip(PADDING) if isinstance(cell, str) else cell for cell in value.values()]
    return Row(unit, number, tuple(key.strip(PADDING) for key in value), cells)
