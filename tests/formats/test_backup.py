import gzip
import json
import random
import signal
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from hashlib import sha256
from threading import Event

import pytest

from claimgraph.graph.access.organizations import NewOrganization
from claimgraph.graph.audit import ledger_tree
from claimgraph.graph.errors import Conflict, Invalid, Unavailable
from claimgraph.graph.formats.backup import archive as archive_format
from claimgraph.graph.formats.backup import restoring, saving
from claimgraph.graph.formats.backup.archive import Archive
from claimgraph.graph.ledger import chain
from tests.cli.installed import CommandLine
from tests.client import Client, cited, data, http_to, observation, refusal
from tests.formats.backups import back_up, everything, folder, quietly, restore
from tests.servers import environment, serving_in_thread

AWKWARD = 'Line\r\n["end","x"] \u2028 \x1b[0m \x85 窯 🔥 \\'

KILLED_MIDWAY = """
import os, signal, sys
from claimgraph.api.cli.main import main
from claimgraph.graph.formats.backup import restoring

def commits(*arguments, whole=restoring._commits):
    for number, commit in enumerate(whole(*arguments)):
        if number == 3:
            os.kill(os.getpid(), signal.SIGKILL)
        yield commit

restoring.ENTRIES_PER_COMMIT, restoring._commits = 10, commits
main()
"""


def assert_the_ledger_covers_exactly(head, versions, edges, events, labels):
    assert [event.sequence for event in events] == list(range(1, head.sequence + 1))
    assert chain.event_hash(events[-1]) == head.hash
    digests = [chain.version_digest(salt, labels[i], body) for i, _, body, salt, *_ in versions if salt]
    digests += [chain.link_digest(version.salt, version.edge) for version in edges]
    digests += [chain.unlink_digest(version.edge) for version in edges if version.ended]
    promised = [e.digests[start : start + 32] for e in events for start in range(0, len(e.digests), 32)]
    assert sorted(digests) == sorted(promised)


def live_a_little(owner):
    """Leaves past versions, ended edges, edges with properties, nested values and a stored reply."""
    first, second = owner.observe(AWKWARD, metadata={"depth": [1, 2.5]}), owner.observe("Two", ref="log")
    claim = owner.claim(first, statement=AWKWARD, attribute="cone", value=8.0)
    data(owner.post(f"/v1/claims/{claim}/sources", sources=cited(contradicts=[second], supports=[second])))
    data(owner.post(f"/v1/claims/{claim}/sources/withdraw", sources=cited(supports=[second]), reason="Slip"))
    data(owner.post("/v1/retractions", source_ref="log", reason="Misread"))
    return claim, data(owner.post("/v1/observations", observation(content="Once"), key="retry"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A store of two organizations, with its backup as `file`."""

    class Original:
        settings = folder(tmp_path_factory.mktemp("original"))
        file = tmp_path_factory.mktemp("backup") / "whole.gz"

    cli = CommandLine(Original.settings)
    Original.issued = [cli.json("org", "create", name) for name in ("Kiln", "Mill")]
    with serving_in_thread(Original.settings) as url, http_to(url) as http:
        owners = [Client(http, issued) for issued in Original.issued]
        Original.claim, Original.receipt = live_a_little(owners[0])
        live_a_little(owners[1])
        Original.explained = data(owners[0].get(f"/v1/claims/{Original.claim}/explain"))
        Original.revoked = data(owners[0].post("/v1/keys", label="old", scopes=["*"]))
    cli.text("key", "revoke", Original.revoked["key_id"])
    Original.report = cli.json("backup", Original.file)
    return Original


def test_a_restored_store_is_the_same_byte_for_byte(original, empty_store, monkeypatch):
    monkeypatch.setattr(restoring, "ENTRIES_PER_COMMIT", 7)
    restore(empty_store, original.file)
    assert everything(empty_store) == everything(original.settings)


def test_a_restored_store_carries_on_where_the_first_stopped(original, empty_store):
    assert CommandLine(empty_store).json("restore", original.file) == original.report
    with serving_in_thread(empty_store) as url, http_to(url) as http:
        owner, stranger = (Client(http, issued) for issued in original.issued)
        assert data(owner.get(f"/v1/claims/{original.claim}/explain")) == original.explained
        assert (
            data(owner.post("/v1/observations", observation(content="Once"), key="retry")) == original.receipt
        )
        assert data(owner.post("/v1/observations", observation(content="Late", ref="log")))["retracted"]
        refusal(stranger.get(f"/v1/claims/{original.claim}"), 404)
        refusal(Client(http, original.revoked).get("/v1/claims"), 401)


def test_the_report_counts_what_the_store_holds(original):
    reported = {each["org_id"]: each for each in original.report["organizations"]}
    for org_id, (head, versions, edges, events) in everything(original.settings).items():
        held = reported.pop(org_id)
        assert (held["head_hash"], held["edges"], held["events"]) == (
            head.hash.hex(),
            len(edges),
            len(events),
        )
        assert held["records"] + held["past_versions"] == len(versions)
        assert held["past_versions"] > 0
    assert reported == {}


def test_a_backup_is_whole_while_a_server_writes(empty_store, tmp_path, monkeypatch):
    monkeypatch.setattr(ledger_tree, "EVENTS_PER_READ", 20)
    monkeypatch.setattr(saving, "LINES_BETWEEN_REPORTS", 20)
    issued, stop, wrote = CommandLine(empty_store).json("org", "create", "Kiln"), Event(), Event()

    def keep_writing(owner):
        claim, _ = live_a_little(owner)
        while not stop.is_set():
            sources = cited(contradicts=[owner.observe(f"Doubt {random.random()}")])
            data(owner.post(f"/v1/claims/{claim}/sources", sources=sources))
            data(owner.post(f"/v1/claims/{claim}/sources/withdraw", sources=sources, reason="Slip"))
            wrote.set()

    def wait_for_a_write(done, total):
        if next(waits, None):
            wrote.clear()
            assert wrote.wait(60)

    with (
        serving_in_thread(empty_store) as url,
        http_to(url) as http,
        ThreadPoolExecutor() as pool,
    ):
        writer = pool.submit(keep_writing, Client(http, issued))
        try:
            assert wrote.wait(60)
            for n in range(3):
                waits = iter([True] * 3)
                back_up(empty_store, tmp_path / f"{n}.gz", wait_for_a_write)
        finally:
            stop.set()
        writer.result()

    for n in range(3):
        restore(copy := folder(tmp_path / str(n)), tmp_path / f"{n}.gz")
        entries = Archive(tmp_path / f"{n}.gz").entries(quietly)
        labels = {each.record.id: type(each.record).__name__ for each in entries if hasattr(each, "record")}
        held = everything(copy)[issued["org_id"]]
        assert_the_ledger_covers_exactly(*held, labels)
        assert held[0].sequence < everything(empty_store)[issued["org_id"]][0].sequence


def test_only_its_owner_can_read_a_backup(original):
    assert original.file.stat().st_mode & 0o777 == 0o600
    assert list(original.file.parent.iterdir()) == [original.file]


def test_a_backup_is_replaced_only_on_request_and_only_by_a_whole_one(original, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    back_up(original.settings, file := tmp_path / "b.gz")
    before = file.read_bytes()
    with pytest.raises(Conflict, match="--overwrite"):
        back_up(original.settings, file)
    with pytest.raises(KeyboardInterrupt):
        back_up(original.settings, file, interrupt, overwrite=True)
    assert (file.read_bytes(), list(tmp_path.iterdir())) == (before, [file])
    assert back_up(original.settings, file, overwrite=True).created_at == Archive(file).header.created_at


def test_a_file_that_appears_during_a_backup_is_left_alone(original, tmp_path):
    file = tmp_path / "b.gz"
    with pytest.raises(Invalid, match="exists"):
        back_up(original.settings, file, lambda done, total: file.write_text("mine"))
    assert file.read_text() == "mine"


def test_a_backup_that_cannot_be_made_says_why(original, tmp_path):
    cli, database = CommandLine(original.settings), original.settings.folder / "claimgraph.db"
    assert "cannot be read as a backup" in cli.refusal("backup", database, "--overwrite")
    assert "cannot be written" in cli.refusal("backup", tmp_path / "absent" / "b.gz")
    assert "every organization" in cli.refusal(
        "backup", tmp_path / "b", "--org", original.issued[0]["org_id"]
    )
    assert "no store" in CommandLine(folder(tmp_path / "typo")).refusal("backup", tmp_path / "b.gz")
    assert list(tmp_path.iterdir()) == []


def test_a_store_that_holds_data_is_refused_and_left_as_it_was(original, empty_store):
    cli = CommandLine(empty_store)
    cli.text("org", "create", "Already here")
    before = everything(empty_store)
    assert "already holds data" in cli.refusal("restore", original.file)
    assert "whole backup" in cli.text("restore", original.file, "--dry-run")
    assert everything(empty_store) == before


def resealed(change):
    def rewrite(packed):
        text = change(b"".join(gzip.decompress(packed).splitlines(keepends=True)[:-1]))
        return gzip.compress(text + b'["end","%s"]\n' % sha256(text).hexdigest().encode())

    return rewrite


def repacked(change):
    return lambda packed: gzip.compress(change(gzip.decompress(packed)))


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda packed: packed[: len(packed) // 2], "cut short"),
        (lambda packed: packed[:-1], "cut short"),
        (lambda packed: packed[:-8] + bytes(4) + packed[-4:], "damaged"),
        (lambda packed: packed + packed, "more after its last line"),
        (lambda packed: b"", "not a claimgraph backup"),
        (lambda packed: gzip.compress(b"claim,evidence\n"), "not a claimgraph backup"),
        (gzip.decompress, "compress it again"),
        (repacked(lambda text: text[: text.rindex(b'\n["end"') + 1]), "cut short"),
        (repacked(lambda text: text.replace(b"Misread", b"Misused")), "digest does not match"),
        (repacked(lambda text: text.replace(b'"Claim"', b'"Clain"')), "digest does not match"),
        (resealed(lambda text: text.replace(b'"version":1', b'"version":2', 1)), r"newer .*\(format 2"),
        (resealed(lambda text: text.replace(b'a_version":', b'a_version":9', 1)), r"newer .*\(schema 9"),
        (resealed(lambda text: text.replace(b'"Claim"', b'"Hunch"')), 'unknown type "Hunch"'),
        (resealed(lambda text: text + b'["checkpoint",1]\n'), 'unknown type "checkpoint"'),
        (resealed(lambda text: text + b'["event",1]\n'), "line .* cannot be read"),
        (resealed(lambda text: text.replace(b"semantic_fact", b"guess")), "line .* cannot be read"),
        (resealed(lambda text: text.replace(b'"SUPPORTS"', b'"A]->(b)"')), "line .* cannot be read"),
        (resealed(lambda text: text.splitlines(keepends=True)[0]), "no organization"),
    ],
)
def test_a_spoiled_file_is_refused_with_the_cause(original, tmp_path, spoil, said):
    (file := tmp_path / "spoiled.gz").write_bytes(spoil(original.file.read_bytes()))
    with pytest.raises(Invalid, match=said):
        Archive(file).check(quietly)


def test_no_cut_and_no_flipped_bit_goes_unnoticed(original, tmp_path):
    whole, dice, file = original.file.read_bytes(), random.Random(1), tmp_path / "spoiled.gz"
    # The first ten bytes are gzip's header, some of which mean nothing.
    for place in dice.sample(range(10, len(whole)), 100):
        flipped = whole[:place] + bytes([whole[place] ^ 1 << dice.randrange(8)]) + whole[place + 1 :]
        for spoiled in (whole[:place], flipped):
            # A flipped bit can point gzip at another copy of the same bytes, which spoils nothing.
            with suppress(OSError, EOFError, zlib.error):
                if gzip.decompress(spoiled) == gzip.decompress(whole):
                    continue
            file.write_bytes(spoiled)
            with pytest.raises(Invalid, match=r"cut short|damaged"):
                Archive(file).check(quietly)


def test_a_refused_file_makes_no_store(original, tmp_path):
    (file := tmp_path / "cut.gz").write_bytes(repacked(lambda text: text[:-100])(original.file.read_bytes()))
    cli = CommandLine(folder(tmp_path / "store"))
    assert "cut.gz is" in cli.refusal("restore", file)
    assert "does not exist" in cli.refusal("restore", tmp_path / "absent.gz")
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_restore_keeps_everyone_out_until_it_is_run_again(original, empty_store, tmp_path):
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_MIDWAY, "restore", original.file], env=environment(empty_store)
    )
    assert killed.returncode == -signal.SIGKILL
    cli = CommandLine(empty_store)
    for command in (["serve", "--port", "0"], ["claims"], ["org", "create", "X"], ["backup", tmp_path / "b"]):
        assert "run `claimgraph restore FILE` again" in cli.refusal(*command)
    cli.text("restore", original.file)
    assert everything(empty_store) == everything(original.settings)


@pytest.fixture
def midway(monkeypatch):
    """Turns a function into a restore's `progress` that calls it once, after a few commits."""
    monkeypatch.setattr(restoring, "ENTRIES_PER_COMMIT", 10)
    monkeypatch.setattr(archive_format, "LINES_BETWEEN_REPORTS", 10)

    def at_the_fourth_report(happen):
        reports = iter(range(1000))
        return lambda done, total: next(reports) == 3 and happen()

    return at_the_fourth_report


def test_of_two_restores_at_once_the_later_one_wins_whole(original, empty_store, midway):
    with pytest.raises(Conflict, match="taken over"):
        restore(empty_store, original.file, midway(lambda: restore(empty_store, original.file)))
    assert everything(empty_store) == everything(original.settings)


def test_starting_afresh_never_removes_what_someone_else_wrote(original, empty_store, midway):
    def write_and_fail():
        graph.create_organization(NewOrganization(name="Opened before the restore began"))
        raise KeyboardInterrupt

    with empty_store.open_graph() as graph, pytest.raises(KeyboardInterrupt):
        restore(empty_store, original.file, midway(write_and_fail))
    with pytest.raises(Conflict, match="already holds data"):
        restore(empty_store, original.file)


def test_a_file_that_changes_after_its_check_leaves_no_store_in_use(original, empty_store, tmp_path):
    (file := tmp_path / "b.gz").write_bytes(original.file.read_bytes())
    checked = (archive := Archive(file)).check(quietly)
    file.write_bytes(resealed(lambda text: text[: text.rindex(b'["event"')])(file.read_bytes()))
    with closing(empty_store.open_store()) as store, pytest.raises(Invalid, match="changed while"):
        restoring.restore(store, archive, checked, quietly)
    with pytest.raises(Unavailable, match="only part of a backup"):
        empty_store.open_graph()


def test_the_file_is_as_the_manual_describes_it(original):
    *lines, last = gzip.decompress(original.file.read_bytes()).splitlines(keepends=True)
    header, *rows = map(json.loads, lines)
    assert list(header) == ["format", "version", "schema_version", "created_at"]
    widths = {(row[0], len(row) - 1) for row in rows}
    assert widths == {("organization", 5), ("version", 6), ("edge", 7), ("event", 12)}
    assert json.loads(last) == ["end", sha256(b"".join(lines)).hexdigest()]
