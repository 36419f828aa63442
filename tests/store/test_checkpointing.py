"""The embedded store's write-ahead log stays short, and moving it never costs a commit."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from claimgraph.graph.store.sqlite import checkpointing
from claimgraph.graph.store.sqlite.engine import FILE_NAME, SqliteStore
from tests.store.notes import Ledgered, Note, add_notes

COMMITS = 400
"""Each writes at least five pages."""
SHORT_PAGES = 1000


@pytest.fixture
def org(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpointing, "PAGES_BETWEEN_CHECKPOINTS", 20)
    monkeypatch.setattr(checkpointing, "LONGEST_LOG_PAGES", 80)
    with closing(SqliteStore(tmp_path)) as store:
        yield Ledgered(store, "org_a")


def commit(org, times=COMMITS):
    for _ in range(times):
        with org.writing() as tx:
            add_notes(tx, 1)


def log_pages(org):
    return org.store.path.with_name(f"{FILE_NAME}-wal").stat().st_size // 4096


def count_after_reopening(org):
    org.store.close()
    with closing(SqliteStore(org.store.path.parent)) as store, Ledgered(store, org.org_id).reading() as graph:
        return graph.count(Note)


@contextmanager
def always_being_read(org):
    """Gives a function that begins a new read, and only then ends the one before."""
    reads = []

    def take_turns():
        reads.append(org.reading())
        reads[-1].__enter__()
        if len(reads) > 1:
            reads.pop(0).__exit__(None, None, None)

    try:
        yield take_turns
    finally:
        reads.pop().__exit__(None, None, None)


def test_the_log_stays_short_under_writes_that_never_pause(org):
    commit(org)
    assert log_pages(org) < SHORT_PAGES
    assert count_after_reopening(org) == COMMITS


def test_the_log_stays_short_when_two_stores_take_turns(org):
    with closing(SqliteStore(org.store.path.parent)) as store, ThreadPoolExecutor(2) as pool:
        list(pool.map(commit, [org, Ledgered(store, org.org_id)]))
        assert log_pages(org) < SHORT_PAGES
    assert count_after_reopening(org) == 2 * COMMITS


def test_the_log_stays_short_under_brief_reads_that_always_overlap(org, monkeypatch):
    monkeypatch.setattr(checkpointing, "READERS_WAIT_MILLISECONDS", 2000)
    over = threading.Event()

    def keep_reading():
        with always_being_read(org) as take_turns:
            take_turns()
            while not over.wait(0.002):
                take_turns()

    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(keep_reading)
        try:
            commit(org)
        finally:
            over.set()
        reading.result()
    assert log_pages(org) < SHORT_PAGES


def test_a_long_read_keeps_its_view_and_the_log_starts_over_after_it(org):
    commit(org, 1)
    with org.reading() as graph:
        commit(org)
        assert graph.count(Note) == 1
    longest = log_pages(org)
    commit(org)
    assert SHORT_PAGES < log_pages(org) < longest + SHORT_PAGES


def test_a_commit_succeeds_though_no_thread_can_be_started(org, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(checkpointing.Thread, "start", refuse)
    commit(org)
    assert log_pages(org) < SHORT_PAGES
    assert count_after_reopening(org) == COMMITS
