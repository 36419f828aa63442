from dataclasses import asdict, dataclass
from importlib.metadata import version

from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope, NotReady
from claimgraph.api.wire.routes import Router
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.store.protocol import SCHEMA_VERSION

router = Router("health", prefix="")

REVISION = version("claimgraph")


@dataclass(slots=True)
class Health:
    status: str
    runtime: str
    revision: str


@dataclass(slots=True)
class Readiness:
    ready: bool
    runtime: str
    revision: str
    schema: dict[str, int]
    checks: dict[str, str]


@router.get("/healthz", None, public=True)
async def live(call: Call) -> Envelope[Health]:
    """The process is up."""
    return Envelope(Health("ok", _runtime(call), REVISION))


@router.get("/readyz", None, public=True)
async def ready(call: Call) -> Envelope[Readiness]:
    """The store answers."""
    readiness = Readiness(True, _runtime(call), REVISION, {"applied": SCHEMA_VERSION}, {"store": "ok"})
    try:
        await call.graph.in_thread(call.graph.graph.store.locate, "readiness")
    except Unavailable:
        readiness.ready, readiness.checks["store"] = False, "unavailable"
        raise NotReady("The store does not answer.", **asdict(readiness)) from None
    return Envelope(readiness)


def _runtime(call: Call) -> str:
    return f"python-{call.graph.graph.store.engine}"
