"""Work that takes several transactions, because between them it reads files or calls other hosts."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.store.reader import Reader

P = ParamSpec("P")
T = TypeVar("T")
Question = Callable[Concatenate[Reader, Caller, P], T]
Action = Callable[Concatenate[Transaction, Caller, P], T]


class Errand(Protocol):
    """Runs in a thread, as one caller. A retried request runs it again, so its steps must bear repeating."""

    caller: Caller
    outside: Outside
    now: Callable[[], str]

    def read(self, question: Question[P, T], *args: P.args, **options: P.kwargs) -> T: ...

    def write(self, action: Action[P, T], *args: P.args, **options: P.kwargs) -> T: ...

    def write_everywhere(self, action: Action[P, None], *args: P.args, **options: P.kwargs) -> None:
        """In each organization in turn, as the service. Only for the operator."""

    def scrub(self) -> None:
        """Clear what has been erased from the store's files."""

    def finish(self, action: Action[P, T], *args: P.args, **options: P.kwargs) -> T:
        """The one write whose result is the answer. It carries the request's idempotency key."""
