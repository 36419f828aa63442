from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.erasure import retention
from claimgraph.graph.erasure.retention import Policy, PolicyChange, Sweep, Swept

router = Router("retention")


@router.get("/retention", "retention:read")
async def get(call: Call) -> Envelope[Policy]:
    """For how many days each class is kept. Null is for ever."""
    return await call.read(retention.policy)


@router.patch("/retention", "retention:write")
async def update(body: PolicyChange, call: Call) -> Envelope[Policy]:
    """Set how long some classes are kept. A server applies this within the hour."""
    return await call.write(retention.set_policy, body)


@router.post("/retention/apply", "retention:write", auditable=True)
async def apply(body: Sweep, call: Call) -> Envelope[Swept]:
    """Erase what has expired or, in a dry run, say what that is."""
    return await call.perform(retention.apply, body)
