"""The write path under a server: others may share its store, and slow work holds up nobody else."""

import asyncio
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from claimgraph.graph.access import keys, organizations
from claimgraph.graph.chores import Chore
from claimgraph.graph.errors import NotFound
from claimgraph.graph.giving_way import Clocks
from claimgraph.graph.serving import ServedGraph
from claimgraph.graph.shared_reads import LARGEST_BATCH
from claimgraph.graph.store import patience
from tests.client import data, observation, refusal
from tests.store.notes import Note, add_notes
from tests.waiting import GIVE_UP_SECONDS


def served(settings, scenario):
    async def run():
        graph = ServedGraph(settings.open_graph())
        try:
            return await asyncio.wait_for(scenario(graph), GIVE_UP_SECONDS)
        finally:
            await graph.close()

    return asyncio.run(run())


def count_notes(reader, caller):
    return reader.count(Note)


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_revocation_made_elsewhere_is_seen_at_once(graph, operator, owner, method):
    owner.observe()
    graph.write(operator, keys.revoke, owner.key_id)
    refusal(owner.request(method, "/v1/observations", json=observation()), 401)


def test_a_held_lock_delays_writes_and_no_read(graph, owner):
    first = owner.observe()
    with ThreadPoolExecutor(1) as pool:
        with graph.store.write(owner.org_id):
            waiting = pool.submit(owner.observe)
            for _ in range(20):
                assert len(data(owner.get("/v1/observations"))["observations"]) == 1
            assert not waiting.done()
        assert waiting.result() != first


def test_a_long_write_holds_up_no_read_and_lands_once(shared_store, operator):
    under_way, was_read = threading.Event(), threading.Event()

    def long_write(tx, caller):
        for _ in range(3000):
            add_notes(tx, 1)
        tx.flush()
        under_way.set()
        assert was_read.wait(GIVE_UP_SECONDS)

    async def scenario(graph):
        writing = asyncio.create_task(graph.write(operator, long_write))
        await asyncio.to_thread(under_way.wait, GIVE_UP_SECONDS)
        during = await graph.read(operator, count_notes)
        was_read.set()
        await writing
        return during, await graph.read(operator, count_notes)

    assert served(shared_store, scenario) == (0, 3000)


def test_a_long_read_holds_up_no_write(shared_store, operator):
    under_way, was_written = threading.Event(), threading.Event()

    def long_read(reader, caller):
        for _ in range(2000):
            reader.get(Note, "note_none")
        under_way.set()
        return was_written.wait(GIVE_UP_SECONDS)

    async def scenario(graph):
        reading = asyncio.create_task(graph.read(operator, long_read))
        await asyncio.to_thread(under_way.wait, GIVE_UP_SECONDS)
        await graph.write(operator, lambda tx, _: add_notes(tx, 1))
        was_written.set()
        return await reading

    assert served(shared_store, scenario)


def test_writes_that_arrive_together_share_a_commit_though_one_caller_leaves(shared_store, operator):
    def write(tx, caller):
        add_notes(tx, 1)
        return tx

    async def scenario(graph):
        leaving, *staying = (asyncio.create_task(graph.write(operator, write)) for _ in range(5))
        await asyncio.sleep(0)
        leaving.cancel()
        return {outcome.result for outcome in await asyncio.gather(*staying)}

    assert len(served(shared_store, scenario)) == 1


@pytest.mark.sqlite_only
def test_reads_that_arrive_together_share_a_snapshot_though_one_caller_leaves(
    shared_store, operator, monkeypatch
):
    monkeypatch.setattr(patience, "BRIEF_SECONDS", GIVE_UP_SECONDS)

    async def scenario(graph):
        reads = (graph.read(operator, lambda reader, _: reader) for _ in range(LARGEST_BATCH + 5))
        leaving, *staying = map(asyncio.create_task, reads)
        await asyncio.sleep(0)
        leaving.cancel()
        return sorted(Counter(await asyncio.gather(*staying)).values())

    assert served(shared_store, scenario) == [5, LARGEST_BATCH - 1]


def test_each_of_the_reads_that_arrive_together_fails_alone(shared_store, operator):
    def refused(reader, caller):
        raise NotFound("no such note")

    def running_out(reader, caller):
        return next(iter(()))

    async def scenario(graph):
        await graph.write(operator, lambda tx, _: add_notes(tx, 2))
        questions = [count_notes, refused, count_notes, running_out, count_notes]
        return await asyncio.gather(*(graph.read(operator, q) for q in questions), return_exceptions=True)

    answers = served(shared_store, scenario)
    assert answers[::2] == [2, 2, 2]
    assert [type(each) for each in answers[1::2]] == [NotFound, RuntimeError]


def test_a_read_sees_its_callers_write_among_reads_that_never_let_up(shared_store, operator):
    async def reading(graph):
        while True:
            await graph.read(operator, count_notes)

    async def scenario(graph):
        others, seen = [asyncio.create_task(reading(graph)) for _ in range(3)], []
        for _ in range(10):
            await graph.write(operator, lambda tx, _: add_notes(tx, 1))
            seen.append(await graph.read(operator, count_notes))
        for each in others:
            each.cancel()
        return seen

    assert served(shared_store, scenario) == list(range(1, 11))


def test_a_chore_is_done_again_after_it_fails(empty_store, caplog):
    attempts = []

    def failing(errand):
        attempts.append(errand)
        raise RuntimeError("torn reply")

    async def scenario(graph):
        graph.graph.operator(create=True)
        sweeping = asyncio.create_task(graph.do_chores([Chore(failing, 0.001)]))
        while len(attempts) < 3 and not sweeping.done():
            await asyncio.sleep(0.001)
        return sweeping.cancel()

    assert served(empty_store, scenario)
    assert "torn reply" in caplog.text


def test_a_chore_with_nothing_to_wait_for_rests_until_the_ledger_grows(empty_store):
    rounds, ticks = [], []

    async def rounds_after_some_ticks(least):
        while len(rounds) < least:
            await asyncio.sleep(0.001)
        ticks.clear()
        while len(ticks) < 20:
            await asyncio.sleep(0.001)
        return len(rounds)

    async def scenario(graph):
        operator = graph.graph.operator(create=True)
        chores = [Chore(rounds.append, 0.001, can_rest=True), Chore(ticks.append, 0.001)]
        doing = asyncio.create_task(graph.do_chores(chores))
        before = await rounds_after_some_ticks(1)
        await graph.write(operator, organizations.log_audit_view, "test")
        after = await rounds_after_some_ticks(2)
        doing.cancel()
        return before, after

    assert served(empty_store, scenario) == (1, 2)


def test_a_stop_does_not_wait_for_a_chore_that_gives_way(empty_store, caplog):
    reads = []

    def endless(errand):
        while True:
            reads.append(errand.read(count_notes))

    async def scenario(graph):
        graph.graph.operator(create=True)
        doing = asyncio.create_task(graph.do_chores([Chore(endless, 600, gives_way=True)]))
        while len(reads) < 3:
            await asyncio.sleep(0.001)
        return doing.cancel()

    assert served(empty_store, scenario)
    assert "failed" not in caplog.text


@pytest.mark.parametrize(("others", "rest"), [(0, 0), (0.5, 0), (5, 38)])
def test_a_chore_that_gives_way_takes_a_twentieth_of_a_busy_process_and_all_of_an_idle_one(others, rest):
    after = Clocks(wall=110, thread=3, process=9 + others)
    assert after.rest_owed_since(Clocks(wall=100, thread=1, process=7)) == pytest.approx(rest)


def test_an_iterator_that_runs_out_in_a_thread_fails_its_request_and_does_not_hang_it(shared_store):
    async def scenario(graph):
        with pytest.raises(RuntimeError, match="ran out"):
            await graph.in_thread(next, iter(()))

    served(shared_store, scenario)
