"""One organization on each engine, given the same work, the same clock and the same random bytes."""

import secrets
import time
from contextlib import closing, contextmanager
from contextvars import ContextVar
from datetime import timedelta
from itertools import count
from os import urandom
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from claimgraph.graph import clock
from claimgraph.graph.errors import Refusal, Unavailable
from claimgraph.graph.ledger import transaction
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store import records
from claimgraph.graph.store.sqlite.engine import SqliteStore

# A context variable, so that the shared service's threads keep real chance.
_chance = ContextVar("chance", default=(urandom, time.time_ns))


@contextmanager
def _seeded(seed):
    """Equal ids and salts make equal hashes, so that answers can be compared whole."""
    token = _chance.set((Random(seed).randbytes, count(seed).__next__))
    try:
        yield
    finally:
        _chance.reset(token)


class Twins:
    def __init__(self, stores):
        self.moments = ["2026-03-01T00:00:00.000Z"]
        self.graphs = [ClaimGraph(store, now=lambda: self.moments[-1]) for store in stores]

    def tick(self, milliseconds):
        self.moments.append(clock.shifted(self.moments[-1], timedelta(milliseconds=milliseconds)))

    def agree(self, work):
        """What `work(graph)` gives on both engines, or None if both refuse it in the same words."""
        seed, answers, refusals = time.time_ns(), [], []
        for graph in self.graphs:
            try:
                with _seeded(seed):
                    answers.append(work(graph))
            except Unavailable:
                raise
            except Refusal as refusal:
                refusals.append((refusal.code, refusal.message, refusal.details))
        on_sqlite, on_neo4j = answers + refusals
        assert on_sqlite == on_neo4j
        return on_neo4j if answers else None

    def hold_the_same(self, org_id):
        def everything(graph):
            with graph.store.read(org_id) as session:
                versions = list(session.all_versions())
                current = [version for version in versions if version.ended is None]
                assert versions[: len(current)] == current
                past = sorted(versions[len(current) :], key=lambda each: (each.record.id, each.began))
                edges = sorted(session.all_edges(), key=lambda each: (each.edge[:3], each.began))
                return session.head, current, past, edges

        self.agree(everything)


def run_machine(machine, neo4j_store, folder, *, examples, steps):
    with closing(SqliteStore(folder)) as sqlite_store, pytest.MonkeyPatch.context() as patch:
        for module, name in ((records, "urandom"), (transaction, "urandom"), (secrets, "token_bytes")):
            patch.setattr(module, name, lambda size: _chance.get()[0](size))
        patch.setattr(records, "time", SimpleNamespace(time_ns=lambda: _chance.get()[1]()))
        run_state_machine_as_test(
            lambda: machine(Twins([sqlite_store, neo4j_store])),
            # Shrinking against a server takes many minutes.
            settings=settings(max_examples=examples, stateful_step_count=steps, phases=[Phase.generate]),
        )
