"""What a route is handed: the graph, on behalf of whoever sent the request."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.operations import Operations
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Action, Errand, Question
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.ledger.commands import Outcome
from claimgraph.graph.ledger.replies import Idempotency
from claimgraph.graph.serving import ServedGraph

P = ParamSpec("P")
T = TypeVar("T")


class Call:
    __slots__ = ("caller", "graph", "idempotency", "last_event_id", "operations")

    caller: Caller
    """Unset on a public route, and on the operator's."""
    operations: Operations
    """Set only on the operator's routes."""

    def __init__(self, graph: ServedGraph) -> None:
        self.graph = graph
        self.idempotency: Idempotency | None = None
        self.last_event_id = ""

    @property
    def index(self) -> SearchIndex:
        return self.graph.graph.index

    async def read(self, question: Question[P, T], *args: P.args, **_: P.kwargs) -> Envelope[T]:
        return Envelope(await self.graph.read(self.caller, question, *args), {})

    async def write(self, action: Action[P, T], *args: P.args, **_: P.kwargs) -> Envelope[T]:
        return _written(await self.graph.write(self.caller, action, *args, idempotency=self.idempotency))

    async def perform(
        self, work: Callable[Concatenate[Errand, P], T], *args: P.args, **_: P.kwargs
    ) -> Envelope[T]:
        return _written(await self.graph.perform(self.caller, work, *args, idempotency=self.idempotency))

    async def consult(
        self, work: Callable[Concatenate[Errand, P], T], *args: P.args, **_: P.kwargs
    ) -> Envelope[T]:
        """An errand that waits for a model, which may take minutes, and so must hold up no other."""
        return _written(
            await self.graph.perform(self.caller, work, *args, idempotency=self.idempotency, calls_model=True)
        )


def _written(outcome: Outcome[T]) -> Envelope[T]:
    return Envelope(outcome.result, {"replayed": False, **outcome.notes}, outcome.wrote)
