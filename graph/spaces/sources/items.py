"""What passes between a connector and a sync."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.spaces.sources.records import CachedPage

LONGEST_PASSAGE = 32_000
MOST_PARAGRAPHS = 1000
LARGEST_TEXT = 2_000_000

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_HEADINGS = re.compile(r"(#{1,6} .*\n?|.+\n[=~-]{3,}(\n|$))+")


class Item(NamedTuple):
    """One thing in a source. Each of its passages becomes an observation."""

    native_id: str
    locator: str
    title: str
    version: str
    passages: list[str]
    occurred_at: str | None = None


class Unchanged(NamedTuple):
    native_ids: list[str]


class Problem(NamedTuple):
    """Something could not be read, so the sync cannot tell what is gone."""

    message: str
    retry_at: str | None = None


Findings = Iterator[Item | Unchanged | Problem]
"""A connector that cannot go on may also raise a `Refusal`."""


@dataclass
class Visit:
    outside: Outside
    org_id: str
    now: str
    versions: Mapping[str, str] = field(default_factory=dict)
    """Of the records that the binding has, by native id."""
    present: frozenset[str] = frozenset()
    """The native ids of those that are not gone."""
    pages: dict[str, CachedPage] = field(default_factory=dict)
    """The connector keeps this true: it lists a page only once all of the page's items were given."""
    enter: Callable[[Path], None] | None = None
    """Told of each real path before a sync reads it. It refuses one that is not the binding's to read."""


def item(
    native_id: str,
    locator: str,
    title: str,
    passages: list[str],
    *,
    version: str | None = None,
    occurred_at: str | None = None,
) -> Item:
    """With no version of the source's own, a digest of the text serves."""
    distinct = list(dict.fromkeys(passages))
    names = shortened(native_id, 2000), shortened(locator, 4000), storable(title)[:200]
    return Item(*names, version or digest(*distinct), distinct, occurred_at)


def digest(*texts: str) -> str:
    return sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()[:32]


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def shortened(name: str, longest: int) -> str:
    """Names that differ still do."""
    kept = storable(name)
    return name if kept == name and len(name) <= longest else f"{kept[: longest - 17]}…{digest(name)[:16]}"


def labelled(fields: Mapping[str, object]) -> str:
    return "\n".join(f"{label}: {value}" for label, value in fields.items() if value)


def paragraphs(text: str) -> list[str]:
    """So that an edit to one paragraph leaves the others fresh. A heading stays with what follows it."""
    blocks = re.split(r"\n{2,}", _tidy(text))
    if len(blocks) > MOST_PARAGRAPHS:
        return pieces(text)
    found, held = [], []
    for block in blocks:
        held.append(block)
        if len(block) > 1000 or not _HEADINGS.fullmatch(block):
            found += pieces("\n\n".join(held))
            held = []
    return found + pieces("\n\n".join(held))


def pieces(text: str) -> list[str]:
    """As few as the limit on an observation allows, cut between paragraphs, lines or words if it can be."""
    text, found, start = _tidy(text), [], 0
    while start < len(text):
        end = start + LONGEST_PASSAGE
        if end < len(text):
            breaks = (text.rfind(mark, end - LONGEST_PASSAGE // 2, end) for mark in ("\n\n", "\n", " "))
            end = next((at + 1 for at in breaks if at > 0), end)
        found.append(text[start:end].strip("\n"))
        start = end
    return [piece for piece in found if piece.strip()]


def _tidy(text: str) -> str:
    """Saving a text again with other line endings does not change what it says."""
    return "\n".join(line.rstrip() for line in re.split(r"\r\n?|\n", storable(text))).strip("\n")
