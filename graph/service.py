"""The graph as a library: open a store, then run reads and commands on it as some caller."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from claimgraph.graph import clock
from claimgraph.graph.access import organizations
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Action, Errand, Question
from claimgraph.graph.access.keyring import Keyring
from claimgraph.graph.access.keys import IssuedKey
from claimgraph.graph.access.organizations import NewOrganization
from claimgraph.graph.access.records import Organization
from claimgraph.graph.errors import Conflict, Forbidden, Invalid, NotFound, Unavailable
from claimgraph.graph.ledger.commands import Command, Ledger, Outcome
from claimgraph.graph.ledger.replies import Idempotency
from claimgraph.graph.ledger.restore_marker import require_whole
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.store.patience import Patience
from claimgraph.graph.store.protocol import Session, Store
from claimgraph.graph.store.reader import Outrun, Reader

if TYPE_CHECKING:
    from claimgraph.graph.context.index import SearchIndex
    from claimgraph.graph.context.vectors import Model

P = ParamSpec("P")
T = TypeVar("T")

MOST_MEMOS = 16


class ClaimGraph:
    """Safe to share between threads. Scopes are the business of the door that a caller came through."""

    def __init__(
        self, store: Store, now: Callable[[], str] = clock.now, *, model: "Model | None" = None
    ) -> None:
        """With a model from `context.embedding.load_model`, contexts are also chosen by meaning."""
        try:
            require_whole(store)
        except Unavailable:
            store.close()
            raise
        self.store, self.now, self._model = store, now, model
        self.outside = Outside()
        self.ledger = Ledger(store, now)
        self.keyring = Keyring(store, now)
        self._memos = lru_cache(MOST_MEMOS)(lambda org_id, kind: kind())

    @cached_property
    def index(self) -> "SearchIndex":
        from claimgraph.graph.context.index import SearchIndex  # Most commands never search.

        return SearchIndex(self._model)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.store.close()

    def read(self, caller: Caller, question: Question[P, T], *args: P.args, **options: P.kwargs) -> T:
        ask = self.asking(caller, question, args, options)
        while True:
            try:
                with self.store.read(caller.org_id) as session:
                    return ask(self.reader(caller.org_id, session))
            except Outrun:
                continue

    def reader(self, org_id: str, session: Session, patience: Patience | None = None) -> Reader:
        return Reader(org_id, session, patience, self._memos)

    def asking(
        self, caller: Caller, question: Question[..., T], args: tuple[Any, ...], options: dict[str, Any]
    ) -> Callable[[Reader], T]:
        confirm = self.keyring.confirm
        return lambda graph: question(graph, confirm(graph, caller, committed=True), *args, **options)

    def write(self, caller: Caller, action: Action[P, T], *args: P.args, **options: P.kwargs) -> T:
        command = self.command(caller, action, args, options)
        self.ledger.commit(caller.org_id, [command])
        return command.outcome().result

    def perform(
        self, caller: Caller, work: Callable[Concatenate[Errand, P], T], *args: P.args, **options: P.kwargs
    ) -> T:
        return work(Steps(self, caller), *args, **options)

    def command(
        self,
        caller: Caller,
        action: Action[..., T],
        args: tuple[Any, ...],
        options: dict[str, Any],
        idempotency: Idempotency | None = None,
    ) -> Command[T]:
        def run(tx: Transaction) -> T:
            confirmed = self.keyring.confirm(tx, caller, committed=not tx.changed_access)
            return action(tx, confirmed, *args, **options)

        return Command(caller.principal_id, run, action, idempotency)

    def operator(
        self, org_id: str | None = None, *, about: str | None = None, create: bool = False
    ) -> Caller:
        """The operator of the organization that is named, or holds the record `about`, or is the only one.

        With `create`, an empty store gets a default organization.
        """
        if org_id is None and about is not None:
            org_id = self.store.locate(about)
        held = self.store.organizations()
        if create and not held and org_id is None:
            # Another process may be doing the same; whichever organization came first is the one.
            with suppress(Conflict):
                self.write(self._operator_of(Organization.new_id()), organizations.found_first)
            held = self.store.organizations()
        if org_id is not None and org_id not in held:
            raise NotFound(f"This store has no organization {org_id}.")
        if not held:
            raise NotFound("This store is empty.")
        if org_id is None and len(held) > 1:
            raise Invalid(f"This store holds several organizations; name one with --org: {', '.join(held)}.")
        return self._operator_of(org_id or held[0])

    def create_organization(self, new: NewOrganization) -> IssuedKey:
        return self.write(self._operator_of(Organization.new_id()), organizations.found_with_key, new)

    def _operator_of(self, org_id: str) -> Caller:
        with self.store.read(org_id) as session:
            return organizations.operator(Reader(org_id, session))


class Steps:
    """An errand on a graph."""

    def __init__(self, graph: ClaimGraph, caller: Caller, idempotency: Idempotency | None = None) -> None:
        self.caller, self.outside, self.now = caller, graph.outside, graph.now
        self.finished: Outcome[Any] | None = None
        self._graph, self._idempotency = graph, idempotency

    def read(self, question: Question[P, T], *args: P.args, **options: P.kwargs) -> T:
        return self._graph.read(self.caller, question, *args, **options)

    def write(self, action: Action[P, T], *args: P.args, **options: P.kwargs) -> T:
        return self._graph.write(self.caller, action, *args, **options)

    def write_everywhere(self, action: Action[P, None], *args: P.args, **options: P.kwargs) -> None:
        if not self.caller.operator:
            raise Forbidden("Only the operator can act in every organization.")
        for org_id in self._graph.store.organizations():
            self._graph.write(organizations.system(org_id), action, *args, **options)

    def scrub(self) -> None:
        self._graph.store.scrub()

    def finish(self, action: Action[P, T], *args: P.args, **options: P.kwargs) -> T:
        command = self._graph.command(self.caller, action, args, options, self._idempotency)
        self._graph.ledger.commit(self.caller.org_id, [command])
        self.finished = outcome = command.outcome()
        return outcome.result
