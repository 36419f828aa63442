"""Notes that stay files: indexing a folder, following its changes, and writing revisions to it."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.client import cited, data, refusal
from tests.spaces.knowledge import NEW, OLD, decide, index, read, revise


@pytest.fixture
def file(notes):
    (notes / "iron.md").write_text(OLD)
    return notes / "iron.md"


@pytest.fixture
def note(owner, space, file):
    return index(owner, space)["added"][0]


def paths(client, **query):
    return {each["path"]: each["id"] for each in data(client.get("/v1/knowledge", **query))["items"]}


def claim_on(client, space, note):
    return client.claim(read(client, note)["observation_id"], subject_id=space, project_id=space)


def is_stale(client, claim):
    return data(client.get(f"/v1/claims/{claim}"))["stale"]


def on_disk(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def test_a_folder_is_indexed_as_it_is_and_odd_files_are_named_one_by_one(owner, space, notes, tmp_path):
    windows = "\ufeff---\r\ntags: kiln\r\n---\r\nSaved on Windows.\r\n"
    contents = {
        "windows.MD": windows.encode(),
        "empty.md": b"",
        "broken.md": b"---\na: b: c\n---\nStill a note.",
        "latin.md": "café".encode("latin-1"),
        "huge.md": b"x" * 1_000_001,
        ".hidden.md": b"Hidden.",
        "photo.png": b"\x89PNG",
    }
    for name, content in contents.items():
        (notes / name).write_bytes(content)
    (tmp_path / "secret.md").write_text("Not for callers.")
    (notes / "escape.md").symlink_to(tmp_path / "secret.md")
    (notes / "elsewhere").symlink_to(tmp_path)
    os.mkfifo(notes / "pipe.md")
    before = on_disk(notes)

    report = index(owner, space)
    problems = {each["path"].removeprefix("notes/"): each["problem"] for each in report["problems"]}
    expected = {
        "broken.md": "YAML",
        "latin.md": "UTF-8",
        "huge.md": "1,000,000",
        "escape.md": "operator",
        "elsewhere": "not followed",
        "pipe.md": "regular",
    }
    assert problems.keys() == expected.keys()
    assert all(expected[name] in problem for name, problem in problems.items())
    found = paths(owner)
    assert sorted(found) == ["notes/broken.md", "notes/empty.md", "notes/windows.MD"]
    assert read(owner, found["notes/windows.MD"], "/text")["text"] == windows
    again = index(owner, space, folder=str(notes))
    assert (again["added"], again["changed"], again["unchanged"]) == ([], [], 3)
    assert on_disk(notes) == before


def test_a_path_that_leaves_the_roots_is_refused(owner, stranger, space, notes, tmp_path):
    (notes / "out").symlink_to(tmp_path)
    for folder in ("..", str(tmp_path), "notes/out"):
        assert "outside" in refusal(owner.post("/v1/knowledge/index", space_id=space, folder=folder), 400)
        new = {"space_id": space, "path": f"{folder}/new.md", "text": NEW}
        assert "outside" in refusal(owner.post("/v1/knowledge", new), 400)
    assert "outside" in refusal(
        stranger.post("/v1/knowledge/index", space_id=stranger.space(), folder=str(notes)), 400
    )


def test_a_file_that_became_a_link_out_of_the_roots_is_not_written(owner, note, file, tmp_path):
    revision = revise(owner, note)
    file.rename(tmp_path / "moved.md")
    file.symlink_to(tmp_path / "moved.md")
    assert "outside" in refusal(decide(owner, revision), 400)
    assert file.read_text() == OLD


def test_an_outside_edit_is_a_new_version_and_what_rested_on_the_old_one_is_stale(owner, space, note, file):
    claim = claim_on(owner, space, note)
    file.write_text(NEW)
    assert index(owner, space)["changed"] == [note]
    item = read(owner, note)
    assert (item["version"], item["status"], item["stale"]) == (2, "active", None)
    assert is_stale(owner, claim)
    assert [read(owner, note, "/text", version=n)["text"] for n in (1, 2)] == [OLD, NEW]
    behind = data(owner.get(f"/v1/nodes/{note}/lineage"))["nodes"]
    assert [node["id"] for node in behind] == [note, item["observation_id"], item["file_version_id"]]


def test_saving_the_same_words_another_way_makes_nothing_stale(owner, space, note, file):
    claim = claim_on(owner, space, note)
    file.write_bytes(OLD.replace("\n", "\r\n").encode("utf-8-sig"))
    assert index(owner, space)["changed"] == [note]
    assert (is_stale(owner, claim), read(owner, note)["status"]) == (False, "active")


def test_a_claim_on_a_deleted_note_still_learns_that_its_file_changed(owner, space, note, file):
    claim = claim_on(owner, space, note)
    data(owner.post(f"/v1/knowledge/{note}/delete"))
    for text, stale in ((NEW, True), (OLD, False)):
        file.write_text(text)
        index(owner, space)
        assert (is_stale(owner, claim), read(owner, note)["status"]) == (stale, "deleted")


def test_a_revision_names_only_a_session_of_the_notes_space(owner, space, note):
    own, other = (
        data(owner.post("/v1/sessions", space_id=each, title="Glazes"))["id"]
        for each in (space, owner.space())
    )
    assert read(owner, "revisions", f"/{revise(owner, note, session_id=own)}")["session_id"] == own
    refused = owner.post(f"/v1/knowledge/{note}/revisions", text=NEW, expected_version=1, session_id=other)
    assert "another Space" in refusal(refused, 400)


def test_a_link_finds_its_note_whatever_the_spaces_and_accents(owner, space, notes):
    (notes / "Cafe\u0301 bowls.md").write_text("[[caf\u00e9\u00a0bowls]]", "utf-8")
    (note,) = index(owner, space)["added"]
    assert read(owner, note, "/links")["items"][0]["item_id"] == note


def test_a_file_that_goes_and_comes_back_takes_its_note_with_it(owner, space, note, file):
    claim = claim_on(owner, space, note)
    file.unlink()
    assert index(owner, space)["gone"] == [note]
    assert (read(owner, note)["status"], is_stale(owner, claim)) == ("deleted", True)
    assert read(owner, note, "/text")["text"] == OLD
    file.write_text(OLD)
    assert index(owner, space)["changed"] == [note]
    assert (read(owner, note)["status"], is_stale(owner, claim)) == ("active", False)


def test_a_failed_or_partial_scan_marks_nothing_as_gone(owner, space, note, notes, file, monkeypatch):
    (notes / "locked").mkdir()
    file.unlink()
    assert index(owner, space, folder="notes/locked")["gone"] == []
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    # File modes would not stop a test that runs as root.
    monkeypatch.setattr(os, "scandir", refusing)
    report = index(owner, space)
    assert (report["complete"], report["gone"], report["problems"][0]["path"]) == (False, [], "notes/locked")
    notes.rename(notes.with_name("unmounted"))
    refusal(owner.post("/v1/knowledge/index", space_id=space, folder="notes"), 400)
    assert read(owner, note)["status"] == "active"


def test_links_backlinks_and_tags_show_only_what_the_caller_sees(owner, space, notes):
    (notes / "glazes").mkdir()
    (notes / "glazes/Iron.md").write_text("---\naliases: [Tenmoku]\n---\n#kiln/gas [[../log]] [[Nowhere]]")
    (notes / "log.md").write_text("#kiln [[iron#Cooling]] [[tenmoku|it]] [[glazes/Iron.md]] `[[Iron|code]]`")
    index(owner, space)
    (notes / "diary.md").write_text("#secret [[Iron]]")
    index(owner, space, visibility="private")
    colleague, found = owner.colleague(), paths(owner)
    iron, log = found["notes/glazes/Iron.md"], found["notes/log.md"]
    assert [each["item_id"] for each in read(colleague, iron, "/links")["items"]] == [log, None]
    assert [each["item_id"] for each in read(colleague, iron, "/backlinks")["items"]] == [log] * 3
    assert len(read(owner, iron, "/backlinks")["items"]) == 4
    assert read(colleague, "tags")["items"] == [{"tag": "kiln", "count": 1}, {"tag": "kiln/gas", "count": 1}]
    assert set(paths(colleague, tag="#Kiln").values()) == {iron, log}
    assert list(paths(colleague, tag="kiln/gas").values()) == [iron]


def test_a_revision_is_written_only_when_accepted_and_a_retry_writes_nothing(owner, space, note, file):
    file.chmod(0o640)
    claim, revision = claim_on(owner, space, note), revise(owner.colleague(), note, reason="Underfired.")
    assert file.read_text() == OLD
    accepted = data(decide(owner, revision, key="once"))
    assert (file.read_text(), file.stat().st_mode & 0o777, list(file.parent.iterdir())) == (
        NEW,
        0o640,
        [file],
    )
    assert (read(owner, note)["reason"], is_stale(owner, claim)) == ("Underfired.", True)
    assert index(owner, space)["unchanged"] == 1
    file.write_text(OLD)
    assert data(decide(owner, revision, key="once")) == accepted
    assert "final" in refusal(decide(owner, revision), 409)
    assert file.read_text() == OLD


def test_an_outside_edit_is_never_overwritten(owner, space, note, file):
    revision = revise(owner, note)
    file.write_text("Edited by hand.")
    assert "has changed" in refusal(decide(owner, revision), 409)
    index(owner, space)
    (kept,) = read(owner, "revisions", item_id=note)["items"]
    assert (kept["status"], kept["text"]) == ("conflicted", NEW)
    assert decide(owner, revision).json()["meta"]["allowed"] == ["rejected"]
    assert (file.read_text(), list(file.parent.iterdir())) == ("Edited by hand.", [file])


def test_of_revisions_accepted_at_once_only_one_is_written(owner, note, file):
    texts = {revise(owner, note, f"Cone {n}."): f"Cone {n}." for n in range(6)}
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda revision: decide(owner, revision), texts))
    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 5
    (won,) = read(owner, "revisions", status="accepted")["items"]
    assert file.read_text() == won["text"] == read(owner, note, "/text")["text"]


def test_a_revision_that_was_written_but_not_recorded_can_be_accepted_again(owner, note, file):
    revision = revise(owner, note)
    file.write_text(NEW)
    data(decide(owner, revision))
    assert read(owner, note, "/text")["text"] == NEW


def test_a_proposed_note_has_no_file_until_it_is_accepted(owner, space, notes, file):
    agent = owner.colleague()

    def propose(path, text=NEW, key=None):
        return agent.post("/v1/knowledge", {"space_id": space, "path": path, "text": text}, key=key)

    assert "already a file" in refusal(propose("notes/iron.md"), 409)
    assert ".md" in refusal(propose("notes/run.sh"), 400)
    assert "hidden" in refusal(propose("notes/.git/a.md"), 400)
    assert "YAML" in refusal(propose("notes/a.md", "---\na: b: c\n---"), 400)
    turned_down = data(propose("notes/new/ash.md"), 201)
    data(decide(owner, turned_down["id"], "reject"))
    assert read(owner, turned_down["item_id"])["status"] == "rejected"
    revision = data(propose("notes/new/ash.md", key="once"), 201)
    assert (paths(owner), list(notes.iterdir())) == ({}, [file])
    data(decide(owner, revision["id"]))
    item = read(owner, revision["item_id"])
    assert (item["status"], item["epistemic_type"]) == ("active", "agent_inference")
    assert (notes / "new/ash.md").read_text() == NEW
    assert data(propose("notes/new/ash.md", key="once"), 200) == revision


def test_an_agent_cannot_accept_its_own_revision(owner, note, file):
    agent = owner.colleague()
    revision = revise(agent, note)
    assert "Only a person" in refusal(decide(agent, revision), 403)
    assert file.read_text() == OLD
    data(decide(owner, revision))
    assert file.read_text() == NEW


def test_a_key_cannot_rewrite_a_note_above_its_ceiling_even_from_another_space(owner, space, file):
    (note,) = index(owner, space, trust="verified")["added"]
    weak = owner.colleague(max_trust="asserted", principal_kind="human")
    refusal(decide(weak, revise(weak, note)), 403)
    refusal(decide(weak, revise(weak, index(weak, weak.space())["added"][0])), 403)
    refusal(weak.post(f"/v1/knowledge/{note}/delete"), 403)
    assert file.read_text() == OLD
    file.write_text(NEW)
    assert "ceiling" in index(weak, space)["problems"][0]["problem"]
    assert read(owner, note)["version"] == 1


ALLOWED = {
    "proposed": [],
    "active": ["supersede", "delete"],
    "superseded": ["delete"],
    "deleted": ["restore"],
}


@pytest.mark.parametrize("verb", ["supersede", "delete", "restore"])
@pytest.mark.parametrize("start", ALLOWED)
def test_a_note_moves_only_as_its_lifecycle_allows_and_its_file_stays(owner, space, note, file, start, verb):
    file.with_name("other.md").write_text(NEW)
    (other,) = index(owner, space)["added"]

    def move(verb):
        body = {"superseded_by": other} if verb == "supersede" else {}
        return owner.post(
            f"/v1/knowledge/{note}/{verb}", expected_version=read(owner, note)["version"], **body
        )

    if start == "proposed":
        note = data(owner.post("/v1/knowledge", {"space_id": space, "path": "notes/new.md", "text": NEW}))[
            "item_id"
        ]
    elif start != "active":
        data(move(start.removesuffix("d")))
    index(owner, space)
    assert read(owner, note)["status"] == start
    assert move(verb).status_code == (200 if verb in ALLOWED[start] else 409)
    assert file.read_text() == OLD


def test_a_note_is_disputed_and_falls_as_a_claim_does(owner, space, note, file):
    against = owner.observe(subject_id=space, project_id=space)
    data(owner.post(f"/v1/knowledge/{note}/sources", sources=cited(contradicts=[against])))
    assert read(owner, note, "/explain")["disputes"][0]["records"][0]["id"] == against
    retraction = data(owner.post("/v1/retractions", source_ref="notes/iron.md", reason="Copied wrongly."))
    assert [(each["id"], each["after"]["status"]) for each in retraction["changes"]] == [
        (note, "unsupported")
    ]
    file.write_text(NEW)
    index(owner, space)
    assert read(owner, note)["status"] == "unsupported"


def test_hidden_and_foreign_notes_are_not_found_and_events_hold_no_text(owner, stranger, file):
    space = owner.space(visibility="private")
    (note,) = index(owner, space)["added"]
    revision = revise(owner, note, reason="Iron needs it.")
    for outsider in (owner.colleague(), stranger):
        for suffix in ("", "/text", "/history", "/links", "/backlinks", "/explain"):
            refusal(outsider.get(f"/v1/knowledge/{note}{suffix}"), 404)
        refusal(outsider.post(f"/v1/knowledge/{note}/revisions", text=NEW, expected_version=1), 404)
        refusal(outsider.post("/v1/knowledge/index", space_id=space, folder="notes"), 404)
        for verb in ("accept", "reject"):
            refusal(decide(outsider, revision, verb), 404)
    data(decide(owner, revision))
    events = owner.get("/v1/events")
    assert [each["kind"] for each in data(events)["events"] if each["resource_id"] == note] == [
        "knowledge.accepted",
        "knowledge.updated",
    ]
    assert "iron" not in events.text.lower()


def test_a_path_that_no_file_can_have_is_refused_with_the_cause(owner, space, file):
    causes = {
        f"notes/{'x' * 300}.md": "too long",
        f"notes/new/{'x' * 300}.md": "too long",
        "notes/iron.md/x.md": "through a file",
    }
    for path, cause in causes.items():
        assert cause in refusal(
            owner.post("/v1/knowledge", {"space_id": space, "path": path, "text": NEW}), 400
        )


def test_a_list_of_notes_is_searched_by_any_form_of_a_word(owner, note):
    assert list(paths(owner, q="firing glazes").values()) == [note]
    assert paths(owner, q="firing", tag="kiln") == paths(owner, q="porcelain") == {}
