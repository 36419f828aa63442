from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import Listing, ListQuery
from claimgraph.graph.spaces.sources import bindings, staleness, syncing
from claimgraph.graph.spaces.sources.bindings import BindingEdit, BindingQuery, Inspection, NewBinding
from claimgraph.graph.spaces.sources.records import SourceBinding, SourceRecord
from claimgraph.graph.spaces.sources.staleness import Reconciled, Reconciliation, StaleQuery, StaleReport
from claimgraph.graph.spaces.sources.syncing import SyncResult

router = Router("sources")

standard = StandardRoutes(router, "/sources", SourceBinding)
standard.get()
standard.list(BindingQuery)
standard.history()
standard.move("archive", "archived", "source.archived")

one_record = StandardRoutes(router, "/source-records", SourceRecord)
one_record.get("get_record")
one_record.history("record_history")


@router.post("/sources", "sources:write", creates=True)
async def bind(body: NewBinding, call: Call) -> Envelope[SourceBinding]:
    """Bind a folder, calendar, mailbox or GitHub repository to a Space. A sync then reads it."""
    return await call.perform(bindings.bind, body)


@router.patch("/sources/{id}", "sources:write")
async def update(id: str, body: BindingEdit, call: Call) -> Envelope[SourceBinding]:
    """Edit a binding. Its connector's settings are replaced whole."""
    return await call.perform(bindings.update, id, body)


@router.post("/sources/{id}/restore", "sources:write")
async def restore(id: str, body: Act, call: Call) -> Envelope[SourceBinding]:
    """Let an archived binding be synced again."""
    return await call.perform(bindings.restore, id, body)


@router.post("/sources/{id}/sync", "sources:write")
async def sync(id: str, call: Call) -> Envelope[SyncResult]:
    """Read the source, and report what has gone stale. `outcome` says whether all of it could be read."""
    return await call.perform(syncing.sync, id)


@router.get("/sources/{id}/inspect", "sources:read")
async def inspect(id: str, call: Call) -> Envelope[Inspection]:
    """Who owns the data, how fresh the graph's copy is, and how much awaits reconciling."""
    return await call.read(bindings.inspect, id, call.graph.graph.now())


@router.get("/sources/{id}/records", "sources:read")
async def records(id: str, query: ListQuery, call: Call) -> Envelope[Listing[SourceRecord]]:
    """What was read from the source, oldest first."""
    return await call.read(bindings.records, id, query)


@router.get("/sources/{id}/stale", "sources:read")
async def stale(id: str, query: StaleQuery, call: Call) -> Envelope[StaleReport]:
    """Text that the source no longer holds, what rests on it, and the contexts that were given that."""
    return await call.read(staleness.report, id, query)


@router.post("/sources/{id}/reconcile", "sources:write")
async def reconcile(id: str, body: Reconciliation, call: Call) -> Envelope[Reconciled]:
    """Confirm that stale observations still hold, or retract them."""
    return await call.write(staleness.reconcile, id, body)
