"""What a Space or session always tells its agents, whatever the task. It comes before what is ranked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from claimgraph.graph.context.records import Pinned
from claimgraph.graph.managed.records import Managed, Space

BYTES_PER_TOKEN = 3
LARGEST_SHARE = 2 / 3
"""Of the budget, so that some of it is always left for the task."""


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
    text: str


def tokens_in(item: object) -> int:
    return -(-len(orjson.dumps(item)) // BYTES_PER_TOKEN)


def fitted(records: Iterable[Managed], room: int) -> tuple[list[Pinned], list[str], int]:
    """The passages that fit, the records that did not fit whole, and the tokens used."""
    pinned, left_out, used = [], dict[str, None](), 0
    for record in records:
        for part, text in enumerate(record.passages):
            if (
                used + (tokens := tokens_in(Passage(True, record.id, record.noun, text)))
                > room * LARGEST_SHARE
            ):
                left_out[record.id] = None
            else:
                pinned.append(Pinned(id=record.id, version=record.version, part=part))
                used += tokens
    return pinned, list(left_out), used


def passages(pinned: Iterable[Pinned], records: Mapping[str, object]) -> list[Passage]:
    found = ((each, records.get(each.id)) for each in pinned)
    return [
        Passage(True, record.id, record.noun, record.passages[each.part])
        for each, record in found
        if isinstance(record, Managed)
    ]
