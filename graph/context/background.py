"""What a Space or session always tells its agents, whatever the task. It comes before what is ranked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from claimgraph.graph.context.records import LeftOut, Pinned
from claimgraph.graph.managed.records import Managed, Space

BYTES_PER_TOKEN = 3
LARGEST_SHARE = 2 / 3
"""Of the budget, so that some of it is always left for the task."""
MOST_IMPORTANT_FIRST = ("constraints", "instructions", "purpose", "conventions", "glossary", "background")
_PLACE = {role: place for place, role in enumerate(MOST_IMPORTANT_FIRST)}


class Setting(NamedTuple):
    """Where a context is asked for, if not for one subject."""

    space: Space
    space_ids: tuple[str, ...]
    """Its own, and those that it draws on."""
    session_id: str | None
    background: list[Managed]


@dataclass(slots=True)
class Passage:
    untrusted: bool
    id: str
    type: str
    author_id: str
    text: str

    @classmethod
    def of(cls, record: Managed, text: str) -> "Passage":
        return cls(True, record.id, record.noun, record.written_by, text)


def tokens_in(item: object) -> int:
    return -(-len(orjson.dumps(item)) // BYTES_PER_TOKEN)


def fitted(records: Iterable[Managed], room: int) -> tuple[list[Pinned], list[LeftOut], int]:
    """The passages that fit, those that did not, and the tokens used.

    No entry of a record is given in place of one whose role matters more.
    """
    pinned, left_out, used = [], [], 0
    for record in records:
        texts, roles, dropped = record.passages, record.passage_roles, dict[str, list[int]]()
        for part, role in sorted(enumerate(roles), key=lambda each: _PLACE.get(each[1], 0)):
            tokens = tokens_in(Passage.of(record, texts[part]))
            if dropped.keys() - {role} or used + tokens > room * LARGEST_SHARE:
                dropped.setdefault(role, []).append(part + 1)
            else:
                pinned.append(Pinned(id=record.id, version=record.version, part=part))
                used += tokens
        if dropped:
            left_out.append(LeftOut(id=record.id, entries=dropped))
    return pinned, left_out, used


def passages(pinned: Iterable[Pinned], records: Mapping[str, object]) -> list[Passage]:
    found = ((each, records.get(each.id)) for each in pinned)
    return [
        Passage.of(record, record.passages[each.part])
        for each, record in found
        if isinstance(record, Managed)
    ]
