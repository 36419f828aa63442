"""Text broken into lines that fit a box. The reader's font is unknown, so widths err on the wide side."""

import re
import unicodedata
from functools import lru_cache

from claimgraph.graph.formats.xml_text import spelled_out, xml_safe

_REORDERING = re.compile(r"[\u202a-\u202e\u2066-\u2069]")
_MOST_READ = 400
"""More characters than any label shows."""


def legible(text: str) -> str:
    """One line, in which no character is forbidden or reverses its neighbours."""
    return " ".join(_REORDERING.sub(spelled_out, xml_safe(text)).split())


def ems(text: str) -> float:
    return sum(map(_advance, text))


def wrap(text: str, width: float, most_lines: int) -> list[str]:
    """Lines of at most `width` ems. The last ends in an ellipsis if there was more."""
    rest, lines = legible(text if len(text) <= _MOST_READ else text[:_MOST_READ] + "…"), list[str]()
    while rest:
        end = _fitting(rest, width)
        if end < len(rest) and len(lines) == most_lines - 1:
            return [*lines, rest[: _fitting(rest, width - 1)].rstrip() + "…"]
        if end < len(rest) and (space := rest.rfind(" ", end // 2, end + 1)) > 0:
            end = space
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return lines


def _fitting(text: str, width: float) -> int:
    for count, advance in enumerate(map(_advance, text)):
        if (width := width - advance) < 0:
            return max(count, 1)
    return len(text)


@lru_cache(maxsize=4096)
def _advance(character: str) -> float:
    if character in " !'(),./:;I[]fijlrt|·-":
        return 0.32
    if character in "%@MWmw":
        return 0.95
    if character.isascii():
        return 0.73 if character.isupper() else 0.57
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf"):
        return 0
    if category == "So":
        return 1.3
    if unicodedata.east_asian_width(character) in "WF" or character in "—…":
        return 1.03
    return {"Ll": 0.66, "Lu": 0.82}.get(category, 0.8)
