"""What the table readers share: a row, and the way a header is recognised."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from unicodedata import normalize

from pydantic import JsonValue

from claimgraph.graph.errors import Invalid

HEADER_SEARCH_ROWS = 100

# Not str.strip()'s own set, which takes control characters such as U+0085 for spaces.
PADDING = " \t\r\n\xa0\u202f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))

# The columns that a table must have: the flag that renames each, and its names in order of preference.
Needed = Mapping[str, Sequence[str]]


class Row(NamedTuple):
    unit: str  # what `number` counts: "line", "row" or "item"
    number: int
    header: tuple[str, ...]
    cells: Sequence[JsonValue]  # one for each name in the header, trimmed
    # Where quote marks join several lines into this row: each line's cells, had they not.
    unjoined: Sequence[Sequence[str]] = ()


def name_key(name: str) -> str:
    return " ".join(normalize("NFKC", name).strip(PADDING).casefold().split())


def distinct_names(header: Iterable[str]) -> list[str]:
    """Number unnamed and repeated columns, so that none overwrites another."""
    names: dict[str, None] = {}
    uses = Counter[str]()
    for given in header:
        name = base = given or "unnamed"
        while name in names:
            uses[base] += 1
            name = f"{base} ({uses[base] + 1})"
        names[name] = None
    return list(names)


def shown(text: str) -> str:
    """A user's text, made short and printable for a message."""
    return repr(text if len(text) <= 60 else text[:60] + "…")


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(shown, names[:20])) + (", …" if len(names) > 20 else "")


def missing_from(header: Iterable[str], needed: Needed) -> list[str]:
    """The flags of the needed columns that this header lacks."""
    keys = set(map(name_key, header))
    return [flag for flag, names in needed.items() if keys.isdisjoint(map(name_key, names))]


def header_rank(cells: Sequence[str], needed: Needed) -> tuple[int, int]:
    """Lowest for the likeliest header: fewest columns missing, then most cells filled."""
    missing = len(missing_from(cells, needed))
    return missing, (-sum(1 for cell in cells if cell.strip()) if missing else 0)


def lacking_columns(header: Sequence[str], needed: Needed) -> Invalid:
    flags = missing_from(header, needed)
    wanted = " and ".join("no column " + " or ".join(map(shown, needed[flag])) for flag in flags)
    found = listed([name for name in header if name.strip()]) or "nothing"
    return Invalid(f"has {wanted}; found {found}. Name the right one with {', '.join(flags)}.")


def at(unit: str, number: int, problem: str) -> Invalid:
    return Invalid(f"{unit} {number}: {problem}", row=number)
