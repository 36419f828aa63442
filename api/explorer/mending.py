"""Undoing a retraction, and deciding about evidence that has gone stale."""

from collections.abc import Iterable

from fastapi import APIRouter
from fastapi.responses import RedirectResponse, Response

from claimgraph.api.explorer.rendering import link
from claimgraph.api.explorer.signing_in import back_to
from claimgraph.api.explorer.visit import PathId, Visit, Visiting
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.retractions import RetractionView
from claimgraph.graph.evidence.views import ObservationView

router = APIRouter(prefix="/explore")

MOST_RETRACTIONS = 10


@router.post("/undo/{retraction_id}")
async def undo_retraction(retraction_id: PathId, visit: Visiting) -> Response:
    await visit.ask("retractions.undo", retraction_id, reason=visit.form.get("reason"))
    return back_to(visit.form.get("next", link(retraction_id)))


@router.post("/reconcile/{binding_id}")
async def reconcile(binding_id: PathId, visit: Visiting) -> Response:
    """Only what was shown and ticked is decided, whatever has gone stale since."""
    if not (ticked := visit.form.getlist("observation_ids")):
        raise Invalid("Tick at least one observation.")
    decision, reason = visit.form.get("decision"), visit.form.get("reason")
    await visit.ask("sources.reconcile", binding_id, observation_ids=ticked, decision=decision, reason=reason)
    return RedirectResponse(link(binding_id), 303)


async def retractions_of(visit: Visit, observations: Iterable[ObservationView]) -> list[RetractionView]:
    """Those in force. One of a whole source comes before one of single observations."""
    marks = sorted(
        (mark for each in observations for mark in each.retractions), key=lambda m: not m.whole_source
    )
    ids = list(dict.fromkeys(mark.retraction_id for mark in marks))[:MOST_RETRACTIONS]
    return [await visit.ask("retractions.get", each) for each in ids]
