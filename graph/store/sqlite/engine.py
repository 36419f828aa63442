"""Opens the database, and lends connections to it."""

from collections import defaultdict
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from threading import Lock

import apsw

from claimgraph.graph.errors import Unavailable
from claimgraph.graph.store.migrations import Plan
from claimgraph.graph.store.patience import Patience
from claimgraph.graph.store.protocol import SCHEMA_VERSION, require_readable
from claimgraph.graph.store.sqlite import indexes
from claimgraph.graph.store.sqlite.checkpointing import Checkpointer
from claimgraph.graph.store.sqlite.scrubbing import scrub
from claimgraph.graph.store.sqlite.transactions import LOCK_TIMEOUT_SECONDS, Reading, Writing, wait_for_lock

FILE_NAME = "claimgraph.db"
APPLICATION_ID = int.from_bytes(b"CLGR")
POLLS_BEFORE_OPENING_UNINDEXED = 1000
IDLE_CONNECTIONS = 4

_PRAGMAS = """
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = ON;
    PRAGMA cache_size = -8000;
    PRAGMA cache_spill = 8000;
    PRAGMA journal_size_limit = 48000000;
"""


class SqliteStore:
    engine = "sqlite"

    def __init__(self, folder: Path, *, outdated: bool = False) -> None:
        self.path = folder / FILE_NAME
        self._idle: list[apsw.Connection] = []
        self._turns: defaultdict[str, Lock] = defaultdict(Lock)
        self._checkpointer = Checkpointer(self._connect)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Opening and closing a file drops this process's locks on it, so only a new one is touched.
            if not self.path.exists():
                self.path.touch(mode=0o600)
            self._prepare(outdated)
        except (OSError, apsw.Error) as error:
            raise Unavailable(f"Cannot open the store in {folder}: {error}") from error

    def read(self, org_id: str, patience: Patience | None = None) -> Reading:
        return Reading(self, org_id, patience)

    def write(self, org_id: str, patience: Patience | None = None, *, lengthy: bool = False) -> Writing:
        return Writing(self, org_id, patience, self._turns[org_id], lengthy=lengthy)

    def organizations(self) -> list[str]:
        return list(self.sequences())

    def sequences(self) -> dict[str, int]:
        with self.read("") as session:
            return dict(session.db.execute("SELECT id, sequence FROM organizations ORDER BY id"))

    def locate(self, record_id: str) -> str | None:
        with self.read("") as session:
            query = "SELECT o.id FROM nodes n JOIN organizations o ON o.pk = n.org WHERE n.id = ?"
            org_id: str | None = session.db.execute(query, (record_id,)).get
            return org_id

    def clear(self, last: str) -> None:
        with self.write("") as session:
            for table in ("events", "edges", "index_entries", "past_versions", "nodes", "organizations"):
                session.db.execute(f"DELETE FROM {table}")

    def scrub(self) -> None:
        try:
            with closing(self._connect()) as db:
                scrub(db, LOCK_TIMEOUT_SECONDS)
        except apsw.Error as error:
            raise Unavailable(f"The store's files could not be cleared: {error}") from error

    def migrate(self, plan: Plan) -> None:
        with self.write("") as session:
            for migration in plan(session.db.pragma("user_version")):
                for statement in migration.sqlite:
                    session.db.execute(statement).fetchall()
                session.db.pragma("user_version", migration.version)

    def close(self) -> None:
        self._checkpointer.wait()
        while self._idle:
            self._idle.pop().close()

    def borrow(self) -> apsw.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect()

    def give_back(self, db: apsw.Connection) -> None:
        # A half-read cursor would pin an old snapshot for the next borrower.
        if db.txn_state() != apsw.SQLITE_TXN_NONE or db.in_transaction or len(self._idle) >= IDLE_CONNECTIONS:
            db.close(force=True)
        else:
            self._idle.append(db)

    def _connect(self) -> apsw.Connection:
        db = apsw.Connection(str(self.path), flags=apsw.SQLITE_OPEN_READWRITE)
        db.set_busy_handler(wait_for_lock)
        # Otherwise SQLite plans a statement afresh whenever it is given other values.
        db.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, True)
        db.execute(_PRAGMAS).fetchall()
        db.set_wal_hook(self._checkpointer.after_commit)
        return db

    def _prepare(self, outdated: bool) -> None:
        db = self._connect()
        try:
            if db.pragma("schema_version") == 0:
                _create_schema(db)
            if db.pragma("application_id") != APPLICATION_ID:
                raise Unavailable(f"{self.path} is not a claimgraph store.")
            require_readable(db.pragma("user_version"), str(self.path.parent), outdated=outdated)
            if db.pragma("user_version") == SCHEMA_VERSION:
                db.set_busy_handler(
                    lambda polls: polls < POLLS_BEFORE_OPENING_UNINDEXED and wait_for_lock(polls)
                )
                indexes.add_missing(db)
        finally:
            db.close()


def _create_schema(db: apsw.Connection) -> None:
    attempts = 0
    while True:
        try:
            db.pragma("journal_mode", "wal")
            break
        except apsw.BusyError:
            # SQLite does not call the busy handler when two processes switch mode at once.
            attempts += 1
            if not wait_for_lock(attempts):
                raise
    db.execute("BEGIN IMMEDIATE")
    if db.pragma("schema_version") == 0:
        db.execute(files(__package__).joinpath("schema.sql").read_text("utf-8"))
        db.pragma("application_id", APPLICATION_ID)
        db.pragma("user_version", SCHEMA_VERSION)
    db.execute("COMMIT")
