"""What an auditor should look at, a page at a time."""

import re
from bisect import bisect_right
from collections import deque
from dataclasses import dataclass
from datetime import timedelta
from operator import itemgetter
from typing import Annotated, NamedTuple

from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.paging import PageSize
from claimgraph.graph.audit.detectors import DETECTORS, Kind, Lead, Survey
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.inputs import Identifier, Query
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record

MOST_RELATED = 20
MOST_LISTS_KEPT = 4


class FindingQuery(Query):
    kind: Kind | None = None
    subject_id: Identifier | None = None
    space_id: Identifier | None = None
    dispute_days: Annotated[int, Field(ge=0, le=36_500)] = Field(
        30, description="A dispute is old once it has been open for this many days."
    )
    limit: PageSize = 100
    cursor: str | None = Field(None, max_length=240)


@dataclass(slots=True)
class Finding:
    kind: Kind
    record: NodeView
    related: list[NodeView]
    """The first few of the records that make it a finding."""
    related_count: int


@dataclass(slots=True)
class Findings:
    findings: list[Finding]
    counts: dict[Kind, int]
    """Of each kind that was asked for, over all pages."""
    cursor: str | None
    view: View


class Leads(NamedTuple):
    """Every finding, as ids. Any page of them can be read later, as it stood at `sequence`."""

    by_kind: dict[Kind, list[Lead]]
    sequence: int

    @property
    def size(self) -> int:
        return sum(1 + len(lead.related) for found in self.by_kind.values() for lead in found)


def findings(graph: Reader, caller: Caller, query: FindingQuery, now: str) -> Findings:
    """The most urgent kind comes first, and within a kind records are in the order of their ids."""
    cursor, unfinished = _Cursor.read(query.cursor), graph.memo(_Unfinished).listings
    asked = caller.sight, query.model_copy(update={"cursor": None, "limit": 1})
    for its_question, leads in unfinished.copy():
        if (
            query.cursor
            and its_question == asked
            and cursor.sequence <= leads.sequence <= graph.head.sequence
        ):
            return page_of_leads(graph, caller, query, leads)
    page = page_of_leads(graph, caller, query, leads := find_leads(graph, caller, query, now))
    if page.cursor:
        unfinished.appendleft((asked, leads))
    return page


class _Unfinished:
    """The latest lists that have more pages, so that each page need not survey the graph again."""

    def __init__(self) -> None:
        self.listings: deque[tuple[object, Leads]] = deque(maxlen=MOST_LISTS_KEPT)


def find_leads(graph: Reader, caller: Caller, query: FindingQuery, now: str) -> Leads:
    chosen = caller.sight.where(subject_id=query.subject_id, project_id=query.space_id)
    survey = Survey(graph, caller.sight, chosen, clock.shifted(now, timedelta(days=-query.dispute_days)))
    asked = (kind for kind in DETECTORS if query.kind in (None, kind))
    return Leads(
        {kind: sorted(DETECTORS[kind](survey), key=itemgetter(0)) for kind in asked}, graph.head.sequence
    )


def page_of_leads(graph: Reader, caller: Caller, query: FindingQuery, leads: Leads) -> Findings:
    """`leads` must have been found with this caller's sight."""
    _, last_kind, last_id = _Cursor.read(query.cursor)
    chosen: list[tuple[Kind, Lead]] = []
    for place, kind in enumerate(DETECTORS):
        if place >= last_kind and query.kind in (None, kind):
            found = leads.by_kind[kind]
            start = bisect_right(found, last_id, key=itemgetter(0)) if place == last_kind else 0
            chosen += ((kind, lead) for lead in found[start : start + query.limit + 1])
    shown = chosen[: query.limit]
    ids = {each for _, lead in shown for each in (lead.record_id, *lead.related[:MOST_RELATED])}
    nodes = {each.id: NodeView.of(each) for each in graph.get_many(Record, ids, leads.sequence).values()}
    page = [
        Finding(kind, nodes[record_id], [nodes[each] for each in related[:MOST_RELATED]], len(related))
        for kind, (record_id, related) in shown
    ]
    cursor = f"{leads.sequence}.{page[-1].kind}.{page[-1].record.id}" if len(chosen) > len(page) else None
    return Findings(page, {kind: len(found) for kind, found in leads.by_kind.items()}, cursor, caller.view)


class _Cursor(NamedTuple):
    sequence: int = 0
    """Where in the ledger the page before was worked out."""
    kind: int = -1
    record_id: str = ""

    @classmethod
    def read(cls, text: str | None) -> "_Cursor":
        if not text:
            return cls()
        parsed = re.fullmatch(r"([0-9]{1,18})\.(\w+)\.(.+)", text, re.DOTALL)
        if not parsed or parsed[2] not in DETECTORS:
            raise Invalid.field("cursor", "is not one that this list gave")
        return cls(int(parsed[1]), list(DETECTORS).index(parsed[2]), parsed[3])
