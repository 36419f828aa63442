"""A few rounds of `python -m tests.faults`, and proof that its check can fail."""

import sqlite3
from contextlib import closing

import pytest

from tests.faults.trials import EAGER_CHECKPOINTS, Trial


@pytest.mark.parametrize("servers", [1, 2])
def test_each_acknowledged_write_is_there_once_after_a_kill(empty_store, servers):
    with Trial(empty_store, seed=servers, servers=servers, constants=EAGER_CHECKPOINTS) as trial:
        for _ in range(2 if empty_store.neo4j else 3):
            trial.kill_a_server()


def observe(trial):
    writer = trial.writers[0]
    writer.unanswered, writer.key = writer.observing(), "first"
    assert writer.write(trial.client(writer))


@pytest.mark.sqlite_only
def test_the_check_notices_a_lost_write(empty_store):
    with Trial(empty_store, seed=1) as trial:
        observe(trial)
        trial.servers[0].kill()
        (empty_store.folder / "claimgraph.db-wal").unlink()
        trial.start()
        with pytest.raises(AssertionError, match="Acknowledged observations are lost"):
            trial.check()


def test_the_check_notices_a_retry_that_is_stored_twice(empty_store):
    with Trial(empty_store, seed=1) as trial:
        writer = trial.writers[0]
        writer.unanswered, writer.key = writer.observing(), "forgotten"
        trial.client(writer).post(writer.unanswered.path, writer.unanswered.body, key="first")
        with pytest.raises(AssertionError, match="Nobody was told of these observations"):
            trial.check()


@pytest.mark.sqlite_only
def test_the_check_notices_a_torn_ledger(empty_store):
    with Trial(empty_store, seed=1) as trial:
        observe(trial)
        with closing(sqlite3.connect(empty_store.folder / "claimgraph.db")) as db, db:
            db.execute("DELETE FROM events WHERE sequence = 1")
        with pytest.raises(AssertionError, match="verify failed"):
            trial.check()
