"""Nothing expires while a living record shares it or needs it."""

import pytest

from claimgraph.graph.erasure import retention
from claimgraph.graph.erasure.retention import Sweep
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.service import Steps
from claimgraph.graph.spaces import sessions
from tests.client import data
from tests.clocks import ahead
from tests.erasure.acts import artifact, conversation, delete
from tests.erasure.traces import held, require_accounted_for
from tests.work import running

GONE = "[redacted]"


@pytest.fixture
def sweep(owner, graph, operator):
    def swept(name, days_later=10):
        """What expired, which a dry run must have foretold."""
        data(owner.patch("/v1/retention", days={name: 9}))
        later = ahead(graph, days=days_later)
        tried = later.perform(operator, retention.apply, Sweep(dry_run=True)).classes
        assert later.perform(operator, retention.apply, Sweep()).classes == tried
        require_accounted_for(graph, owner.org_id)
        return set(tried[name].ids)

    return swept


def say(owner, session, text):
    return data(owner.post(f"/v1/sessions/{session}/messages", role="user", text=text))["id"]


def branch(owner, session, **fields):
    return data(owner.post(f"/v1/sessions/{session}/branch", fields))["id"]


def close(owner, *session_ids):
    for each in session_ids:
        data(owner.post(f"/v1/sessions/{each}/close"))


def shown(owner, session):
    said = data(owner.get(f"/v1/sessions/{session}/messages"))["items"]
    return [data(owner.get(f"/v1/sessions/{session}"))["title"], *(each["text"] for each in said)]


def test_a_parent_loses_only_what_its_branch_does_not_share_until_that_expires(owner, graph, sweep):
    parent, _ = conversation(owner, owner.space(), "word-shared")
    child, after = branch(owner, parent), say(owner, parent, "word-after")
    summary = data(owner.post(f"/v1/sessions/{parent}/summaries", text="word-summary"))["id"]
    close(owner, parent)
    assert sweep("sessions") == {after, summary}
    assert shown(owner, child) == ["Talk", "word-shared"]
    assert shown(owner, parent) == ["Talk", "word-shared", GONE]
    assert sweep("sessions") == set()
    close(owner, child)
    assert sweep("sessions") == set()
    assert sweep("sessions", 20) == {parent, child}
    assert shown(owner, child) == [GONE, GONE]
    assert "word-" not in held(graph, owner.org_id)


def test_a_closed_branch_keeps_what_it_shares_for_its_own_period(owner, graph, operator, sweep):
    parent, _ = conversation(owner, owner.space(), "Shared.")
    child = branch(owner, parent)
    close(owner, parent, child)
    ahead(graph, days=5).write(operator, sessions.resume, child, Act())
    close(owner, child)
    assert sweep("sessions") == set()
    assert shown(owner, child) == ["Talk", "Shared."]
    assert sweep("sessions", 15) == {parent, child}


def test_a_branch_keeps_what_it_shares_through_expired_ones(owner, sweep, monkeypatch):
    monkeypatch.setattr(retention, "RECORDS_PER_WRITE", 1)
    root, _ = conversation(owner, owner.space(), "First.")
    second = say(owner, root, "Second.")
    middle, aside = branch(owner, root), branch(owner, root)
    third, fourth = say(owner, middle, "Third."), say(owner, middle, "Fourth.")
    leaf = branch(owner, middle, message_id=third, title="Leaf")
    early = branch(owner, root, message_id=second, title="Early")
    close(owner, root, middle, aside)
    assert sweep("sessions") == {aside, fourth}
    assert shown(owner, leaf) == ["Leaf", "First.", "Second.", "Third."]
    data(delete(owner, leaf))
    assert sweep("sessions") == {middle}
    assert shown(owner, early) == ["Early", "First.", "Second."]


def test_a_title_alone_is_shared_and_one_of_its_own_is_not(owner, sweep):
    space = owner.space()
    lender, other = (
        data(owner.post("/v1/sessions", space_id=space, title=t))["id"] for t in ("Kiln", "Clay")
    )
    middle = branch(owner, lender)
    leaf, _ = branch(owner, middle), branch(owner, other, title="Glaze")
    data(owner.patch(f"/v1/sessions/{middle}", title="Renamed", expected_version=1))
    said = say(owner, lender, "Afterwards.")
    close(owner, lender, middle, other)
    assert sweep("sessions") == {said, other}
    assert shown(owner, leaf) == ["Kiln"]


def test_a_secure_deletion_still_takes_what_retention_spared(owner, graph, sweep):
    item = data(owner.post("/v1/inbox", text="word-inbox"))["id"]
    parent = data(owner.post(f"/v1/inbox/{item}/dispatch", space_id=owner.space()))["session_id"]
    child = branch(owner, parent)
    close(owner, parent)
    assert sweep("sessions") == set()
    assert shown(owner, child) == ["word-inbox", "word-inbox"]
    data(delete(owner, parent))
    assert "word-" not in held(graph, owner.org_id)


def test_a_branch_that_is_made_during_a_sweep_is_seen(owner, graph, operator):
    parent, _ = conversation(owner, owner.space(), "Shared.")
    close(owner, parent)
    data(owner.patch("/v1/retention", days={"sessions": 1}))
    made = []

    class Overtaken(Steps):
        def write(self, *args, **options):
            made.append(branch(owner, parent))
            return super().write(*args, **options)

    assert retention.apply(Overtaken(ahead(graph, days=10), operator), Sweep()).classes["sessions"].ids == []
    assert shown(owner, made[0]) == ["Talk", "Shared."]


def pack(owner, space, run):
    return data(owner.get(f"/v1/runs/{run}/inputs"))["context_pack"]["id"]


def manifest(owner, space, run):
    asked = {"space_id": space, "task": "Fire", "max_tokens": 2000, "run_id": run}
    return data(owner.post("/v1/context/compile", asked))["context_id"]


def resolution(owner, space, run):
    return data(owner.post("/v1/routing/resolve", run_id=run))["id"]


def output(owner, space, run):
    return owner.observe(run_id=run)


def product(owner, space, run):
    return artifact(owner, "1", run_id=run)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("context", pack),
        ("audit", manifest),
        ("audit", resolution),
        ("tool_output", output),
        ("artifacts", product),
    ],
)
def test_what_a_run_was_given_or_made_expires_only_once_it_has_finished(owner, sweep, name, make):
    space = owner.space()
    data(owner.post(f"/v1/spaces/{space}/context-pack", entries=[{"role": "purpose", "text": "Old."}]))
    run = running.started(owner, running.new_task(owner, space_id=space))
    data(owner.post(f"/v1/spaces/{space}/context-pack", entries=[{"role": "purpose", "text": "New."}]))
    needed = make(owner, space, run)
    assert sweep(name) == set()
    data(running.move(owner, run, "failed", outcome="error", reason="It broke."))
    assert sweep(name, 20) == {needed}
