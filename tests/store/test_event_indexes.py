"""SQLite's indexes of the ledger: what they spare a search, and how a store comes to have them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import apsw
import pytest

from claimgraph.graph.store.protocol import EventSearch
from claimgraph.graph.store.sqlite import engine
from claimgraph.graph.store.sqlite.engine import FILE_NAME, SqliteStore
from tests.store.notes import Ledgered, new_note

IMPORTED = 2000
INDEXES = {"events_by_record", "events_without_bulk"}
NOTE = new_note()
SEARCHES = [
    EventSearch(about=[NOTE.id]),
    EventSearch(about=[NOTE.id], kinds=["note.trashed"], limit=5),
    EventSearch(kinds=["note.trashed", "note.erased"]),
    EventSearch(kind_prefix="note.", limit=5),
    EventSearch(sequences=[1, IMPORTED + 2], kinds=["note.trashed"]),
    EventSearch(through=10),
    EventSearch(IMPORTED),
]


def connected(folder):
    return closing(apsw.Connection(str(folder / FILE_NAME)))


def indexes(folder):
    with connected(folder) as db:
        return INDEXES & {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}


def searched(folder):
    """What each search finds, and whether it took fewer steps than there are events."""
    found, cheap, thousands = [], [], []
    with closing(SqliteStore(folder)) as store, store.read("org_a") as session:
        session.db.set_progress_handler(lambda: thousands.append(1) or False, 1000)
        for search in SEARCHES:
            thousands.clear()
            found.append([event.sequence for event, _ in session.events(search)])
            cheap.append(1000 * len(thousands) < IMPORTED)
    assert found[:4] == [[1, IMPORTED + 2], *[[IMPORTED + 2]] * 3]
    return cheap


@pytest.fixture
def unindexed(tmp_path):
    """As version 0.1.0 left it."""
    with closing(SqliteStore(tmp_path)) as store, Ledgered(store, "org_a").writing() as tx:
        for note in (NOTE, *(new_note() for _ in range(IMPORTED))):
            tx.add("claim.imported", note)
        tx.emit("note.trashed", NOTE)
    with connected(tmp_path) as db:
        db.execute("".join(f"DROP INDEX {name};" for name in INDEXES) + "VACUUM")
    return tmp_path


def test_an_opened_store_is_searched_without_reading_what_was_imported(unindexed):
    assert all(searched(unindexed))


def test_several_can_open_it_at_once(unindexed):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: SqliteStore(unindexed).close(), range(4)))
    assert indexes(unindexed) == INDEXES


def test_opening_a_store_that_has_them_waits_for_no_writer(tmp_path, monkeypatch):
    waits = []
    with closing(SqliteStore(tmp_path)) as store, store.write("org_a"):
        monkeypatch.setattr(engine, "wait_for_lock", waits.append)
        SqliteStore(tmp_path).close()
    assert waits == []


@pytest.mark.parametrize("obstacle", ["query_only = ON", "max_page_count = 1"], ids=["read-only", "full"])
def test_a_store_that_cannot_be_written_answers_without_them(unindexed, monkeypatch, obstacle):
    monkeypatch.setattr(engine, "_PRAGMAS", f"PRAGMA {obstacle}")
    assert not any(searched(unindexed)[:4])
    assert indexes(unindexed) == set()


def test_a_store_that_a_writer_holds_opens_and_gets_them_later(unindexed, monkeypatch):
    monkeypatch.setattr(engine, "POLLS_BEFORE_OPENING_UNINDEXED", 2)
    with connected(unindexed) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert not any(searched(unindexed)[:4])
    assert all(searched(unindexed))
