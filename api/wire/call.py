"""What a route is handed: the graph, on behalf of whoever sent the request."""

from typing import ParamSpec, TypeVar

from claimgraph.api.wire.envelope import Envelope
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.ledger.replies import Idempotency
from claimgraph.graph.service import Action, Question
from claimgraph.graph.serving import ServedGraph

P = ParamSpec("P")
T = TypeVar("T")


class Call:
    __slots__ = ("caller", "graph", "idempotency")

    caller: Caller
    """Unset on a public route."""

    def __init__(self, graph: ServedGraph) -> None:
        self.graph = graph
        self.idempotency: Idempotency | None = None

    @property
    def index(self) -> SearchIndex:
        return self.graph.graph.index

    async def read(self, question: Question[P, T], *args: P.args, **_: P.kwargs) -> Envelope[T]:
        return Envelope(await self.graph.read(self.caller, question, *args), {})

    async def write(self, action: Action[P, T], *args: P.args, **_: P.kwargs) -> Envelope[T]:
        outcome = await self.graph.write(self.caller, action, *args, idempotency=self.idempotency)
        return Envelope(outcome.result, {"replayed": False, **outcome.notes}, outcome.wrote)
