from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.evidence import observations
from claimgraph.graph.evidence.observations import (
    NewObservation,
    ObservationBatch,
    ObservationList,
    ObservationQuery,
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
async def list_(query: ObservationQuery, call: Call) -> Envelope[ObservationList]:
    """Observations, oldest first."""
    return await call.read(observations.list_observations, query)


@router.get("/observations/{observation_id}", "observations:read")
async def get(observation_id: str, call: Call) -> Envelope[ObservationView]:
    """One observation, with its content and source."""
    return await call.read(observations.get_observation, observation_id)
