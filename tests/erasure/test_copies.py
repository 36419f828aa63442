"""Records that hold the same text by construction go together."""

import mailbox
from base64 import b64encode

from claimgraph.graph.spaces.sources.items import digest
from tests.client import data, refusal
from tests.erasure.acts import artifact, conversation, delete, ids, remembered, told
from tests.erasure.traces import SECRET, held, require_gone
from tests.spaces.bound import Bound
from tests.spaces.knowledge import decide, index, read, revise
from tests.spaces.mail import message
from tests.work import running


def test_an_inbox_item_its_message_and_title_go_with_the_observation(owner, graph, space):
    item = data(owner.post("/v1/inbox", text=SECRET))["id"]
    session = data(owner.post(f"/v1/inbox/{item}/dispatch", space_id=space))["session_id"]
    (said,) = data(owner.get(f"/v1/sessions/{session}/messages"))["items"]
    summary = data(owner.post(f"/v1/sessions/{session}/summaries", text="A debt came up."))["id"]
    cited = data(owner.post(f"/v1/messages/{said['id']}/cite"))["observation_id"]

    answer = data(owner.delete(f"/v1/observations/{cited}"))

    assert (ids(answer["erased"]), ids(answer["may_quote"])) == ({cited, said["id"], item}, {summary})
    require_gone(graph, owner.org_id)
    refusal(owner.post(f"/v1/messages/{said['id']}/cite"), 409)
    data(owner.post(f"/v1/sessions/{session}/messages", role="user", text="Go on."))


def test_a_memory_and_the_words_that_stated_it_go_together(owner, graph, space):
    memory = remembered(owner, space, SECRET)
    assert ids(data(delete(owner, memory["id"]))["erased"]) == {memory["id"], memory["stated_in"]}
    assert told(owner, space)["items"] == []
    require_gone(graph, owner.org_id)


def test_a_memory_that_was_reworded_loses_only_its_old_versions(owner, graph, space):
    memory = remembered(owner, space, SECRET)
    data(owner.patch(f"/v1/memories/{memory['id']}", expected_version=2, statement="Some crowns are owed."))
    data(delete(owner, memory["stated_in"]))
    assert [item["claim"] for item in told(owner, space)["items"]] == ["Some crowns are owed."]
    require_gone(graph, owner.org_id)


def test_a_note_goes_whole_and_indexing_does_not_bring_it_back(owner, graph, space, notes):
    (notes / "debts.md").write_text(SECRET)
    (note,) = index(owner, space)["added"]
    revise(owner, note, f"{SECRET} And more.")
    answer = data(delete(owner, read(owner, note)["observation_id"]))
    assert "file is not touched" in answer["notices"][0]
    assert index(owner, space)["added"] == []
    refusal(owner.post(f"/v1/knowledge/{note}/restore"), 409)
    require_gone(graph, owner.org_id)


def test_an_old_text_of_a_note_goes_and_the_note_stays(owner, graph, space, notes):
    (notes / "debts.md").write_text(SECRET)
    (note,) = index(owner, space)["added"]
    old = read(owner, note)["observation_id"]
    data(decide(owner, revise(owner, note, "Some crowns are owed.")))
    data(delete(owner, old))
    assert (read(owner, note)["status"], read(owner, note)["statement"][-21:]) == (
        "active",
        "Some crowns are owed.",
    )
    require_gone(graph, owner.org_id)


def test_a_sync_does_not_bring_back_a_purged_passage(owner, graph, notes):
    (notes / "debts.txt").write_text(SECRET)
    bound = Bound(owner, folder={"path": "notes"})
    bound.sync()
    version = bound.records()["debts.txt"]["source_version"]
    data(delete(owner, bound.saying("Quillfeather")["observation_id"]))
    assert bound.counts() == ("complete", {})
    assert version not in held(graph, owner.org_id)
    require_gone(graph, owner.org_id)


def test_a_source_record_that_has_moved_on_is_still_followed(owner, graph, notes):
    (notes / "debts.txt").write_text(SECRET)
    bound = Bound(owner, folder={"path": "notes"})
    bound.sync()
    (notes / "debts.txt").write_text("Nothing is owed.")
    bound.sync()
    data(delete(owner, bound.saying("Quillfeather")["observation_id"]))
    (notes / "debts.txt").write_text("A little is owed.")
    assert bound.counts() == ("complete", {"changed": 1})
    require_gone(graph, owner.org_id)


def test_a_mail_known_only_by_its_digest_loses_that_and_the_purge_says_so(owner, graph, notes):
    box = mailbox.Maildir(notes / "mail")
    box.add(message(SECRET))
    bound = Bound(owner, mailbox={"path": "notes/mail"})
    bound.sync()
    said = bound.saying("Quillfeather")
    assert digest(said["content"]) in held(graph, owner.org_id)
    assert "read it in again" in data(delete(owner, said["observation_id"]))["notices"][0]
    assert digest(said["content"]) not in held(graph, owner.org_id)
    require_gone(graph, owner.org_id)


def test_a_branch_takes_only_its_own_messages_and_passes_its_title_on(owner, graph, space):
    def branch(parent, text):
        session = data(owner.post(f"/v1/sessions/{parent}/branch"))["id"]
        return session, data(owner.post(f"/v1/sessions/{session}/messages", role="user", text=text))["id"]

    trunk, _ = conversation(owner, space, "Good morning.")
    middle, said = branch(trunk, SECRET)
    twig, _ = branch(middle, "Go on.")
    assert ids(data(delete(owner, middle))["erased"]) == {middle, said}
    titles = [data(owner.get(f"/v1/sessions/{each}"))["title"] for each in (trunk, twig)]
    assert titles == ["Talk", "[redacted]"]
    require_gone(graph, owner.org_id)


def test_an_artifact_goes_with_its_bytes_and_checksum(owner, graph, space):
    made = artifact(owner, SECRET, space_id=space)
    data(delete(owner, made))
    assert b64encode(SECRET.encode()).decode() not in held(graph, owner.org_id)
    assert "erased" in refusal(owner.get(f"/v1/artifacts/{made}/content"), 409)
    require_gone(graph, owner.org_id)


def test_a_task_goes_with_its_runs_but_not_while_they_are_under_way(owner, graph):
    task = running.new_task(owner, title=SECRET)
    run = running.started(owner, task)
    assert task in refusal(delete(owner, task), 409)
    data(owner.post(f"/v1/tasks/{task}/cancel"))
    assert run in ids(data(delete(owner, task))["erased"])
    assert running.read(owner, "runs", run)["status"] == "cancelled"
    require_gone(graph, owner.org_id)


def test_a_retraction_loses_its_reason_everywhere_and_stays_in_force(owner, graph):
    claim = owner.claim(owner.observe())
    retraction = data(owner.post("/v1/retractions", source_ref="firing-log", reason=SECRET))["retraction_id"]
    data(delete(owner, retraction))
    assert owner.standing(claim)[0] == owner.standing(owner.claim(owner.observe()))[0] == "unsupported"
    require_gone(graph, owner.org_id)


def test_what_is_erased_can_still_be_read_back_and_moved(owner, stranger, graph, space, notes):
    entries = [{"role": "purpose", "text": SECRET}, {"role": "glossary", "text": SECRET}]
    pack = data(owner.post(f"/v1/spaces/{space}/context-pack", entries=entries))["id"]
    session, said = conversation(owner, space, SECRET)
    cited = data(owner.post(f"/v1/messages/{said}/cite"))["observation_id"]
    owner.claim(cited, subject_id=space, project_id=space, statement=SECRET)
    memory = remembered(owner, space, SECRET)["id"]
    (notes / "debts.md").write_text(SECRET)
    (note,) = index(owner, space)["added"]
    context = told(owner, space)

    for each in (pack, session, memory, note):
        data(delete(owner, each))

    assert context["hash"] not in held(graph, owner.org_id)
    assert "glossary: [redacted]" in owner.get(f"/v1/context/{context['context_id']}").text
    require_gone(graph, owner.org_id)
    exported = owner.get(f"/v1/spaces/{space}/export")
    data(stranger.post("/v1/spaces/import", document=data(exported), visibility="organization"))
    require_gone(graph, stranger.org_id)
