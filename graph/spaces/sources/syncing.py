"""A sync: read the source, commit what differs a chunk at a time, and only then say what is gone."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.errors import Conflict, Refusal
from claimgraph.graph.ledger.secrets import REDACTED
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.placing import open_space
from claimgraph.graph.managed.records import Space
from claimgraph.graph.spaces.custody import Custody, Taker
from claimgraph.graph.spaces.sources import staleness
from claimgraph.graph.spaces.sources.connectors import connector
from claimgraph.graph.spaces.sources.items import Findings, Item, Problem, Unchanged, Visit, shortened
from claimgraph.graph.spaces.sources.projecting import project
from claimgraph.graph.spaces.sources.records import (
    CachedPage,
    Outcome,
    SourceBinding,
    SourceRecord,
    SyncHealth,
    SyncState,
)
from claimgraph.graph.spaces.sources.staleness import StaleQuery, StaleReport
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import new_id

MOST_RECORDS = 100_000
MOST_PROBLEMS = 20
CHUNK_PASSAGES = 500
CHUNK_CHARACTERS = 1_000_000


@dataclass(slots=True, kw_only=True)
class SyncResult:
    binding_id: str
    name: str
    outcome: Outcome
    added: int
    changed: int
    unchanged: int
    gone: int
    problems: list[str]
    retry_at: str | None
    stale: StaleReport
    """All that awaits reconciling, from this sync and earlier ones."""


class _Known(NamedTuple):
    id: str
    version: str
    locator: str
    present: bool
    passages: int
    erased: bool


class _Overtaken(Conflict):
    def __init__(self) -> None:
        super().__init__(
            "Another sync of this binding began, or its settings changed, so this one stopped. "
            "What it had stored is kept, and it marked nothing more as gone."
        )


def sync(errand: Errand, binding_id: str) -> SyncResult:
    turn = new_id("turn")
    binding, pages, now = errand.write(_begin, binding_id, turn)
    run = _Run(errand, binding, turn)
    health = binding.last_sync
    visit = Visit(
        errand.outside,
        errand.caller.org_id,
        now,
        {native_id: known.version for native_id, known in run.known.items()},
        frozenset(native_id for native_id, known in run.known.items() if known.present),
        dict(pages),
        partial(Custody(errand).enter, taker=Taker.of(binding)),
    )
    try:
        if not (health and health.retry_at and health.retry_at > now):
            health = run.follow(_findings(visit, binding))
        errand.write(_conclude, binding_id, turn, health, visit.pages, bool(run.written))
    except _Overtaken:
        errand.write(_note_conflict, binding_id)
        raise
    return errand.finish(_answer, binding_id, run.written, len(run.seen), health)


def syncable(graph: Reader, caller: Caller) -> list[SourceBinding]:
    """The active bindings of the active Spaces."""
    bindings = graph.find(SourceBinding, where=caller.reach.where(status="active"))
    spaces = graph.get_many(Space, {str(binding.project_id) for binding in bindings})
    return [binding for binding in bindings if spaces[str(binding.project_id)].status == "active"]


def _findings(visit: Visit, binding: SourceBinding) -> Findings:
    try:
        yield from connector(binding.type).read(visit, getattr(binding, binding.type))
    except Refusal as refusal:
        yield Problem(refusal.message, cast("str | None", refusal.details.get("retry_at")))
    except OSError as error:
        yield Problem(f"The source cannot be read: {error.strerror}.")


class _Run:
    def __init__(self, errand: Errand, binding: SourceBinding, turn: str) -> None:
        self._errand, self._binding_id, self._turn = errand, binding.id, turn
        self._chunk: list[tuple[str, Item | None]] = []
        self._passages = self._characters = 0
        self.known = errand.read(_known, binding.id)
        self.seen: set[str] = set()
        self.written: Counter[str] = Counter()

    def follow(self, findings: Findings) -> SyncHealth:
        problems: list[Problem] = []
        for finding in findings:
            if isinstance(finding, Problem):
                problems.append(finding)
            elif isinstance(finding, Unchanged):
                self.seen.update(finding.native_ids)
            elif len(self.seen) >= MOST_RECORDS and finding.native_id not in self.seen:
                problems.append(Problem(f"The source has more than {MOST_RECORDS:,} records."))
                break
            elif finding.native_id not in self.seen:
                self._compare(finding)
        if not problems:
            for native_id, known in self.known.items():
                if known.present and not known.erased and native_id not in self.seen:
                    self._queue("gone", known.id, None, known.passages)
        self._commit()
        said = [shortened(problem.message, 600) for problem in problems[:MOST_PROBLEMS]]
        if len(problems) > MOST_PROBLEMS:
            said.append(f"And {len(problems) - MOST_PROBLEMS:,} more.")
        return SyncHealth(
            outcome="complete" if not problems else "partial" if self.seen else "failed",
            problems=said,
            retry_at=problems[-1].retry_at if problems else None,
        )

    def _compare(self, item: Item) -> None:
        self.seen.add(item.native_id)
        if (known := self.known.get(item.native_id)) is None:
            self._queue("added", SourceRecord.new_id(), item, len(item.passages))
        elif known.erased:
            return
        elif (known.version, known.locator, known.present) != (item.version, item.locator, True):
            self._queue("changed", known.id, item, len(item.passages))

    def _queue(self, how: str, record_id: str, item: Item | None, passages: int) -> None:
        self.written[how] += 1
        self._chunk.append((record_id, item))
        self._passages += passages + 1
        self._characters += sum(map(len, item.passages)) if item else 0
        if self._passages >= CHUNK_PASSAGES or self._characters >= CHUNK_CHARACTERS:
            self._commit()

    def _commit(self) -> None:
        if self._chunk:
            self._errand.write(_store, self._binding_id, self._turn, self._chunk)
        self._chunk, self._passages, self._characters = [], 0, 0


def _known(graph: Reader, caller: Caller, binding_id: str) -> dict[str, _Known]:
    return {
        each.native_id: _Known(
            each.id,
            each.source_version,
            each.locator,
            each.status == "present",
            len(each.observation_ids),
            # One that came in a document with no `erased_at` has only this to show for it.
            bool(each.erased_at) or each.source_version == REDACTED,
        )
        for each in graph.scan(SourceRecord, "binding_id", [binding_id])
    }


def _open_binding(tx: Transaction, caller: Caller, binding_id: str) -> SourceBinding:
    binding = changing.to_act_on(tx, caller, SourceBinding, binding_id)
    # Text is read once, so a weaker key would leave it less trusted for good.
    caller.require_trust(binding.trust)
    if binding.status == "archived":
        raise Conflict("The source binding is archived. Restore it before syncing it.")
    open_space(tx, caller, str(binding.project_id))
    return binding


def _begin(
    tx: Transaction, caller: Caller, binding_id: str, turn: str
) -> tuple[SourceBinding, dict[str, CachedPage], str]:
    """The later of two syncs has the newer view, so it takes over. No lock is left behind by a crash."""
    binding = _open_binding(tx, caller, binding_id)
    stored = tx.get(SyncState, SyncState.id_for(binding_id))
    state = stored or SyncState(id=SyncState.id_for(binding_id))
    # The pages are put back at the end. If it never comes, they may no longer match the records.
    tx.keep(state.but(turn=turn, pages={}), replacing=stored)
    return binding, state.pages, tx.now


def _in_turn(tx: Transaction, caller: Caller, binding_id: str, turn: str) -> tuple[SourceBinding, SyncState]:
    binding, state = _open_binding(tx, caller, binding_id), tx.get(SyncState, SyncState.id_for(binding_id))
    if state is None or state.turn != turn:
        raise _Overtaken
    return binding, state


def _store(
    tx: Transaction, caller: Caller, binding_id: str, turn: str, chunk: list[tuple[str, Item | None]]
) -> None:
    binding, _ = _in_turn(tx, caller, binding_id, turn)
    project(tx, binding, chunk)


def _conclude(
    tx: Transaction,
    caller: Caller,
    binding_id: str,
    turn: str,
    health: SyncHealth,
    pages: dict[str, CachedPage],
    wrote: bool,
) -> None:
    binding, state = _in_turn(tx, caller, binding_id, turn)
    complete = health.outcome == "complete"
    times = {"checked_at": tx.now, "completed_at": tx.now if complete else state.completed_at}
    tx.keep(state.but(turn=None, pages=pages, **times), replacing=state)
    kind, payload = "source.refreshed" if complete else "source.sync_failed", {"outcome": health.outcome}
    if health != binding.last_sync:
        changing.revise(tx, kind, binding, payload=payload, last_sync=health)
    elif wrote:
        tx.emit(kind, binding, payload)


def _note_conflict(tx: Transaction, caller: Caller, binding_id: str) -> None:
    tx.emit("source.conflicted", caller.fetch(tx, SourceBinding, binding_id))


def _answer(
    tx: Transaction, caller: Caller, binding_id: str, written: Counter[str], seen: int, health: SyncHealth
) -> SyncResult:
    """Apart from the sync's own writes, which a retry under the same idempotency key must not take back.

    Its text is read where the reply is stored, so that no erasure can come between the two.
    """
    binding = caller.fetch(tx, SourceBinding, binding_id)
    return SyncResult(
        binding_id=binding_id,
        name=binding.name,
        outcome=health.outcome,
        problems=[] if binding.erased_at else health.problems,
        retry_at=health.retry_at,
        added=written["added"],
        changed=written["changed"],
        gone=written["gone"],
        unchanged=seen - written["added"] - written["changed"],
        stale=staleness.report(tx, caller, binding_id, StaleQuery()),
    )
