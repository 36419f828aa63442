from pathlib import Path

import pytest

from claimgraph.graph import clock
from claimgraph.graph.access.organizations import NewOrganization, system
from claimgraph.graph.erasure import backups, retention
from claimgraph.graph.erasure.preview import backups_holding
from claimgraph.graph.erasure.retention import CLASSES, PolicyChange, Sweep
from claimgraph.graph.spaces import inbox
from claimgraph.graph.spaces.records import Capture
from claimgraph.graph.system import backups as saving
from tests.client import data, refusal
from tests.clocks import ahead
from tests.erasure.acts import artifact, conversation, delete, remembered, told
from tests.erasure.traces import SECRET, held, require_accounted_for
from tests.heads import head_of
from tests.servers import run_command
from tests.spaces.bound import Bound
from tests.spaces.knowledge import index, read
from tests.work import running


@pytest.fixture
def later(graph):
    return ahead(graph, days=10)


@pytest.fixture
def stocked(owner, notes):
    """One old record of each class, with a word that only it holds."""
    space = owner.space()
    session, _ = conversation(owner, space, "word-sessions")
    data(owner.post(f"/v1/sessions/{session}/close"))
    for text in ("word-context", "The pack in use."):
        data(owner.post(f"/v1/spaces/{space}/context-pack", entries=[{"role": "purpose", "text": text}]))
    bound = Bound(owner, space, folder={"path": "notes"})
    for text in ("word-source_projections", "What it says now."):
        (notes / "file.txt").write_text(text)
        bound.sync()
    owner.observe("word-tool_output")
    artifact(owner, "1", space_id=space, description="word-artifacts")
    artifact(owner, "2", space_id=space, description="word-recordings", kind="recording")
    remembered(owner, space, "word-memories")
    told(owner, space, "word-audit")


WORDED = [name for name in CLASSES if name not in ("notifications", "backups")]


def words_left(graph, owner):
    stored = held(graph, owner.org_id)
    return [name for name in WORDED if f"word-{name}" in stored]


def test_each_class_expires_alone(owner, graph, later, stocked):
    for done, name in enumerate(WORDED, 1):
        data(owner.patch("/v1/retention", days={name: 9}))
        later.perform(system(owner.org_id), retention.chore)
        assert words_left(graph, owner) == WORDED[done:]
    assert "The pack in use." in held(graph, owner.org_id)
    assert "What it says now." in held(graph, owner.org_id)
    require_accounted_for(graph, owner.org_id)
    before = head_of(graph, owner.org_id)
    later.perform(system(owner.org_id), retention.chore)
    assert head_of(graph, owner.org_id) == before


def test_nothing_expires_by_default_in_a_dry_run_or_before_its_time(owner, graph, later, operator, stocked):
    later.perform(system(owner.org_id), retention.chore)
    tried = later.perform(operator, retention.apply, Sweep(days=dict.fromkeys(WORDED, 9), dry_run=True))
    assert [tried.classes[name].count for name in WORDED] == [1] * len(WORDED)
    assert set(data(owner.get("/v1/retention"))["days"].values()) == {None}
    data(owner.patch("/v1/retention", days=dict.fromkeys(WORDED, 11)))
    later.perform(system(owner.org_id), retention.chore)
    assert words_left(graph, owner) == WORDED


def test_retention_takes_no_evidence_from_a_belief(owner, graph, later):
    space = owner.space()
    session, said = conversation(owner, space, SECRET)
    cited = data(owner.post(f"/v1/messages/{said}/cite"))["observation_id"]
    stated = remembered(owner, space, "I prefer porcelain.")["stated_in"]
    place = {"subject_id": space, "project_id": space}
    claims = [owner.claim(cited, **place), owner.claim(stated, **place), owner.claim(owner.observe())]
    data(owner.post(f"/v1/sessions/{session}/close"))
    data(owner.patch("/v1/retention", days=dict.fromkeys(WORDED, 1)))
    later.perform(system(owner.org_id), retention.chore)
    assert data(owner.get(f"/v1/sessions/{session}/messages"))["items"][0]["text"] == "[redacted]"
    assert [owner.standing(each)[0] for each in claims] == ["active"] * 3


@pytest.mark.parametrize("between", [[], ["Cool it quickly."]], ids=["retagged", "edited back"])
def test_a_note_outlives_an_old_text_that_has_its_statement(owner, graph, later, notes, between):
    space = owner.space()
    tagged = "---\ntags: [{}]\n---\nCool it slowly."
    for text in (tagged.format("quillfeather"), *between, tagged.format("glaze")):
        (notes / "cooling.md").write_text(text)
        index(owner, space)
    (before,) = data(owner.get("/v1/knowledge"))["items"]
    data(owner.patch("/v1/retention", days={"source_projections": 1}))
    later.perform(system(owner.org_id), retention.chore)
    assert read(owner, before["id"]) == before
    assert "quillfeather" not in held(graph, owner.org_id)
    require_accounted_for(graph, owner.org_id)


def test_a_note_outlives_its_own_text_once_that_is_withdrawn_and_stale(owner, later, notes):
    space, file = owner.space(), notes / "cooling.md"
    file.write_text("Cool it slowly.")
    index(owner, space)
    (note,) = data(owner.get("/v1/knowledge"))["items"]
    data(delete(owner, note["observation_id"], "unlink"))
    file.unlink()
    index(owner, space)
    before = read(owner, note["id"])
    data(owner.patch("/v1/retention", days={"source_projections": 1}))
    later.perform(system(owner.org_id), retention.chore)
    assert data(owner.get(f"/v1/observations/{note['observation_id']}"))["purged"]
    assert read(owner, note["id"]) == before


def test_an_expired_notification_is_archived_and_still_listed(owner, graph, later, operator):
    data(running.move(owner, running.started(owner), "failed", outcome="error", reason="It broke."))
    (notification,) = data(owner.get("/v1/notifications"))["items"]
    data(owner.patch("/v1/retention", days={"notifications": 1}))
    assert later.perform(operator, retention.apply, Sweep()).classes["notifications"].ids == [
        notification["id"]
    ]
    left = data(owner.get(f"/v1/notifications/{notification['id']}"))
    assert (left["status"], left["title"]) == ("archived", "[redacted]")


def test_an_old_backup_is_removed_unless_its_file_has_changed(graph, later, operator, tmp_path):
    files = old, replaced = tmp_path / "old.gz", tmp_path / "replaced.gz"
    for file in files:
        file.write_text("A backup.")
        graph.perform(operator, backups.note, file, clock.now(), 1)
    replaced.write_text("Something else entirely.")
    graph.write(operator, retention.set_policy, PolicyChange(days={"backups": 9}))
    graph.perform(operator, retention.apply, Sweep())
    assert later.perform(operator, retention.apply, Sweep(dry_run=True)).classes["backups"].ids == [str(old)]
    assert old.exists()
    later.perform(operator, retention.apply, Sweep())
    assert [file.exists() for file in files] == [False, True]


def test_no_organization_names_a_backup_that_anothers_retention_removed(empty_store, tmp_path):
    with empty_store.open_graph() as graph:
        for name in ("One", "Other"):
            graph.create_organization(NewOrganization(name=name))
        one, other = map(graph.operator, graph.store.organizations())
        seen = graph.write(other, inbox.capture, Capture(text="A thought."))
        for name in ("first.gz", "moved.gz"):
            saving.save(graph, tmp_path, saving.BackupRequest(name=name))
        (tmp_path / "moved.gz").rename(tmp_path / "elsewhere.gz")

        def named():
            return [Path(each.path).name for each in graph.read(other, backups_holding, seen, [])]

        graph.write(one, retention.set_policy, PolicyChange(days={"backups": 9}))
        ahead(graph, days=10).perform(one, retention.apply, Sweep(dry_run=True))
        assert named() == ["first.gz", "moved.gz"]
        ahead(graph, days=10).perform(one, retention.apply, Sweep())
        assert named() == ["moved.gz"]


def test_only_a_trusted_admin_sets_it_and_only_the_operator_that_of_backups(owner):
    refusal(owner.colleague(["retention:write"]).patch("/v1/retention", days={"sessions": 1}), 403)
    refusal(owner.colleague(max_trust="asserted").post("/v1/retention/apply"), 403)
    assert "operator" in refusal(owner.patch("/v1/retention", days={"backups": 1}), 403)
    assert "days.sessions" in refusal(owner.patch("/v1/retention", days={"sessions": 0}), 400)
    assert "sessions" in refusal(owner.patch("/v1/retention", days={"sesions": 1}), 400)
    refusal(owner.post("/v1/retention/apply", days={"sessions": 1}), 400)


def test_the_command_sets_a_period_unless_it_is_a_dry_run(owner, shared_store):
    def sessions_after(*arguments):
        done = run_command(shared_store, "retention", "--org", owner.org_id, *arguments)
        return done.returncode, data(owner.get("/v1/retention"))["days"]["sessions"]

    assert sessions_after("--set", "sessions=90", "--dry-run") == (0, None)
    assert sessions_after("--set", "sessions=90") == (0, 90)
    assert sessions_after("--set", "sessions=soon") == (1, 90)
    assert sessions_after("--set", "sessions=forever") == (0, None)
