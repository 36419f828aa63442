from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.work import effects
from claimgraph.graph.work.records import Effect

router = Router("effects")

standard = StandardRoutes(router, "/effects", Effect, "runs")
standard.get()
standard.list(effects.EffectQuery)
standard.history()


@router.post("/runs/{id}/effects", "runs:write", creates=True)
async def begin(id: str, body: effects.NewEffect, call: Call) -> Envelope[effects.Clearance]:
    """Record an effect before making it. Make it only if the answer says `proceed`."""
    return await call.write(effects.begin, id, body)


@router.post("/effects/{id}/finish", "runs:write")
async def finish(id: str, body: effects.EffectReport, call: Call) -> Envelope[Effect]:
    """Report the outcome of an effect that is in flight."""
    return await call.write(effects.finish, id, body)
