"""Exporting a Space, and making a new one from the document."""

import json
import re

import pytest

from claimgraph.graph.evidence.citations import Remarks, citing
from claimgraph.graph.evidence.records import Claim, Observation
from claimgraph.graph.formats.space import document as entries
from claimgraph.graph.formats.space import exporting
from claimgraph.graph.spaces.knowledge.records import KnowledgeItem
from claimgraph.graph.spaces.memory.records import Memory
from claimgraph.graph.spaces.records import Message, Resource, Session, SessionSummary
from claimgraph.graph.spaces.sources.records import SourceBinding, SourceRecord
from tests.client import cited, data, refusal
from tests.erasure.acts import delete
from tests.servers import run_command
from tests.spaces.bound import Bound
from tests.spaces.knowledge import index, read
from tests.spaces.sessions import branch, reached, say, start, texts


def exported(client, space):
    return data(client.get(f"/v1/spaces/{space}/export"))


def send(client, document, **fields):
    return client.post("/v1/spaces/import", document=document, **{"visibility": "organization"} | fields)


def moved(client, document, **fields):
    return exported(client, data(send(client, document, **fields), 201)["space_id"])


def essence(document):
    """Without what an import is meant to change. Each id becomes the order of its first mention."""
    parts = {name: part for name, part in document.items() if name != "exported_at"}
    for name in "claims", "memories":
        parts[name] = sorted(parts[name], key=lambda each: each["statement"])
    parts["knowledge"] = sorted(parts["knowledge"], key=lambda each: each["path"])
    text, seen = re.sub(r'"actor_id": "[^"]*"', '"actor_id": null', json.dumps(parts)), {}
    return json.loads(re.sub(r"[a-z]+_[0-9a-f]{32}", lambda id: str(seen.setdefault(id[0], len(seen))), text))


@pytest.fixture
def space(owner, notes):
    """Has something of every kind, and in every state that must not be lost."""
    space = owner.space(area={"review_every_days": 7})
    place = {"subject_id": space, "project_id": space}
    data(owner.post(f"/v1/spaces/{space}/context-pack", entries=[{"role": "purpose", "text": "Fire pots."}]))
    book = data(owner.post("/v1/resources", name="Glazes", kind="book", visibility="organization"))["id"]
    data(owner.post(f"/v1/resources/{book}/relationships", space_id=space))
    session = start(owner, space)
    message = say(owner, session, "a", attachments=[{"type": "resource", "ref": book}])
    say(owner, session, "b")
    child = branch(owner, session, message_id=message)
    say(owner, child, "x")
    data(owner.post(f"/v1/sessions/{child['id']}/summaries", text="A and x."))
    data(owner.post(f"/v1/sessions/{session['id']}/close"))

    said = data(owner.post(f"/v1/messages/{message}/cite"))["observation_id"]
    wrong, doubt = owner.observe(ref="broken", **place), owner.observe(**place)
    base = owner.claim(said, statement="Base", **place)
    owner.claim(base, statement="Derived", contradicts=[doubt], **place)
    owner.claim(said, statement="Opposed", contradicts=[base], **place)
    owner.claim(wrong, statement="Fallen", **place)
    for cone in 8, 9:
        owner.claim(said, statement=f"Cone {cone}", attribute="cone", value=cone, **place)
    old, gone = (owner.claim(said, statement=each, **place) for each in ("Old", "Revoked"))
    data(owner.post(f"/v1/claims/{old}/supersede", expected_version=1, superseded_by=base))
    data(owner.post(f"/v1/claims/{gone}/revoke", expected_version=1, reason="Wrong."))
    data(owner.post("/v1/retractions", source_ref="broken", reason="It was broken."))
    for act in "accept", "reject", None:
        memory = owner.post(
            "/v1/memories", space_id=space, statement=f"To {act}", sources=cited(supports=[base])
        )
        if act:
            data(owner.post(f"/v1/memories/{data(memory)['id']}/{act}"))

    (notes / "iron.md").write_text("# Iron glaze\nFire to cone 9. #glaze\n")
    data(owner.post("/v1/knowledge/index", space_id=space, folder="notes"))
    data(owner.post("/v1/knowledge", {"space_id": space, "path": "notes/new.md", "text": "# New\n"}))
    binding = data(owner.post("/v1/sources", space_id=space, name="Notes", folder={"path": "notes"}))["id"]
    data(owner.post(f"/v1/sources/{binding}/sync"))
    return space


def test_a_space_arrives_as_it_left_under_new_ids_and_its_importers_name(owner, stranger, space):
    importer, document = stranger.colleague(principal_kind="human"), exported(owner, space)
    after = moved(importer, document)
    assert essence(after) == essence(document)
    assert set(re.findall(r'"actor_id": "(.*?)"', json.dumps(after))) == {importer.principal_id}
    assert {each["statement"]: each["status"] for each in after["claims"] + after["memories"]} == {
        "Base": "active",
        "Fallen": "unsupported",
        "Old": "superseded",
        "Revoked": "revoked",
        **dict.fromkeys(["Derived", "Opposed", "Cone 8", "Cone 9"], "disputed"),
        "To accept": "active",
        "To reject": "rejected",
        "To None": "proposed",
    }
    parent, child = after["sessions"]
    assert texts(importer, child) == ["a", "x"]
    assert {each["id"] for each in after["claims"] if each["statement"] == "Derived"} < reached(
        importer, parent["messages"][0]["id"], "impact"
    )


def test_work_goes_on_in_the_new_space_without_repeating_what_came_along(owner, space, notes):
    after = moved(owner, exported(owner, space))
    new, binding = after["space"]["id"], f"/v1/sources/{after['sources'][0]['id']}"
    refusal(owner.post(f"{binding}/sync"), 409)
    data(owner.post(f"{binding}/restore"))
    data(owner.post(f"{binding}/sync"))
    data(owner.post(f"/v1/messages/{after['sessions'][0]['messages'][0]['id']}/cite"), 200)
    assert data(owner.post("/v1/knowledge/index", space_id=new, folder="notes"))["unchanged"] == 1
    assert exported(owner, new)["observations"] == after["observations"]
    (notes / "iron.md").write_text("Changed.")
    data(owner.post(f"{binding}/sync"))
    assert len(data(owner.get(f"{binding}/stale"))["observations"]) == 1
    (revision,) = data(owner.get("/v1/knowledge/revisions", space_id=new))["items"]
    data(owner.post(f"/v1/knowledge/revisions/{revision['id']}/accept"))
    assert (notes / "new.md").read_text() == "# New\n"


def test_a_retracted_source_stays_so_in_the_new_space_and_nowhere_else(owner, stranger, space):
    new = moved(stranger, exported(owner, space))["space"]["id"]
    later = [stranger.observe(ref="broken", project_id=new), stranger.observe(ref="broken")]
    assert [data(stranger.get(f"/v1/observations/{each}"))["retracted"] for each in later] == [True, False]


def test_the_route_refuses_a_space_past_its_limit_and_counts_only_what_its_caller_sees(owner, monkeypatch):
    monkeypatch.setattr(exporting, "MOST_IN_MEMORY", 2)
    space, colleague = owner.space(), owner.colleague()
    owner.claim(owner.observe(project_id=space), project_id=space)
    colleague.observe(project_id=space, visibility="private")
    assert len(exported(owner, space)["observations"]) == 1
    assert "claimgraph space export" in refusal(colleague.get(f"/v1/spaces/{space}/export"), 413)


def test_an_export_holds_only_what_its_caller_can_see(owner, stranger):
    space, colleague = owner.space(), owner.colleague()
    say(colleague, start(colleague, space, visibility="private"), "SECRET")
    place = {"project_id": space}
    colleague.claim(colleague.observe("SECRET", visibility="private", **place), statement="SECRET", **place)
    assert "SECRET" not in json.dumps(exported(owner, space))
    assert exported(owner, space)["left_out"] == 0
    after = moved(stranger, exported(colleague, space))
    assert [after[part][0]["visibility"] for part in ("sessions", "observations", "claims")] == [
        "private"
    ] * 3
    refusal(stranger.get(f"/v1/spaces/{space}/export"), 404)
    refusal(owner.colleague(["spaces:read"]).get(f"/v1/spaces/{space}/export"), 403)


def test_an_import_is_private_by_default_is_made_once_and_logs_no_text(owner, stranger, space):
    body = {"document": exported(owner, space)}
    assert data(stranger.post("/v1/spaces/import", body, key="k"), 201) == data(
        stranger.post("/v1/spaces/import", body, key="k"), 200
    )
    assert len(data(stranger.get("/v1/spaces"))["items"]) == 1
    assert data(stranger.colleague().get("/v1/events"))["events"] == []
    assert not re.search("Fire|broken|Cone|Glazes", stranger.get("/v1/events", limit=200).text)


def test_a_document_cannot_give_more_than_its_importer_could(owner, stranger, space):
    document = exported(owner, space)
    document["claims"][0] |= {"trust": "policy_approved", "ceiling": "policy_approved"}
    assert {each["trust"] for each in moved(stranger, document)["claims"]} == {"asserted", "unverified"}
    assert "resources:write" in refusal(send(stranger.colleague(["spaces:write"]), document), 403)
    document["observations"][0]["trust"] = "verified"
    refusal(send(stranger.colleague(max_trust="asserted"), document), 403)


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda d: d.update(format_version=2), "reads version 1"),
        (lambda d: d["observations"].pop(0), "names no observation"),
        (lambda d: d["observations"].append(d["observations"][0]), "Two entries"),
        (lambda d: d["observations"][0].update(visibility="private"), "at least as visible"),
        (lambda d: d["claims"][0]["sources"][0].update(id=d["claims"][1]["id"]), "circle"),
        (lambda d: d["sessions"].reverse(), "parent_id"),
        (lambda d: d["sessions"][1]["summaries"][0].update(through=9), "through"),
        (lambda d: d["knowledge"][0].update(path="notes/run.sh"), "Markdown"),
    ],
)
def test_a_spoilt_document_is_refused_whole_and_the_fault_is_named(owner, space, spoil, named):
    spoil(document := exported(owner, space))
    assert named in refusal(send(owner, document), 400)
    assert len(data(owner.get("/v1/spaces"))["items"]) == 1


def test_a_space_too_large_for_a_request_moves_by_command(owner, stranger, shared_store, space, tmp_path):
    session, file = start(owner, space), tmp_path / "kiln.json"
    for n in range(44):
        say(owner, session, f"{n} é" * 6000)
    assert run_command(shared_store, "space", "export", space, str(file)).returncode == 0
    assert file.stat().st_size > 2**20
    assert "exists" in run_command(shared_store, "space", "export", space, str(file)).stderr
    options = "--org", stranger.org_id, "--visibility", "organization", "--json"
    run = run_command(shared_store, "space", "import", str(file), *options)
    assert essence(exported(stranger, json.loads(run.stdout)["space_id"])) == essence(exported(owner, space))


def test_nothing_in_the_trash_is_exported(owner):
    space = owner.space()
    place = {"subject_id": space, "project_id": space}
    session = data(owner.post("/v1/sessions", space_id=space, title="Binned plans"))["id"]
    data(owner.post(f"/v1/sessions/{session}/messages", role="user", text="Binned words."))
    data(owner.post(f"/v1/sessions/{session}/summaries", text="Binned gist."))
    memory = data(owner.post("/v1/memories", space_id=space, statement="Fire at dawn."))["id"]
    data(owner.post(f"/v1/memories/{memory}/accept"))
    binned, kept = owner.observe("Binned reading.", **place), owner.observe(ref="other", **place)
    standing = owner.claim(binned, kept, **place)
    owner.claim(binned, statement="It rests on nothing else.", **place)
    assert owner.get(f"/v1/spaces/{space}/export").text.count("Binned") == 4

    for record in (session, memory, binned):
        data(owner.post(f"/v1/nodes/{record}/deletion", mode="trash"))
    answer = owner.get(f"/v1/spaces/{space}/export")
    document = data(answer)
    assert "Binned" not in answer.text
    assert (document["memories"], document["left_out"]) == ([], 1)
    assert [claim["id"] for claim in document["claims"]] == [standing]
    data(owner.post("/v1/spaces/import", document=document), 201)


def test_a_source_record_moves_without_its_observation_that_is_in_the_trash(owner, stranger, notes):
    (notes / "log.txt").write_text("Binned reading.\n\nKept reading.")
    bound = Bound(owner, folder={"path": "notes"})
    bound.sync()
    data(delete(owner, bound.saying("Binned")["observation_id"], "trash"))
    after = moved(stranger, exported(owner, bound.space_id))
    (kept,), (record,) = after["observations"], after["sources"][0]["records"]
    assert (kept["content"], record["observation_ids"]) == ("Kept reading.", [kept["id"]])


def test_a_note_whose_text_is_in_the_trash_stays_behind_whatever_else_supports_it(owner, stranger, notes):
    space = owner.space()
    (notes / "iron.md").write_text("Binned words.")
    (note,) = index(owner, space)["added"]
    other = owner.observe(subject_id=space, project_id=space)
    data(owner.post(f"/v1/knowledge/{note}/sources", sources=cited(supports=[other])))
    data(delete(owner, read(owner, note)["observation_id"], "trash"))
    document = exported(owner, space)
    assert moved(stranger, document)["knowledge"] == []
    assert (document["left_out"], "Binned" in json.dumps(document)) == (1, False)


def test_a_note_that_was_erased_before_it_had_a_file_stays_behind(owner, stranger, notes):
    space = owner.space()
    revision = data(owner.post("/v1/knowledge", {"space_id": space, "path": "notes/new.md", "text": "New."}))
    data(delete(owner, revision["item_id"]))
    document = exported(owner, space)
    assert (moved(stranger, document)["knowledge"], document["left_out"]) == ([], 1)


@pytest.mark.parametrize("marked", [True, False], ids=["present", "earlier document"])
def test_an_erased_source_record_is_not_read_again_after_a_move(owner, notes, marked):
    (notes / "log.txt").write_text("Quillfeather owes.")
    bound = Bound(owner, folder={"path": "notes"})
    bound.sync()
    data(delete(owner, bound.records()["log.txt"]["id"]))
    document = exported(owner, bound.space_id)
    if not marked:
        document["sources"][0]["records"][0].pop("erased_at", None)
    after = moved(owner, document)
    binding = f"/v1/sources/{after['sources'][0]['id']}"
    data(owner.post(f"{binding}/restore"))
    assert data(owner.post(f"{binding}/sync"))["changed"] == 0
    assert [each["content"] for each in exported(owner, after["space"]["id"])["observations"]] == [
        "[redacted]"
    ]


@pytest.mark.parametrize("trashed", [None, "note", "its text", "another source"])
def test_an_erased_note_is_not_read_again_after_a_move(owner, notes, trashed):
    space = owner.space()
    (notes / "iron.md").write_text("Quillfeather owes.")
    (note,) = index(owner, space)["added"]
    other = owner.observe(subject_id=space, project_id=space)
    doubt = owner.claim(other, subject_id=space, project_id=space)
    data(owner.post(f"/v1/knowledge/{note}/sources", sources=cited(qualifies=[doubt])))
    if binned := {"note": note, "its text": read(owner, note)["observation_id"], "another source": other}.get(
        trashed
    ):
        data(delete(owner, binned, "trash"))
    data(delete(owner, note))
    after = moved(owner, exported(owner, space))
    assert index(owner, after["space"]["id"])["added"] == []
    assert "erased" in refusal(owner.post(f"/v1/knowledge/{after['knowledge'][0]['id']}/restore"), 409)
    assert "Quillfeather" not in json.dumps(exported(owner, after["space"]["id"]))


ERASABLE = ("resources", "sessions", "sources", "observations", "claims", "memories", "knowledge")


def test_whatever_was_erased_arrives_erased(owner, stranger, shared_store, space):
    document = exported(owner, space)
    for part in ERASABLE:
        for entry in document[part]:
            data(delete(owner, entry["id"]))
    document = exported(owner, space)
    after = moved(stranger, document)
    for part in ERASABLE:
        marks = sorted(each["erased_at"] for each in after[part])
        assert marks == sorted(each["erased_at"] for each in document[part]) != []
    message = after["sessions"][0]["messages"][0]["id"]
    assert "erased" in refusal(stranger.post(f"/v1/messages/{message}/cite"), 409)
    assert run_command(shared_store, "verify", "--org", stranger.org_id).returncode == 0


@pytest.mark.parametrize(
    "settings", [{"calendar": {"path": "notes/a.ics"}}, {"mailbox": {"path": "notes/a.mbox"}}]
)
def test_an_erased_binding_moves_without_its_settings(owner, stranger, notes, settings):
    for name in "a.ics", "a.mbox":
        (notes / name).touch()
    bound = Bound(owner, **settings)
    data(delete(owner, bound.id))
    (binding,) = moved(stranger, exported(owner, bound.space_id))["sources"]
    assert "erased" in refusal(stranger.post(f"/v1/sources/{binding['id']}/restore"), 409)


def test_an_entry_that_is_marked_as_erased_keeps_no_text_and_no_force(owner, stranger, space):
    document, mark = exported(owner, space), {"erased_at": "2026-01-01T00:00:00Z"}
    claims = {each["statement"]: each for each in document["claims"]}
    for entry in claims["Revoked"], document["sessions"][0]["messages"][0], document["observations"][0]:
        entry |= mark
    after = moved(stranger, document)
    assert [each["statement"] for each in after["claims"] if "erased_at" in each] == ["[redacted]"]
    assert after["sessions"][0]["messages"][0]["text"] == "[redacted]"
    assert [(each["content"], each["purged"]) for each in after["observations"] if "erased_at" in each] == [
        ("[redacted]", True)
    ]
    claims["Base"] |= mark
    assert "erased_at" in refusal(send(stranger, document), 400)


def test_a_citation_keeps_its_metadata(owner, stranger, graph):
    space = owner.space()
    claim = owner.claim(first := owner.observe(project_id=space), project_id=space)
    second, columns = (
        owner.observe("Another.", project_id=space),
        {"page": "7", "note": None, "long": "é" * 15_000},
    )
    edge = citing(second, "qualifies", claim, metadata=json.dumps(columns))
    graph.write(
        graph.operator(owner.org_id),
        lambda tx, _: tx.emit("claim.sources_attached", tx.get(Claim, claim), link=[edge]),
    )
    document = exported(owner, space)
    assert {each["id"]: each.get("metadata") for each in document["claims"][0]["sources"]} == {
        first: None,
        second: columns,
    }
    assert essence(moved(stranger, document)) == essence(document)
    document["claims"][0]["sources"][0]["metadata"] = {"page": "\0"}
    assert "NUL" in refusal(send(stranger, document), 400)


def test_agents_checks_reasons_and_withdrawn_links_move_too(owner, stranger):
    space = owner.space()
    kept = owner.observe(project_id=space, agent_id="probe", run_id="night shift")
    wrong, binned = (owner.observe(text, project_id=space) for text in ("Wrong.", "Binned."))
    claim = owner.claim(kept, wrong, binned, project_id=space)
    for each in wrong, binned:
        data(delete(owner, each, "unlink"))
    data(delete(owner, binned, "trash"))
    book = data(owner.post("/v1/resources", name="Glazes", kind="book", visibility="organization"))["id"]
    data(owner.post(f"/v1/resources/{book}/relationships", space_id=space))
    checked = data(owner.post(f"/v1/resources/{book}/check", available=False, reason="Lent out."))
    data(owner.post(f"/v1/sessions/{start(owner, space)['id']}/close", reason="Done."))
    document = exported(owner, space)
    assert [(each["id"], each["withdrawn_sources"]) for each in document["claims"]] == [(claim, [wrong])]
    after = moved(stranger, document)
    (first, second), (resource,) = after["observations"], after["resources"]
    assert (first["agent_id"], first["run_id"]) == ("probe", "night shift")
    assert after["claims"][0]["withdrawn_sources"] == [second["id"]]
    assert (resource["available"], resource["checked_at"]) == (False, checked["checked_at"])
    assert (resource["reason"], after["sessions"][0]["reason"]) == ("Lent out.", "Done.")


MADE_ANEW = "project_id trashed_at version created_at updated_at updated_by"
A_PART = "visibility workspace_id reason"
WORKED_OUT = "stale dispute_reasons decided_by decided_at"


@pytest.mark.parametrize(
    ("record", "entry", "left"),
    [
        (Resource, entries.ResourceEntry, "ceiling"),
        (Session, entries.SessionEntry, "ceiling message_count summary_id inherits"),
        (Message, entries.MessageEntry, f"{A_PART} status session_id position"),
        (SessionSummary, entries.SummaryEntry, f"{A_PART} id actor_id status session_id"),
        (SourceBinding, entries.BindingEntry, "status type ceiling authority direction last_sync"),
        (
            SourceRecord,
            entries.SourceRecordEntry,
            f"{A_PART} actor_id binding_id subject_id confirmations outdated",
        ),
        (Observation, entries.ObservationEntry, "ingested_at fingerprint approved_as"),
        (Claim, entries.ClaimEntry, f"{WORKED_OUT} fingerprint"),
        (Memory, entries.MemoryEntry, WORKED_OUT),
        (
            KnowledgeItem,
            entries.NoteEntry,
            f"{WORKED_OUT} statement sensitivity title tags aliases links front_matter problems sha256 "
            "file_version_id",
        ),
    ],
)
def test_no_field_of_a_record_stays_behind_unnoticed(record, entry, left):
    behind = record.model_fields.keys() - entry.model_fields.keys()
    assert behind - set(MADE_ANEW.split()) == set(left.split())


def test_no_remark_on_a_citation_stays_behind_unnoticed():
    behind = Remarks.__annotations__.keys() - entries.SourceEntry.model_fields.keys()
    assert behind == {"created_at", "dismissed_by", "dismissed_at"}
