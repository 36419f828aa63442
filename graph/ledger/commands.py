"""Runs commands: several to a commit, each succeeding or failing alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from time import perf_counter
from typing import Any, Generic, TypeVar

import orjson

from claimgraph.graph.errors import (
    Conflict,
    Forbidden,
    Invalid,
    OutOfReach,
    Refusal,
    Unauthenticated,
    Unavailable,
)
from claimgraph.graph.ledger import replies
from claimgraph.graph.ledger.replies import Idempotency, Reply
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.patience import Impatient, Patience
from claimgraph.graph.store.protocol import Overtaken, Store

T = TypeVar("T")
A = TypeVar("A", bound=Callable[..., Any])

_LENGTHY: set[Callable[..., Any]] = set()


def lengthy(action: A) -> A:
    """Marks a command that may read for long before it writes, so that other organizations do not wait.

    It must not rely on bookkeeping that is not ledgered, since a change to that does not overtake it.
    """
    _LENGTHY.add(action)
    return action


@dataclass(slots=True)
class Outcome(Generic[T]):
    result: T
    notes: dict[str, object]
    wrote: bool


@dataclass(slots=True)
class Command(Generic[T]):
    """`run` may be called more than once, so it must have no effect outside its transaction."""

    actor_id: str
    run: Callable[[Transaction], T]
    action: Callable[..., T]
    """The function behind `run`. Its return type says how to store a reply."""
    idempotency: Idempotency | None = None
    settled: Outcome[T] | Exception | None = None

    def outcome(self) -> Outcome[T]:
        if isinstance(self.settled, Outcome):
            return self.settled
        raise self.settled or RuntimeError("The command has not run.")


class _RollBack(Exception):
    """A command must be taken back after some of its writes reached the engine."""

    def __init__(self, settled: Outcome[Any] | Exception) -> None:
        self.settled = settled


class Ledger:
    def __init__(self, store: Store, now: Callable[[], str]) -> None:
        self._store, self._now = store, now
        self.last_commit_seconds = 0.0
        self.commits, self.commit_seconds = 0, 0.0

    def commit(self, org_id: str, commands: Sequence[Command[Any]], patience: Patience | None = None) -> None:
        """Settle each command, once it is durable. If patience runs out, some are left unsettled."""
        if patience:
            self._commit(org_id, commands, patience)
            return
        for is_lengthy, alike in groupby(commands, lambda command: command.action in _LENGTHY):
            self._commit(org_id, list(alike), None, lengthy=is_lengthy)

    def _commit(
        self,
        org_id: str,
        commands: Sequence[Command[Any]],
        patience: Patience | None,
        *,
        lengthy: bool = False,
    ) -> None:
        settled: Sequence[Outcome[Any] | Exception]
        try:
            with self._store.write(org_id, patience, lengthy=lengthy) as session:
                tx = Transaction(org_id, session, self._now(), patience)
                settled = [_settle(tx, command) for command in commands]
                if patience:
                    patience.renew()
                tx.flush()
                started = perf_counter()
            self.last_commit_seconds = perf_counter() - started
            self.commits += 1
            self.commit_seconds += self.last_commit_seconds
        except Impatient:
            return
        except Unavailable as error:
            settled = [error] * len(commands)
        except Exception as error:
            # A retry through another process may have stored the same reply, which moves no head.
            if lengthy and isinstance(error, Overtaken | Conflict):
                self._commit(org_id, commands, patience)
                return
            if len(commands) > 1:
                for command in commands:
                    self.commit(org_id, [command], patience)
                return
            settled = [error.settled if isinstance(error, _RollBack) else error]
        for command, result in zip(commands, settled, strict=True):
            command.settled = result


def _settle(tx: Transaction, command: Command[T]) -> Outcome[T] | Exception:
    tx.begin_command(command.actor_id)
    idempotency = command.idempotency
    stored = tx.get(Reply, replies.reply_id(tx, idempotency)) if idempotency else None

    # A retry is run too, and then taken back: its caller must still have the access that it needs.
    settled: Outcome[T] | Exception
    try:
        settled = Outcome(command.run(tx), tx.notes, tx.wrote and not tx.dry_run)
    except Refusal as refusal:
        settled = refusal

    if idempotency and stored and stored.expires_at > tx.now:
        if not tx.recognized and not isinstance(settled, Unauthenticated | Forbidden | OutOfReach):
            settled = _replay(command, idempotency, stored, settled)
    elif isinstance(settled, Outcome) and not tx.dry_run:
        if idempotency:
            if stored:
                # A new node, so that replies stay in the order in which they expire.
                tx.discard([stored])
            tx.keep(replies.new_reply(tx, idempotency, command.action, settled.result), replacing=None)
        return settled
    if not tx.undo_command():
        raise _RollBack(settled)
    return settled


def _replay(
    command: Command[T], idempotency: Idempotency, stored: Reply, rerun: Outcome[T] | Exception
) -> Outcome[T] | Refusal:
    if stored.erased:
        return Conflict(
            "A request with this Idempotency-Key was already carried out. Its answer has since been erased.",
            erased=True,
        )
    if stored.request != idempotency.request:
        if isinstance(rerun, Invalid):
            return rerun
        return Conflict("This Idempotency-Key was already used for a different request.")
    result = replies.stored_result(stored, command.action)
    return Outcome(result, orjson.loads(stored.notes) | {"replayed": True}, wrote=False)
