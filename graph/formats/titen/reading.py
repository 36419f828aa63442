"""From the text of an export to checked lines that know their place in it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import ValidationError

from claimgraph.graph.errors import Invalid, Refusal
from claimgraph.graph.formats.titen.lines import (
    ACTOR_MAP,
    HEADER,
    RECORD_LINES,
    ActorMap,
    ClaimLine,
    Header,
    Line,
)
from claimgraph.graph.inputs import (
    DEEPEST_JSON,
    parse,
    parse_json_object,
)

MOST_IGNORED_FIELDS = 100

_USUAL_TYPE = re.compile(rb'"type": ?"(observation|claim)"')
_LINES: dict[str, type[Line]] = {HEADER: Header, ACTOR_MAP: ActorMap, **RECORD_LINES}

NO_HEADER = Header(type=HEADER, format_version=1)


class Numbered(NamedTuple):
    number: int
    line: Line
    header: Header
    """The one in force."""


def read_lines(
    texts: Iterable[bytes], ignored: set[str], first: int = 1, header: Header = NO_HEADER
) -> Iterator[Numbered]:
    """Check each line that is not blank, and name the fields that will not be kept in `ignored`."""
    for number, padded in enumerate(texts, first):
        if not (text := padded.removeprefix(b"\xef\xbb\xbf").strip()):
            continue
        try:
            line = _parsed(text, ignored)
            line.check(header.format_version)
        except Refusal as refusal:
            raise on_line(number, refusal) from None
        if type(line) is Header:
            header = line
        yield Numbered(number, line, header)


def on_line(number: int, refusal: Refusal) -> Refusal:
    refusal.message = f"Line {number}: {refusal.message}"
    refusal.args = (refusal.message,)
    refusal.details["line"] = number
    return refusal


def _parsed(text: bytes, ignored: set[str]) -> Line:
    # Nearly every line of an export is exactly right, and is read faster in one step.
    if (usual := _USUAL_TYPE.search(text)) and text.count(b"{") + text.count(b"[") <= DEEPEST_JSON:
        kind = usual[1].decode()
        try:
            line: Line = _LINES[kind].__pydantic_validator__.validate_json(text)
            if line.type == kind and not line.__dict__.get("enrichments"):
                return line
        except ValidationError:
            pass
    return _parsed_with_care(text, ignored)


def _parsed_with_care(text: bytes, ignored: set[str]) -> Line:
    fields = parse_json_object(text, "The line")
    if not isinstance(kind := fields.get("type"), str) or kind not in _LINES:
        raise Invalid.field("type", f"must be one of {', '.join(_LINES)}" if kind else "is required")
    unknown: list[str] = []
    # A field that a key's line has and we lack may be a restriction.
    line = parse(_LINES[kind], fields, None if kind == "api_key" else unknown)
    if type(line) is ClaimLine and line.enrichments:
        unknown.append("enrichments")
    if unknown:
        ignored.update(unknown[: MOST_IGNORED_FIELDS - len(ignored)])
    return line
