"""What would fall if a source were wrong, and retracting it."""

from collections import Counter
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from fastapi import APIRouter
from fastapi.responses import RedirectResponse, Response

from claimgraph.api.explorer.computations import Computation
from claimgraph.api.explorer.mending import retractions_of
from claimgraph.api.explorer.rendering import link
from claimgraph.api.explorer.visit import Visit, Visiting
from claimgraph.graph.evidence.briefing import Briefing
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.evidence.recipients import Recipient
from claimgraph.graph.evidence.retractions import RetractionView

router = APIRouter(prefix="/explore")

MOST_OBSERVATIONS = 200
MOST_FOLLOWED = 25


class _Outlook(NamedTuple):
    briefing: Briefing
    followed: dict[str, tuple[list[NodeView], bool]]
    retractions: list[RetractionView]
    offered: list[str]
    """Other sources, if none has this name."""
    more_to_offer: bool

    @property
    def size(self) -> int:
        return (
            1000
            + sum(10 + len(each.claim) // 100 for each in self.briefing.claims)
            + 10 * len(self.briefing.told)
        )


@router.get("/what-if")
async def what_if(visit: Visiting) -> Response:
    if not (source := visit.query.get("source")):
        offered, more = await _sources_saying(visit, None)
        return await visit.show("what_if", source=None, offered=offered, more=more)
    asked = source, visit.query.get("cursor")
    work = partial(_outlook, visit, *asked)
    if not (
        computed := await visit.compute(Computation("provenance.brief", asked, work, attrgetter("size")))
    ):
        return await visit.show(
            "working", section="What if", heading=source, doing="Working out what rests on it"
        )
    outlook = computed.value
    if not outlook.briefing.observations:
        return await visit.show("what_if", source=source, offered=outlook.offered, more=outlook.more_to_offer)
    return await visit.show("briefing", computed=computed, **outlook._asdict())


@router.post("/what-if")
async def retract(visit: Visiting) -> Response:
    source = visit.query.get("source")
    made = await visit.ask("retractions.create", source_ref=source, reason=visit.form.get("reason"))
    return RedirectResponse(link("what-if", source=source, left=made.out_of_reach), 303)


async def _outlook(visit: Visit, source: str, cursor: str | None) -> _Outlook:
    briefing: Briefing = await visit.ask("provenance.brief", source_ref=source, cursor=cursor)
    if not briefing.observations:
        saying, more = await _sources_saying(visit, source.strip() or None)
        near = [each.source_ref for each in briefing.near_spellings]
        return _Outlook(briefing, {}, [], list(dict.fromkeys(near + saying)), more)
    followed = {each.last_context_id: await _work_of(visit, each) for each in briefing.told[:MOST_FOLLOWED]}
    retractions = []
    if briefing.already_retracted and visit.may("observations.list"):
        said = await visit.ask("observations.list", source_ref=source, limit=MOST_OBSERVATIONS)
        retractions = await retractions_of(visit, said.observations)
    return _Outlook(briefing, followed, retractions, [], False)


async def _sources_saying(visit: Visit, words: str | None) -> tuple[list[str], bool]:
    """Their names, and whether there may be more."""
    if not (seen := await visit.ask_if_allowed("observations.list", q=words, limit=MOST_OBSERVATIONS)):
        return [], False
    refs = Counter(each.source.ref for each in seen.observations if each.source.ref)
    return [ref for ref, _ in refs.most_common()], bool(seen.cursor)


async def _work_of(visit: Visit, told: Recipient) -> tuple[list[NodeView], bool]:
    """The run that was given a context, and what it produced."""
    reached = await visit.ask("provenance.impact", told.last_context_id, depth=2, limit=50)
    return reached.nodes[1:], reached.cursor is not None
