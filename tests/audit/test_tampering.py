"""Someone with the SQLite file in hand changes it in every way that we can think of."""

import shutil
from contextlib import closing
from random import Random

import apsw
import pytest

from claimgraph.api.settings import Settings
from claimgraph.graph.audit import checkpoints
from claimgraph.graph.audit.verification import verify
from claimgraph.graph.erasure.purging import PurgeOptions, purge
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.ledger import chain
from claimgraph.graph.store.protocol import Event
from claimgraph.graph.store.sqlite.engine import FILE_NAME, SqliteStore
from tests.audit.story import tell_story
from tests.cli.in_process import InProcess
from tests.client import Client, http_to
from tests.servers import new_owner_in, serving_in_thread

LEDGERED = "node IN (SELECT pk FROM nodes WHERE began > 0)"
ROWS = {
    "organizations": ("true", "sequence hash at access_sequence"),
    "nodes": ("began > 0", "org id label born began salt body"),
    "past_versions": ("true", "node began ended salt body"),
    "index_entries": (LEDGERED, "key node"),
    "edges": ("true", "target source type began ended salt properties"),
    "events": ("true", f"org {' '.join(Event._fields)}"),
}
CLAIM, READING = ("(SELECT pk FROM nodes WHERE id = :" + name + ")" for name in ("claim", "reading"))
# Each is the SQL, and the record that must be named first.
SCHEMES = {
    "text edited": ("UPDATE nodes SET body = replace(body, '1,240', '1,340') WHERE id = :reading", "reading"),
    "past edited": (
        f"UPDATE past_versions SET body = replace(body, 'cone 8', 'cone 6') WHERE node = {CLAIM}",
        "claim",
    ),
    "record removed": ("DELETE FROM nodes WHERE id = :reading", "reading"),
    "record made unreadable": ("UPDATE nodes SET body = '{' WHERE id = :reading", "reading"),
    "record passed off as bookkeeping": ("UPDATE nodes SET label = 'Pulse' WHERE id = :reading", "reading"),
    "record backdated": ("UPDATE nodes SET born = born - 1 WHERE id = :claim", "claim"),
    "record hidden from lists": (f"DELETE FROM index_entries WHERE node = {CLAIM}", "claim"),
    "record slipped into a list": (f"INSERT INTO index_entries VALUES (zeroblob(12), {CLAIM})", "claim"),
    "record with no event": (
        """INSERT INTO nodes SELECT NULL, org, id || 'x', label, 9000, 9000, salt,
           replace(body, id, id || 'x') FROM nodes WHERE id = :reading""",
        "reading",
    ),
    "history dropped": (f"DELETE FROM past_versions WHERE node = {CLAIM}", "claim"),
    "old version brought back": (
        """CREATE TEMP TABLE was AS SELECT * FROM nodes WHERE id = :claim;
            UPDATE nodes SET (began, salt, body) =
                (SELECT began, salt, body FROM past_versions WHERE node = pk AND began = born)
            WHERE id = :claim;
            UPDATE past_versions SET (began, salt, body) = (SELECT began, salt, body FROM was)
            WHERE (node, began) = (SELECT pk, born FROM was)""",
        "claim",
    ),
    "link slipped in": (
        f"INSERT INTO edges VALUES ({CLAIM}, {READING}, 'QUALIFIES', 5, NULL, zeroblob(16), NULL)",
        "reading",
    ),
    "unlink forged": (f"UPDATE edges SET ended = began + 3 WHERE source = {READING}", "reading"),
    "unlink dropped": (f"UPDATE edges SET ended = NULL WHERE target = {CLAIM}", "claim"),
    "endings traded": (
        f"""CREATE TEMP TABLE was AS SELECT min(ended) + max(ended) AS both FROM edges WHERE target = {CLAIM};
            UPDATE edges SET ended = (SELECT both FROM was) - ended WHERE target = {CLAIM}""",
        "log",
    ),
    "records reordered": (
        f"""CREATE TEMP TABLE was AS SELECT {READING} AS pk; UPDATE nodes SET pk = -1 WHERE id = :reading;
            UPDATE index_entries SET node = -1 WHERE node IN was;
            UPDATE edges SET source = -1 WHERE source IN was""",
        None,
    ),
    "events reordered": (
        """UPDATE events SET sequence = -sequence WHERE sequence IN (6, 7);
           UPDATE events SET sequence = 13 + sequence WHERE sequence < 0""",
        None,
    ),
    "event added": (
        """CREATE TEMP TABLE last AS SELECT * FROM events ORDER BY sequence DESC LIMIT 1;
           UPDATE last SET sequence = sequence + 1, digests = x''; INSERT INTO events SELECT * FROM last""",
        None,
    ),
    "revocation unmarked": ("UPDATE organizations SET access_sequence = 1", None),
}


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    settings = Settings(data=tmp_path_factory.mktemp("honest"))
    with settings.open_graph() as graph:
        with serving_in_thread(settings) as url, http_to(url) as http:
            story = tell_story(Client(http, new_owner_in(graph)))
        story.checkpoint = graph.perform(graph.operator(), checkpoints.sign)
    story.folder, story.org_id = settings.folder, story.checkpoint.org_id
    return story


@pytest.fixture
def copy(honest, tmp_path):
    return shutil.copytree(honest.folder, tmp_path / "copy")


def database(folder):
    return closing(apsw.Connection(str(folder / FILE_NAME)))


def verified(folder, honest, *kept):
    with closing(SqliteStore(folder)) as store:
        return verify(store, honest.org_id, kept, bytes.fromhex(honest.checkpoint.public_key))


def altered(value, rng):
    if value is None:
        return "7"
    if isinstance(value, int):
        return value + rng.choice([-1, 1])
    if not value:
        return b"\0" * 32
    at = rng.randrange(len(value))
    other = bytes([value[at] ^ 1]) if isinstance(value, bytes) else "y" if value[at] == "x" else "x"
    return value[:at] + other + value[at + 1 :]


def rechain(db, org_id):
    previous = chain.genesis_hash(org_id)
    for row in db.execute(f"SELECT {', '.join(Event._fields)} FROM events ORDER BY sequence").fetchall():
        event = Event(*row)._replace(previous=previous)
        db.execute("UPDATE events SET previous = ? WHERE sequence = ?", (previous, event.sequence))
        previous = chain.event_hash(event)
    db.execute(
        "UPDATE organizations SET sequence = ?, hash = ?, at = ?", (event.sequence, previous, event.at)
    )


def rewrite(db, honest, record_id, old, new):
    """Change a record's current version, and every hash that covers it."""
    query = "SELECT label, body, salt, began FROM nodes WHERE id = ?"
    label, body, salt, began = db.execute(query, (record_id,)).get
    was, now = (chain.version_digest(salt, label, text) for text in (body, body.replace(old, new)))
    digests = db.execute("SELECT digests FROM events WHERE sequence = ?", (began,)).get
    db.execute("UPDATE events SET digests = ? WHERE sequence = ?", (digests.replace(was, now), began))
    db.execute("UPDATE nodes SET body = ? WHERE id = ?", (body.replace(old, new), record_id))
    rechain(db, honest.org_id)


def test_an_untouched_copy_is_intact(copy, honest):
    found = verified(copy, honest, honest.checkpoint)
    assert (found.faults, found.intact, found.events) == ([], True, honest.checkpoint.size)


@pytest.mark.parametrize(
    ("table", "column"),
    [(table, each) for table, (_, columns) in ROWS.items() for each in (*columns.split(), "whole row")],
)
def test_any_cell_changed_or_row_dropped_is_caught(honest, tmp_path, table, column):
    rng = Random(f"{table} {column}")
    for attempt in range(6):
        copy = shutil.copytree(honest.folder, tmp_path / str(attempt))
        with database(copy) as db:
            names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            row = rng.choice(db.execute(f"SELECT * FROM {table} WHERE {ROWS[table][0]}").fetchall())
            this = " AND ".join(f"{name} IS ?" for name in names)
            if column == "whole row":
                db.execute(f"DELETE FROM {table} WHERE {this}", row)
            else:
                value = altered(row[names.index(column)], rng)
                db.execute(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {this}", (value, *row))
        assert not verified(copy, honest).intact, row


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_scheme_is_caught_and_its_record_named(copy, honest, scheme):
    statements, named = SCHEMES[scheme]
    with database(copy) as db:
        db.execute(statements, vars(honest))
    found = verified(copy, honest)
    assert not found.intact
    assert named is None or any(getattr(honest, named) in fault.subject for fault in found.faults), (
        found.faults
    )


def test_the_command_names_the_first_bad_record_and_fails(copy, honest):
    with database(copy) as db:
        db.execute(f"{SCHEMES['past edited'][0]}; {SCHEMES['text edited'][0]}", vars(honest))
    message = InProcess(Settings(data=copy)).refusal("verify")
    assert f"{honest.reading} is not as its event wrote it" in message


def test_a_history_rewritten_with_every_hash_is_exposed_only_by_a_checkpoint(copy, honest):
    with database(copy) as db:
        rewrite(db, honest, honest.reading, "1,240", "1,340")
    assert verified(copy, honest).intact
    [fault] = verified(copy, honest, honest.checkpoint).faults
    assert "rewritten" in fault.problem


def test_a_history_cut_short_is_exposed_only_by_a_checkpoint(copy, honest):
    with database(copy) as db:
        db.execute(
            """CREATE TEMP TABLE cut AS SELECT born FROM nodes WHERE id = :context;
               DELETE FROM events WHERE sequence >= (SELECT born FROM cut);
               DELETE FROM edges WHERE began >= (SELECT born FROM cut);
               DELETE FROM nodes WHERE began >= (SELECT born FROM cut)""",
            vars(honest),
        )
        rechain(db, honest.org_id)
    assert verified(copy, honest).intact
    [fault] = verified(copy, honest, honest.checkpoint).faults
    assert "cut short" in fault.problem


def test_an_organization_removed_whole_is_exposed_by_a_checkpoint(copy, honest, tmp_path):
    cli, kept, key = InProcess(Settings(data=copy)), tmp_path / "kept.json", tmp_path / "key.pem"
    cli.text("checkpoint", "--out", kept, "--public-key", key)
    with database(copy) as db:
        db.execute("DELETE FROM organizations")
    assert "cut short to 0" in cli.refusal("verify", "--checkpoint", kept, "--public-key", key)


@pytest.mark.parametrize(
    ("old", "new"), [('"disputed"', '"active"'), ('"trust":"', '"stale":true,"trust":"')]
)
def test_a_false_standing_is_caught_even_with_every_hash_recomputed(copy, honest, old, new):
    with database(copy) as db:
        rewrite(db, honest, honest.derived, old, new)
    faults = verified(copy, honest).faults
    assert [fault.subject for fault in faults if "works out as" in fault.problem] == [honest.derived]


def test_an_edit_dressed_as_an_erasure_is_caught(copy, honest):
    def edit(tx, caller):
        [stored] = tx.versions(honest.reading)
        tx.emit("audit.viewed", stored.record, erase=[(stored, stored.record.but(content="It read 900."))])

    with Settings(data=copy).open_graph() as graph:
        graph.write(graph.operator(), edit)
    [fault] = verified(copy, honest, honest.checkpoint).faults
    assert (fault.subject, "not an erasure" in fault.problem) == (honest.reading, True)


def test_what_an_erasure_left_cannot_be_edited(copy, honest):
    with Settings(data=copy).open_graph() as graph:
        graph.perform(graph.operator(), purge, honest.reading, PurgeOptions())
    assert verified(copy, honest, honest.checkpoint).intact
    with database(copy) as db:
        db.execute("UPDATE nodes SET body = replace(body, 'redacted', '900') WHERE id = ?", (honest.reading,))
    assert [fault.subject for fault in verified(copy, honest).faults] == [honest.reading]


def test_an_altered_record_is_never_signed_into_a_bundle(copy, honest, tmp_path):
    with database(copy) as db:
        db.execute(SCHEMES["text edited"][0], vars(honest))
    message = InProcess(Settings(data=copy)).refusal("bundle", honest.claim, "--out", tmp_path / "b.json")
    assert "has been altered" in message


def test_a_ledger_with_a_gap_is_not_signed(copy):
    with database(copy) as db:
        db.execute("DELETE FROM events WHERE sequence = 5")
    with Settings(data=copy).open_graph() as graph, pytest.raises(Unavailable, match="altered"):
        graph.perform(graph.operator(), checkpoints.sign)


@pytest.mark.parametrize("table", ["past_versions", "edges", "events"])
def test_a_dropped_table_is_a_fault(honest, tmp_path, table):
    copy = shutil.copytree(honest.folder, tmp_path / "copy")
    with database(copy) as db:
        db.execute(f"DROP TABLE {table}")
    assert not verified(copy, honest).intact
