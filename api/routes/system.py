from dataclasses import asdict

from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Document, Envelope, NotReady
from claimgraph.api.wire.metrics import PROMETHEUS_TEXT
from claimgraph.api.wire.routes import Router
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.system import backups
from claimgraph.graph.system.backups import BackupRequest, Restored, RestoreRequest, Saved
from claimgraph.graph.system.diagnostics import Diagnostics, diagnose
from claimgraph.graph.system.health import SystemHealth

router = Router("system", prefix="/v1/system")


@router.get("/health", None, operator=True)
async def health(call: Call) -> Envelope[SystemHealth]:
    """Whether the store answers, has room, and has each ledger ending where its head says."""
    found = await call.graph.in_thread(call.operations.health.check)
    if found.status == "unavailable":
        raise NotReady("The store does not answer.", **asdict(found))
    return Envelope(found)


@router.get("/diagnostics", None, operator=True)
async def diagnostics(call: Call) -> Envelope[Diagnostics]:
    """Versions, sizes and ledger heads."""
    return Envelope(await call.graph.in_thread(diagnose, call.graph.graph.store))


@router.get("/metrics", None, operator=True, media_type=PROMETHEUS_TEXT)
async def metrics(call: Call) -> Document:
    """Requests, latency, commits and sizes, for Prometheus."""
    try:
        store = await call.graph.in_thread(diagnose, call.graph.graph.store)
    except (Unavailable, OSError):
        store = None
    return Document(
        await call.graph.in_thread(call.operations.meter.exposition, store), PROMETHEUS_TEXT.encode()
    )


@router.post("/backup", None, operator=True)
async def backup(body: BackupRequest, call: Call) -> Envelope[Saved]:
    """Write the whole store to a new file in the backup folder."""
    return Envelope(await call.graph.in_thread(backups.save, call.graph.graph, call.operations.backups, body))


@router.post("/restore", None, operator=True)
async def restore(body: RestoreRequest, call: Call) -> Envelope[Restored]:
    """Check a backup, and load it into a new data folder. The store that is being served is never changed."""
    return Envelope(await call.graph.in_thread(backups.restore, call.operations.backups, body))
