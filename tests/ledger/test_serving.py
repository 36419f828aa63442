"""The write path under a server: others may share its store, and slow work holds up nobody else."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from claimgraph.graph.access import keys, organizations
from claimgraph.graph.chores import Chore
from claimgraph.graph.serving import ServedGraph
from tests.client import data, observation, refusal
from tests.store.notes import Note, add_notes

GIVE_UP_SECONDS = 20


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

    async def after_some_ticks():
        ticks.clear()
        while len(ticks) < 20:
            await asyncio.sleep(0.001)
        return len(rounds)

    async def scenario(graph):
        operator = graph.graph.operator(create=True)
        chores = [Chore(rounds.append, 0.001, can_rest=True), Chore(ticks.append, 0.001)]
        doing = asyncio.create_task(graph.do_chores(chores))
        before = await after_some_ticks()
        await graph.write(operator, organizations.log_audit_view, "test")
        after = await after_some_ticks()
        doing.cancel()
        return before, after

    assert served(empty_store, scenario) == (1, 2)


def test_an_iterator_that_runs_out_in_a_thread_fails_its_request_and_does_not_hang_it(shared_store):
    async def scenario(graph):
        with pytest.raises(RuntimeError, match="ran out"):
            await asyncio.wait_for(graph.in_thread(next, iter(())), 30)

    served(shared_store, scenario)
