"""Honest stores verify, on either engine."""

import pytest

from claimgraph.api.settings import Settings
from claimgraph.graph.audit import accounts, ledger_tree, verification
from claimgraph.graph.audit.verification import verify
from claimgraph.graph.erasure import retention
from claimgraph.graph.erasure.purging import PurgeOptions, purge
from claimgraph.graph.evidence import rivals
from claimgraph.graph.evidence.records import Observation
from tests.audit.story import tell_story
from tests.cli.in_process import InProcess
from tests.client import data
from tests.clocks import ahead
from tests.formats.titen_lines import claim, imported, observation


@pytest.fixture
def cli(owners_store):
    return InProcess(owners_store)


def test_a_store_verifies_in_small_batches_while_the_server_writes(graph, owner, monkeypatch):
    tell_story(owner)
    monkeypatch.setattr(verification, "BATCH", 2)
    monkeypatch.setattr(accounts, "_ROWS_PER_INSERT", 3)
    before, shares = verify(graph.store, owner.org_id), []

    def write_meanwhile(done, total):
        shares.append(done / total)
        owner.claim(owner.observe(f"Reading {len(shares)}."), attribute="cone", value=len(shares))

    assert (before.faults, before.standings) == ([], 5)
    assert verify(graph.store, owner.org_id, progress=write_meanwhile) == before
    assert (shares, shares[-1]) == (sorted(shares), 1)
    assert verify(graph.store, owner.org_id).faults == []


def test_the_protocol_alone_gives_the_same_result_as_the_shortcuts_for_sqlite(graph, owner, monkeypatch):
    tell_story(owner)
    with_shortcuts = verify(graph.store, owner.org_id)
    monkeypatch.setattr(ledger_tree, "EVENTS_PER_READ", 7)
    monkeypatch.setattr(verification, "SqliteSession", type(None))
    assert verify(graph.store, owner.org_id) == with_shortcuts


def test_a_crowded_topic_is_read_once(graph, owner, monkeypatch):
    imported(owner, seen := observation(), *(claim(seen, attribute="cone", value=n % 2) for n in range(30)))
    imported(owner, *(claim(seen, attribute="shelf", value=1) for _ in range(30)))
    monkeypatch.setattr(verification, "BATCH", 4)
    read, live_claims_on = [], rivals.live_claims_on
    monkeypatch.setattr(
        rivals, "live_claims_on", lambda *asked: read.append(live_claims_on(*asked)) or read[-1]
    )
    assert (verify(graph.store, owner.org_id).faults, sum(map(len, read))) == ([], 60)


def test_the_command_says_what_it_was_held_against(cli, owner, tmp_path):
    kept, key = tmp_path / "kept.json", tmp_path / "key.pem"
    assert "no checkpoint, so the history rests on the operator's word" in cli.text("verify")
    signed = cli.json("checkpoint", "--out", kept, "--public-key", key)
    owner.observe()
    said = cli.text("verify", "--checkpoint", kept, "--public-key", key)
    assert f"Held against the checkpoint of {signed['signed_at']}" in said
    assert "What came after (1 event) rests on the operator's word" in said


def test_a_checkpoint_that_cannot_be_trusted_is_refused(cli, stranger, tmp_path):
    kept, key = tmp_path / "kept.json", tmp_path / "key.pem"
    cli.text("checkpoint", "--out", kept, "--public-key", key)
    held = ("verify", "--checkpoint", kept, "--public-key", key)
    assert "already exists" in cli.refusal("checkpoint", "--out", key)
    assert "needs --public-key" in cli.refusal(*held[:3])
    assert "not an Ed25519 public key" in cli.refusal(*held[:4], kept)
    kept.write_text(kept.read_text().replace('"size": ', '"size": 1'))
    assert "was altered" in cli.refusal(*held)
    kept.write_bytes(stranger.get("/v1/audit/checkpoint").content)
    assert f"is of {stranger.org_id}" in cli.refusal(*held)
    kept.write_text("{")
    assert "is not a whole checkpoint" in cli.refusal(*held)


def test_a_store_with_a_purge_retention_and_a_restore_behind_it_verifies(empty_store, tmp_path):
    first, second = InProcess(Settings(data=tmp_path / "first")), InProcess(empty_store)
    table, kept, key = tmp_path / "table.csv", tmp_path / "kept.json", tmp_path / "key.pem"
    table.write_text(
        "claim,evidence,source,relation\n"
        + "".join(f"Pot {n}.,Seen {n}.,s{n % 2},supports\n" for n in range(150))
    )
    first.text("import", table)
    first.text("checkpoint", "--out", kept, "--public-key", key)
    first.text("retract", "--source", "s1", "--reason", "Wrong.")
    with Settings(data=tmp_path / "first").open_graph() as graph:
        operator = graph.operator()
        [oldest] = graph.read(operator, lambda reader, _: reader.find(Observation, limit=1))
        graph.perform(operator, purge, oldest.id, PurgeOptions())
        output = oldest.but(id=oldest.new_id(), kind="tool_result", fingerprint=None)
        graph.write(operator, lambda tx, _: tx.add("observation.appended", output))
        later = ahead(graph, days=10)
        purged = verify(graph.store, operator.org_id).erased
        graph.write(operator, retention.set_policy, retention.PolicyChange(days={"tool_output": 9}))
        later.perform(operator, retention.apply, retention.Sweep())
    first.text("backup", tmp_path / "b.gz")
    second.text("restore", tmp_path / "b.gz")
    second.text("retract", "--source", "s0", "--reason", "Wrong too.")
    [found] = second.json("verify", "--checkpoint", kept, "--public-key", key)["organizations"]
    assert (found["intact"], found["standings"], len(found["checkpoints"])) == (True, 150, 1)
    assert found["erased"] > purged > 0


def test_a_store_with_purges_verifies_against_a_checkpoint_from_before(cli, owner, tmp_path):
    story, kept, key = tell_story(owner), tmp_path / "kept.json", tmp_path / "key.pem"
    cli.text("checkpoint", "--out", kept, "--public-key", key)
    for observation_id in (story.doubt, story.log, story.reading):
        data(owner.delete(f"/v1/observations/{observation_id}"))
    said = cli.text("verify", "--checkpoint", kept, "--public-key", key)
    assert "That erasure came after the last checkpoint" in said


def test_climate_fever_verifies(cli, real_data):
    cli.text("import", real_data / "climate-fever.csv")
    cli.text("retract", "--source", "Global warming", "--reason", "Test.")
    [found] = cli.json("verify")["organizations"]
    assert (found["intact"], found["standings"]) == (True, 808)
