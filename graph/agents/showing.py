"""Puts an answer on the record: a manifest of the connection's run, as a compile would store."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.agents.answers import Answer
from claimgraph.graph.agents.connection import Connection
from claimgraph.graph.context import compiler
from claimgraph.graph.context.background import tokens_in
from claimgraph.graph.context.packs import hash_of, item_of, pack_of
from claimgraph.graph.context.records import EVERY_SUBJECT, Given, Manifest, Policy
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.reader import Reader

A = TypeVar("A")


def ask(
    errand: Errand,
    connection: Connection,
    task: str,
    question: Callable[[Reader, Caller, A], Answer],
    asked: A,
) -> str:
    """The question is answered first, so that a long walk never holds the write lock."""
    return errand.write(record, connection, task, errand.read(question, asked))


def record(tx: Transaction, caller: Caller, connection: Connection, task: str, answer: Answer) -> str:
    """`task` must not repeat a claim's words, which would outlive their erasure."""
    beliefs, text = answer.beliefs.values(), answer.text
    items = [
        Given(id=each.id, version=each.version, evidence_ids=sorted(answer.evidence[each.id]))
        for each in beliefs
    ]
    place = {
        "subject_id": _shared(each.subject_id for each in beliefs) or EVERY_SUBJECT,
        "project_id": _shared(each.project_id for each in beliefs),
    } | caller.confinement
    manifest = Manifest(
        id=Manifest.new_id(),
        actor_id=caller.principal_id,
        visibility="private",
        task=task,
        run_id=connection.run_id,
        policy=Policy(
            project_mode="project" if place["project_id"] else "unscoped",
            as_of=tx.now,
            max_tokens=tokens_in(text),
            max_candidates=0,
            max_per_kind=len(items),
            semantic=False,
        ),
        sequence=answer.sequence,
        items=items,
        omitted={},
        used_tokens=tokens_in(text),
        unconsolidated_observations=0,
        hash=hash_of(list(map(item_of, beliefs, items))),
        created_at=tx.now,
        **place,
    )
    compiler.record(tx, caller, compiler.Choice(manifest, pack_of(manifest, answer.beliefs), {}))
    return text


def _shared(values: Iterable[str | None]) -> str | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None
