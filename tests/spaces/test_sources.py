"""What every binding does, shown on a folder."""

import json

import pytest

from claimgraph.graph.errors import Conflict
from claimgraph.graph.spaces.sources import folder, syncing
from tests.client import cited, data, refusal
from tests.context.packs import compiled
from tests.heads import head_of
from tests.servers import run_command
from tests.spaces.bound import Bound

FIRST = "# Kiln\n\nIt reaches cone 8.\n\nThe door is red.\n"
SECOND = FIRST.replace("cone 8", "cone 6")


@pytest.fixture
def kiln(notes):
    (notes / "kiln.md").write_text(FIRST)
    return notes / "kiln.md"


@pytest.fixture
def bound(owner, kiln):
    bound = Bound(owner, folder={"path": "notes"})
    assert bound.counts() == ("complete", {"added": 1})
    return bound


def kinds(client):
    return [event["kind"] for event in data(client.get("/v1/events", limit=200))["events"]]


def test_a_file_becomes_a_record_that_yields_its_paragraphs(owner, bound):
    assert bound.texts() == {"kiln.md": ["# Kiln\n\nIt reaches cone 8.", "The door is red."]}
    record = bound.records()["kiln.md"]
    assert (record["locator"], record["retrieved_at"]) == ("file:notes/kiln.md", record["created_at"])
    lineage = data(owner.get(f"/v1/nodes/{bound.claim_on('cone 8')}/lineage"))
    assert [node["type"] for node in lineage["nodes"]] == ["claim", "observation", "source_record", "source"]
    assert {"source.bound", "source.refreshed"} <= set(kinds(owner))


def test_a_sync_that_finds_nothing_new_adds_nothing_to_the_ledger(graph, owner, bound, kiln):
    before, checked_at = head_of(graph, owner.org_id), bound.read("/inspect")["checked_at"]
    kiln.write_bytes(b"\xef\xbb\xbf" + FIRST.replace("\n", " \r\n").encode())
    assert bound.sync()["unchanged"] == 1
    assert head_of(graph, owner.org_id) == before
    inspected = bound.read("/inspect")
    assert (inspected["freshness"], inspected["records_present"]) == ("fresh", 1)
    assert inspected["checked_at"] > checked_at


def test_an_edit_reports_the_claims_on_the_changed_text_and_who_was_given_them(owner, bound, kiln):
    cone, door = bound.claim_on("cone 8"), bound.claim_on("door is red")
    place = {"subject_id": bound.space_id, "project_id": bound.space_id}
    derived = owner.claim(cone, statement="Stoneware can be fired.", **place)
    context = compiled(owner, "cone", **place)["context_id"]
    kiln.write_text(SECOND)

    stale = bound.sync()["stale"]
    assert [claim["id"] for claim in stale["claims"]] == [cone, derived]
    assert [(each["because"], each["supports"]) for each in stale["observations"]] == [("changed", [cone])]
    assert [(each["id"], cone in each["given"]) for each in stale["manifests"]] == [(context, True)]
    assert stale == bound.read("/stale")
    assert bound.read("/stale", limit=1)["truncated"]
    assert [data(owner.get(f"/v1/claims/{each}"))["stale"] for each in (cone, door)] == [True, False]
    assert owner.standing(cone) == ("active", "asserted")
    assert "source.stale" in kinds(owner)


def test_a_memory_on_a_file_that_goes_is_reported_and_falls_with_a_retraction(owner, bound, kiln):
    sources = cited(supports=[bound.saying("cone 8")["observation_id"]])
    proposed = owner.post("/v1/memories", space_id=bound.space_id, statement="Use cone 8.", sources=sources)
    memory = data(owner.post(f"/v1/memories/{data(proposed)['id']}/accept"))["id"]
    kiln.unlink()
    stale = bound.sync()["stale"]
    assert ([each["id"] for each in stale["memories"]], stale["claims"]) == ([memory], [])
    assert {each["because"] for each in stale["observations"]} == {"gone"}
    (change,) = data(bound.reconcile("retract"))["changes"]
    assert (change["id"], change["after"]["status"]) == (memory, "unsupported")


@pytest.mark.parametrize("change", [lambda path: path.write_text(SECOND), lambda path: path.unlink()])
def test_a_source_that_changes_back_is_fresh_again(owner, bound, kiln, change):
    claim, ids = bound.claim_on("cone 8"), bound.records()["kiln.md"]["observation_ids"]
    change(kiln)
    assert [each["id"] for each in bound.sync()["stale"]["claims"]] == [claim]
    kiln.write_text(FIRST)
    assert bound.sync()["stale"]["claims"] == []
    record = bound.records()["kiln.md"]
    assert (record["status"], record["observation_ids"]) == ("present", ids)
    assert not data(owner.get(f"/v1/claims/{claim}"))["stale"]
    assert len(data(owner.get(f"/v1/source-records/{record['id']}/history"))["items"]) == 3


def test_a_confirmation_says_who_and_why_and_lasts_until_the_next_change(owner, bound, kiln):
    claim = bound.claim_on("cone 8")
    kiln.write_text(SECOND)
    bound.sync()
    assert data(bound.reconcile("confirm"))["fresh_again"] == [claim]
    (word,) = bound.records()["kiln.md"]["confirmations"]
    assert (word["actor_id"], word["reason"]) == (owner.principal_id, "Checked by hand.")
    assert bound.sync()["stale"]["observations"] == []
    kiln.write_text("The kiln was sold.")
    bound.sync()
    assert bound.stale_claims() == [claim]
    assert bound.read("/inspect")["stale_observations"] == 3


def test_retracting_fells_the_claim_and_text_that_returns_is_new_evidence(owner, bound, kiln):
    claim, old = bound.claim_on("cone 8"), bound.saying("cone 8")["observation_id"]
    kiln.write_text(SECOND)
    bound.sync()
    assert len(data(bound.reconcile("retract", all=True, dry_run=True))["changes"]) == 1
    assert bound.stale_claims() == [claim]
    (change,) = data(bound.reconcile("retract", observation_ids=[old]))["changes"]
    assert (change["id"], change["after"]["status"], bound.stale_claims()) == (claim, "unsupported", [])
    kiln.write_text(FIRST)
    bound.sync()
    assert old not in bound.records()["kiln.md"]["observation_ids"]
    assert owner.standing(bound.claim_on("cone 8"))[0] == "active"


def test_text_that_was_retracted_as_wrong_does_not_return_with_an_edit(owner, bound, kiln):
    wrong = bound.saying("cone 8")["observation_id"]
    data(owner.post("/v1/retractions", observation_ids=[wrong], reason="A typing slip."))
    for text in (SECOND, FIRST):
        kiln.write_text(text)
        bound.sync()
    assert bound.records()["kiln.md"]["observation_ids"][0] == wrong


def test_only_stale_observations_can_be_reconciled(bound):
    current = bound.saying("cone 8")["observation_id"]
    assert "not a stale observation" in refusal(bound.reconcile("retract", observation_ids=[current]), 409)
    assert "either" in refusal(bound.reconcile("retract", all=False), 400)


def test_ceilings_bound_binding_syncing_editing_and_reconciling(owner, kiln):
    weak = owner.colleague(max_trust="asserted")
    asked = {"folder": {"path": "notes"}, "trust": "verified"}
    refusal(weak.post("/v1/sources", name="n", space_id=owner.space(), **asked), 403)
    bound = Bound(owner, **asked)
    bound.sync()
    kiln.write_text(SECOND)
    assert "ceiling" in refusal(weak.post(f"{bound.path}/sync"), 403)
    bound.sync()
    assert [bound.saying(words)["trust"] for words in ("cone 8", "cone 6")] == ["verified", "verified"]
    refusal(weak.post(f"{bound.path}/archive"), 403)
    refusal(weak.patch(bound.path, expected_version=bound.read()["version"], name="Mine"), 403)
    version = bound.read()["version"]
    refusal(weak.patch(bound.path, expected_version=version, folder={"path": "."}), 403)
    for decision in ("confirm", "retract"):
        refusal(bound.reconcile(decision, weak), 403)
    theirs = Bound(weak, folder={"path": "notes"})
    assert "its binder" in refusal(owner.patch(theirs.path, expected_version=1, trust="verified"), 400)


def test_a_private_binding_stays_its_binders_when_the_operator_syncs_it(
    graph, operator, owner, stranger, kiln
):
    bound = Bound(owner.colleague(), owner.space(), folder={"path": "notes"}, visibility="private")
    graph.perform(operator, syncing.sync, bound.id)
    assert len(bound.observations()) == 2
    assert data(owner.get("/v1/observations"))["observations"] == []
    for other in (owner, stranger):
        for what in ("", "/inspect", "/records", "/stale"):
            refusal(other.get(bound.path + what), 404)
        refusal(other.get(f"/v1/source-records/{bound.records()['kiln.md']['id']}"), 404)
        refusal(other.post(f"{bound.path}/sync"), 404)
        refusal(bound.reconcile("retract", other), 404)


def test_the_report_leaves_out_what_the_caller_cannot_see(owner, bound, kiln):
    reader = owner.colleague(["sources:read"])
    claim = bound.claim_on("cone 8", visibility="private")
    kiln.write_text(SECOND)
    bound.sync()
    assert bound.stale_claims() == [claim]
    assert claim not in reader.get(f"{bound.path}/stale").text
    refusal(reader.post(f"{bound.path}/sync"), 403)


def test_a_partial_or_failed_sync_marks_nothing_as_gone_and_says_so(bound, notes, kiln):
    kiln.unlink()
    (notes / "glaze.txt").write_text("Celadon.")
    (notes / "old.txt").write_bytes("Café".encode("cp1252"))
    assert bound.counts() == ("partial", {"added": 1})
    assert '"notes/old.txt" is not utf-8 text' in bound.read()["last_sync"]["problems"][0]
    moved = notes.rename(notes.with_name("away"))
    assert bound.counts() == ("failed", {})
    assert bound.read("/inspect")["freshness"] == "failed"
    moved.rename(notes)
    settings = {"path": "notes", "encoding": "cp1252"}
    data(bound.client.patch(bound.path, expected_version=bound.read()["version"], folder=settings))
    assert bound.counts() == ("complete", {"added": 1, "gone": 1})
    assert bound.texts()["old.txt"] == ["Café"]


def test_an_overtaken_sync_stops_and_does_not_bring_old_text_back(
    graph, operator, owner, bound, kiln, monkeypatch
):
    read = folder.read

    def slowly(visit, settings):
        found = list(read(visit, settings))
        monkeypatch.undo()
        kiln.write_text("Newest.")
        bound.sync()
        yield from found

    kiln.write_text(SECOND)
    monkeypatch.setattr(folder, "read", slowly)
    with pytest.raises(Conflict, match="Another sync"):
        graph.perform(operator, syncing.sync, bound.id)
    assert bound.texts() == {"kiln.md": ["Newest."]}
    assert "source.conflicted" in kinds(owner)


def test_a_source_is_stored_in_chunks_up_to_the_limit_on_records(owner, notes, monkeypatch):
    monkeypatch.setattr(syncing, "CHUNK_PASSAGES", 4)
    monkeypatch.setattr(syncing, "MOST_RECORDS", 7)
    for n in range(8):
        (notes / f"{n}.txt").write_text(f"Firing {n}.")
    bound = Bound(owner, folder={"path": "notes"})
    assert bound.counts() == ("partial", {"added": 7})
    assert bound.texts() == {f"{n}.txt": [f"Firing {n}."] for n in range(7)}


def test_a_retry_gets_the_first_answer(owner, kiln):
    asked = {"name": "n", "space_id": owner.space(), "folder": {"path": "notes"}}
    first, again = (data(owner.post("/v1/sources", asked, key="bind")) for _ in range(2))
    assert [first] == [again] == data(owner.get("/v1/sources", type="folder"))["items"]
    first, again = (data(owner.post(f"/v1/sources/{first['id']}/sync", key="sync")) for _ in range(2))
    assert (first["added"], first) == (1, again)


def test_an_archived_binding_is_not_synced(owner, bound):
    data(owner.post(f"{bound.path}/archive"))
    assert "archived" in refusal(owner.post(f"{bound.path}/sync"), 409)
    assert "can become active" in refusal(owner.post(f"{bound.path}/archive"), 409)
    data(owner.post(f"{bound.path}/restore"))
    assert bound.counts() == ("complete", {})


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({}, "exactly one of"),
        ({"folder": {"path": "notes"}, "mailbox": {"path": "notes"}}, "exactly one of"),
        ({"folder": {"path": ".."}}, "leads outside"),
        ({"folder": {"path": "nothing"}}, "No such file"),
        ({"folder": {"path": "notes", "encoding": "base64"}}, "text encoding"),
        ({"mailbox": {"path": "notes"}}, "not a Maildir"),
        ({"mailbox": {"path": "notes/kiln.md"}}, "not an mbox"),
        ({"calendar": {"path": "notes/kiln.md", "url": "https://x.example"}}, "one of"),
        ({"calendar": {"url": "http://127.0.0.1/a.ics"}}, "not public"),
        ({"github": {"repository": "a/.."}}, "owner/name"),
        ({"github": {"repository": "a/b", "token_secret": "none"}}, "does not name a secret"),
    ],
)
def test_settings_that_cannot_work_are_refused_with_the_cause(owner, kiln, settings, problem):
    assert problem in refusal(owner.post("/v1/sources", name="n", space_id=owner.space(), **settings), 400)


def test_the_command_syncs_every_active_binding_and_fails_if_one_is_incomplete(
    owners_store, owner, bound, kiln
):
    data(owner.post(f"{Bound(owner, folder={'path': 'notes'}).path}/archive"))
    claim = bound.claim_on("cone 8")
    kiln.write_text(SECOND)
    run = run_command(owners_store, "sync")
    assert (run.returncode, run.stderr) == (0, "")
    assert "1 changed" in run.stdout
    assert f"stale {claim}" in run.stdout
    kiln.write_bytes(b"\xff")
    run = run_command(owners_store, "sync", bound.id, "--json")
    assert (run.returncode, json.loads(run.stdout)["syncs"][0]["outcome"]) == (1, "failed")


def test_a_bindings_impact_reaches_what_rests_on_it(owner, bound):
    claim = bound.claim_on("cone 8")
    reached = {node["id"] for node in data(owner.get(f"/v1/nodes/{bound.id}/impact"))["nodes"]}
    assert reached >= {claim, bound.records()["kiln.md"]["id"]}
