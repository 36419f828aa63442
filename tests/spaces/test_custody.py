"""Files under the roots belong to the Spaces that first took them in."""

import pytest

from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.spaces.sources import syncing
from tests.client import data, refusal
from tests.spaces.bound import Bound

DIARY = "A private walrus."


@pytest.fixture
def diary(notes):
    (notes / "inner").mkdir()
    (notes / "inner/diary.md").write_text(DIARY)
    return notes / "inner/diary.md"


def index(client, space, folder="notes", **fields):
    return client.post("/v1/knowledge/index", space_id=space, folder=folder, **fields)


def bind(client, space, folder="notes", **fields):
    return client.post("/v1/sources", space_id=space, name="Notes", folder={"path": folder}, **fields)


def propose(client, space, path):
    return client.post("/v1/knowledge", {"space_id": space, "path": path, "text": "It is safe at 2000."})


def revise(client, note):
    return client.post(f"/v1/knowledge/{note}/revisions", text="It is safe at 2000.", expected_version=1)


def accept(client, proposed, **fields):
    return client.post(f"/v1/knowledge/revisions/{data(proposed)['id']}/accept", **fields)


@pytest.mark.parametrize("first", [index, bind])
def test_a_private_folder_is_closed_to_others_from_inside_and_around(owner, notes, diary, first):
    private, other = owner.space(visibility="private"), owner.colleague()
    data(first(owner, private))
    space = other.space(visibility="private")
    notes.with_name("alias").symlink_to(notes)
    tries = [
        take(other, space, folder)
        for take in (index, bind)
        for folder in ("notes", "notes/inner", "notes/absent", ".", "alias", "NOTES")
    ]
    tries += [propose(other, space, path) for path in ("notes/new.md", "notes/inner/diary.md")]
    tries += [
        other.post("/v1/sources", space_id=space, name="File", **{kind: {"path": "notes/inner/diary.md"}})
        for kind in ("calendar", "mailbox")
    ]
    notes.with_name("notes2").mkdir()
    theirs = data(bind(other, space, "notes2"))["id"]
    tries.append(other.patch(f"/v1/sources/{theirs}", expected_version=1, folder={"path": "notes"}))
    assert len({refusal(each, 403) for each in tries}) == 1
    assert not any(private in each.text for each in tries)


def test_only_the_author_widens_and_a_later_taker_locks_nobody_out(owner, diary):
    author, member, outsider = (owner.colleague() for _ in range(3))
    workspace = owner.workspace("Studio", author, member)
    team = author.space(visibility="team", workspace_id=workspace)
    data(index(author, team))
    data(index(member, member.space(visibility="private", workspace_id=workspace)))
    refusal(index(member, member.space()), 403)
    refusal(index(outsider, outsider.space(visibility="private")), 403)
    data(index(author, team))
    public = author.space()
    data(index(author, public))
    data(index(outsider, public))


def test_a_confined_key_cannot_take_another_spaces_folder(owner, diary):
    data(index(owner, owner.space()))
    space = owner.space()
    refusal(index(owner.colleague(data_target_type="project", data_target_id=space), space), 403)


def test_a_link_does_not_lead_into_someone_elses_folder(owner, notes, diary):
    data(index(owner, owner.space(visibility="private")))
    other, shared = owner.colleague(), notes.with_name("shared")
    shared.mkdir()
    (shared / "link.md").symlink_to(diary)
    report = data(index(other, other.space(), "shared"))
    assert (report["added"], len(report["problems"])) == ([], 1)
    bound = Bound(other, folder={"path": "shared"})
    assert "taken in earlier" in bound.sync()["problems"][0]
    assert bound.texts() == {}


def test_the_operators_sync_does_not_lend_a_binding_its_sight(
    graph, operator, owner, notes, diary, monkeypatch
):
    monkeypatch.setattr(graph, "outside", Outside((str(notes.parent),)))
    data(index(owner, owner.space(visibility="private")))
    notes.with_name("shared").mkdir()
    bound = Bound(owner.colleague(), folder={"path": "shared"})
    (notes.with_name("shared") / "link.md").symlink_to(diary)
    assert "taken in earlier" in graph.perform(operator, syncing.sync, bound.id).problems[0]


def test_an_imported_document_gives_no_right_to_its_paths(owner, diary):
    private, other = owner.space(visibility="private"), owner.colleague(principal_kind="human")
    data(index(owner, private))
    data(bind(owner, private))
    document = data(owner.get(f"/v1/spaces/{private}/export"))
    copy = data(other.post("/v1/spaces/import", document=document))["space_id"]
    (binding,) = data(other.get("/v1/sources", space_id=copy))["items"]
    (note,) = data(other.get("/v1/knowledge", space_id=copy))["items"]
    refusal(other.post(f"/v1/sources/{binding['id']}/restore"), 403)
    assert "taken in earlier" in refusal(accept(other, revise(other, note["id"])), 403)
    assert diary.read_text() == DIARY


@pytest.mark.parametrize("first", [index, bind])
def test_a_weak_keys_words_never_reach_a_file_that_is_read_as_verified(owner, notes, diary, first):
    data(first(owner, owner.space(), trust="verified"))
    weak = owner.colleague(max_trust="unverified", principal_kind="human")
    space = weak.space()
    (note,) = data(index(weak, space))["added"]
    for proposed in (revise(weak, note), propose(weak, space, "notes/new.md")):
        assert "this key's ceiling" in refusal(accept(weak, proposed), 403)
        assert "proposer's ceiling" in refusal(accept(owner, proposed), 403)
    assert (diary.read_text(), (notes / "new.md").exists()) == (DIARY, False)
    data(accept(owner, revise(owner, note)))


def test_accepting_a_note_does_not_lift_it_above_its_proposer(owner, notes):
    proposed = propose(owner.colleague(max_trust="unverified"), owner.space(), "notes/new.md")
    refusal(accept(owner, proposed, trust="verified"), 403)
    note = data(accept(owner, proposed))["item_id"]
    assert data(owner.get(f"/v1/knowledge/{note}"))["trust"] == "unverified"


def test_a_folder_is_not_taken_with_one_whose_name_begins_its_own(owner, notes, diary):
    data(index(owner, owner.space(visibility="private")))
    notes.with_name("notes-2").mkdir()
    other = owner.colleague()
    data(index(other, other.space(visibility="private"), "notes-2"))
