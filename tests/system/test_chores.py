import asyncio

import pytest

from claimgraph.graph.access.organizations import system
from claimgraph.graph.chores import CHORES, Chore
from claimgraph.graph.notifications import projection
from claimgraph.graph.serving import ServedGraph
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.approvals.grants import expire_lapsed
from claimgraph.graph.work.recovery import notice_lapses
from tests.client import data
from tests.evidence.acts import retract
from tests.heads import head_of
from tests.notifications.attending import notifications, shake
from tests.work.running import started


@pytest.fixture
def event_searches(owner, monkeypatch):
    """Of the owner's organization, whose ledger counts as a long one."""
    searches, events = [], Reader.events

    def noted(reader, search):
        if reader.org_id == owner.org_id:
            searches.append(search)
        return events(reader, search)

    monkeypatch.setattr(projection, "MOST_REREAD", 0)
    monkeypatch.setattr(Reader, "events", noted)
    return searches


def test_no_chore_reads_the_ledger_of_an_organization_that_only_keeps_claims(owner, graph, event_searches):
    owner.claim(source := owner.observe())
    data(retract(owner, source))
    event_searches.clear()
    assert [graph.perform(system(owner.org_id), chore.work) for chore in CHORES] == [None] * len(CHORES)
    assert event_searches == []


def test_notifications_are_looked_for_from_the_first_run_on(owner, graph, event_searches):
    owner.observe()
    before_any_run = head_of(graph, owner.org_id).sequence
    event_searches.clear()
    shake(owner)
    assert [each["template"] for each in notifications(owner)] == ["run.context_shaken"]
    assert min(s.after for s in event_searches if "run.failed" in (s.kinds or ())) >= before_any_run


def test_a_chore_names_the_next_deadline(owner, graph):
    agent = owner.colleague()
    run = started(agent)
    beat = data(agent.post(f"/v1/runs/{run}/heartbeat"))
    asked = {"run_id": run, "capability": "fire", "target": "kiln", "risk": "R3", "consequence": "Heat."}
    approval = data(agent.post("/v1/approvals", asked))
    assert graph.perform(system(owner.org_id), notice_lapses) == beat["lapses_at"]
    assert graph.perform(system(owner.org_id), expire_lapsed) == approval["expires_at"]


@pytest.mark.sqlite_only
def test_a_chore_rests_until_the_deadline_that_it_named(empty_store):
    graph, rounds, ticks = empty_store.open_graph(), [], []
    graph.operator(create=True)

    def work(errand):
        rounds.append(errand.now())
        return "2040" if len(rounds) == 1 else None

    async def scenario():
        served = ServedGraph(graph)
        doing = asyncio.create_task(served.do_chores([Chore(work, 0.001, True), Chore(ticks.append, 0.001)]))
        for count, year in enumerate(("2039", "2040"), 1):
            graph.now = lambda year=year: year
            ticks.clear()
            while len(rounds) < count or len(ticks) < 20:
                await asyncio.sleep(0.001)
        doing.cancel()
        await served.close()

    asyncio.run(asyncio.wait_for(scenario(), 60))
    assert rounds == ["2039", "2040"]
