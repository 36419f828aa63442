"""What is particular to the embedded engine: its file."""

import sqlite3
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import apsw
import pytest

from claimgraph.graph.access.organizations import NewOrganization
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.patience import Impatient, Patience
from claimgraph.graph.store.protocol import SCHEMA_VERSION, EventSearch, Search, Walk
from claimgraph.graph.store.sqlite import transactions
from claimgraph.graph.store.sqlite.engine import FILE_NAME, SqliteStore
from tests.store.notes import Ledgered, Note, add_notes


def execute(folder, statement):
    with closing(sqlite3.connect(folder / FILE_NAME)) as db:
        db.execute(statement)


def test_a_statement_is_planned_once_whatever_its_values_and_organization(tmp_path):
    planned = []

    def use(org_id, limit):
        org = Ledgered(store, org_id)
        with org.writing() as tx:
            (note,) = add_notes(tx, 1)
        with org.reading() as graph:
            assert graph.find(Note, limit=limit) == [graph.get(Note, note.id)]
            assert len(graph.walk(Walk([note.id], ["SUPPORTS"], "upstream")).nodes) == 1
            assert len(graph.events(EventSearch(limit=limit))) == 1

    with closing(SqliteStore(tmp_path)) as store:
        with store.read("") as session:
            # SQLite asks its authorizer only while it plans.
            session.db.set_authorizer(lambda *asked: planned.append(asked) or apsw.SQLITE_OK)
        use("org_one", 1)
        assert planned
        planned.clear()
        use("org_two", 2)
        assert planned == []


def test_a_store_from_a_newer_version_is_refused(tmp_path):
    SqliteStore(tmp_path).close()
    execute(tmp_path, f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    with pytest.raises(Unavailable, match=r"newer claimgraph.*Upgrade"):
        SqliteStore(tmp_path)


@pytest.mark.parametrize("kind", ["text", "another database"])
def test_a_file_that_is_not_a_store_is_refused_and_left_alone(tmp_path, kind):
    if kind == "text":
        (tmp_path / FILE_NAME).write_text("Glaze recipes\n" * 100)
    else:
        execute(tmp_path, "CREATE TABLE recipes (name)")
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(Unavailable, match=r"not a (database|claimgraph store)"):
        SqliteStore(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_a_data_folder_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "data").touch()
    with pytest.raises(Unavailable, match="Cannot open the store"):
        SqliteStore(tmp_path / "data")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_the_files_are_private_and_hold_no_secret(tmp_path):
    with ClaimGraph(SqliteStore(tmp_path / "data")) as graph:
        issued = graph.create_organization(NewOrganization(name="Pottery"))
        files = list((tmp_path / "data").iterdir())
        held = b"".join(path.read_bytes() for path in files)
        assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    assert b"Pottery" in held
    assert issued.api_key.encode() not in held


def test_several_who_start_on_an_empty_folder_make_one_organization(tmp_path):
    def start(_):
        with ClaimGraph(SqliteStore(tmp_path / "data")) as graph:
            return graph.operator(create=True).org_id

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(start, range(8)))) == 1


def test_commits_are_flushed_to_disk(tmp_path):
    with closing(SqliteStore(tmp_path)) as store, store.write("org_a") as session:
        assert (session.db.pragma("journal_mode"), session.db.pragma("synchronous")) == ("wal", 2)


@pytest.mark.parametrize("org_id", ["org_a", "org_b"])
def test_a_lock_that_is_never_released_ends_in_a_clear_refusal(tmp_path, monkeypatch, org_id):
    monkeypatch.setattr(transactions, "LOCK_TIMEOUT_SECONDS", 0.01)
    with closing(SqliteStore(tmp_path)) as store, store.write("org_a"):
        with pytest.raises(Impatient), store.write(org_id, Patience()):
            pass
        with pytest.raises(Unavailable, match="locked"), store.write(org_id):
            pass


def test_a_page_under_several_values_costs_its_own_size(tmp_path):
    with closing(SqliteStore(tmp_path)) as store:
        with Ledgered(store, "org_a").writing() as tx:
            notes = [note for shelf in ("low", "high") * 2 for note in add_notes(tx, 1000, shelf=shelf)]
        with store.read("org_a") as session:
            thousands = []
            session.db.set_progress_handler(lambda: thousands.append(1) or False, 1000)
            search = Search("Note", "shelf", ["high", "low"], after=notes[994].id, limit=10)
            assert session.find(search) == notes[995:1005]
            assert session.skim(search, ["shelf"]) == [[note.id, note.shelf] for note in notes[995:1005]]
            assert 1000 * len(thousands) < len(notes)
