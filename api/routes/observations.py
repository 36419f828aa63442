from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.context import finding
from claimgraph.graph.context.finding import ObservationSearch
from claimgraph.graph.erasure import purging
from claimgraph.graph.erasure.purging import Purge, PurgeOptions
from claimgraph.graph.evidence import observations
from claimgraph.graph.evidence.observations import (
    NewObservation,
    ObservationBatch,
    ObservationList,
    Receipt,
    Receipts,
)
from claimgraph.graph.evidence.views import ObservationView

router = Router("observations")


@router.post("/observations", "observations:write", creates=True, lenient=True)
async def create(body: NewObservation, call: Call) -> Envelope[Receipt]:
    """Record a piece of evidence."""
    return await call.write(observations.observe, body)


@router.post("/observations/batch", "observations:write", creates=True)
async def create_batch(body: ObservationBatch, call: Call) -> Envelope[Receipts]:
    """Record several observations: all of them, or none."""
    return await call.write(observations.observe_all, body)


@router.get("/observations", "observations:read")
async def list_(query: ObservationSearch, call: Call) -> Envelope[ObservationList]:
    """Observations: oldest first or, with `q`, best match first."""
    return await call.read(finding.find_observations, call.index, query)


@router.get("/observations/{observation_id}", "observations:read")
async def get(observation_id: str, call: Call) -> Envelope[ObservationView]:
    """One observation, with its content and source."""
    return await call.read(observations.get_observation, observation_id)


@router.delete("/observations/{observation_id}", "observations:purge", lenient=True)
async def purge(observation_id: str, query: PurgeOptions, call: Call) -> Envelope[Purge]:
    """Erase an observation's text for good, with that of the beliefs that it directly supports."""
    return await call.perform(purging.purge, observation_id, query)
