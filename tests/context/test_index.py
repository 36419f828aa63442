"""An index that has followed the ledger answers as one that was just built."""

import gc
from contextlib import suppress

import pytest

from claimgraph.graph.context import matching, text_index
from claimgraph.graph.context.finding import ClaimSearch, ObservationSearch, find_claims, find_observations
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.context.nodes import Node
from claimgraph.graph.context.shard import Scope
from claimgraph.graph.evidence.records import Claim, Observation
from claimgraph.graph.store.patience import Impatient
from claimgraph.graph.store.reader import Outrun, Reader
from tests.client import data
from tests.context.packs import context
from tests.context.stocking import Potters, erase, flood, said


class Flighty(Reader):
    """Runs out of patience at a chosen read."""

    reads_left = 0

    def _current(self, ids=None, search=None):
        self.reads_left -= 1
        if self.reads_left < 0:
            raise Impatient
        return super()._current(ids, search)


def interrupt(graph, caller, index, scope, reads):
    with graph.store.read(caller.org_id) as session, suppress(Impatient):
        reader = Flighty(caller.org_id, session)
        reader.reads_left = reads
        with index.open(reader, caller, scope):
            pass


@pytest.mark.parametrize("seed", range(4))
def test_an_index_that_followed_random_acts_answers_as_a_new_one(graph, owner, monkeypatch, seed):
    if seed % 2:  # So that a few records take the paths of many.
        monkeypatch.setattr(text_index, "MOST_LOOSE", 3)
        for name, few in {"FEW_MATCHES": 8, "FEWEST_TEXTS": 4, "TEXTS_SCORED": 10}.items():
            monkeypatch.setattr(matching, name, few)
    potters = Potters(owner, seed)
    callers = [graph.keyring.look_up(client.secret) for client in potters.clients]
    steady, interrupted, evicted = SearchIndex(), SearchIndex(), SearchIndex(most_records=150)
    items = 0

    def answers(caller, index, task):
        return (
            context(graph, caller, index, task, max_candidates=4 if seed == 3 else 200),
            graph.read(caller, find_claims, index, ClaimSearch(q=task)),
            graph.read(caller, find_observations, index, ObservationSearch(q=task)),
        )

    for _ in range(20):
        caller, task = potters.random.choice(callers), potters.text()
        for _ in range(5):
            potters.act()
            for scope in Scope("kiln", (None,)), Scope(None, None, everything=True):
                interrupt(graph, caller, interrupted, scope, reads=potters.random.randint(1, 3))
        expected = answers(caller, SearchIndex(), task)
        for index in steady, interrupted, evicted:
            assert answers(caller, index, task) == expected
        items += len(expected[0].pack.items)
    assert items > 20


@pytest.mark.parametrize("seed", range(2))
def test_a_search_without_an_index_lists_what_an_index_does(graph, owner, operator, monkeypatch, seed):
    if seed:
        monkeypatch.setattr(text_index, "MOST_LOOSE", 3)
        monkeypatch.setattr(matching, "FEWEST_TEXTS", 4)
    potters, index, listed = Potters(owner, seed), SearchIndex(), 0
    for _ in range(70):
        potters.act()
    elsewhere = owner.observe("Ash went on the CONES.", subject_id="shed")
    owner.claim(owner.claim(elsewhere, statement="Crème brûlée, 窯の温度", subject_id="shed"))
    graph.write(operator, erase, Observation, potters.observations[0], purged=True, content="ash")
    for q in [*(potters.text() for _ in range(8)), "go cone", "creme", "温度", "tenmoku"]:
        for find, search in (find_claims, ClaimSearch), (find_observations, ObservationSearch):
            query = search(q=q, subject_id=potters.random.choice([None, "kiln"]))
            expected = graph.read(operator, find, index, query)
            assert graph.read(operator, find, None, query) == expected
            listed += len(getattr(expected, "claims", None) or getattr(expected, "observations", ()))
    assert listed > 100


def test_the_same_few_of_many_equal_matches_are_chosen_after_a_restart(graph, owner, operator):
    followed = SearchIndex()
    for batch in range(11):
        flood(owner, [f"Celadon pot {batch}x{n}" for n in range(300)])
        answer = context(graph, operator, followed, "celadon", max_candidates=10)
    assert len(answer.pack.items) == 10
    assert answer == context(graph, operator, SearchIndex(), "celadon", max_candidates=10)


@pytest.mark.sqlite_only  # Only here does a reader keep its snapshot while a later write commits.
def test_a_reader_from_before_an_interrupted_catch_up_starts_again(graph, owner, operator):
    index, scope = SearchIndex(), Scope("kiln", (None,))
    said(owner, "The celadon ran")
    context(graph, operator, index, "celadon")
    with graph.store.read(owner.org_id) as earlier:
        said(owner, "The celadon crazed")
        interrupt(graph, operator, index, scope, reads=1)
        with pytest.raises(Outrun), index.open(Reader(owner.org_id, earlier), operator, scope):
            pass


def test_the_coldest_subject_is_evicted_first(graph, owner, operator):
    index = SearchIndex(most_records=200)

    def shard(subject):
        def opened(reader, caller):
            with index.open(reader, caller, Scope(subject, (None,))) as shards:
                return shards[0]

        return graph.read(operator, opened)

    hot, cold = shard("hot"), shard("cold")
    for n in range(20):
        shard(f"subject-{n}")
        assert shard("hot") is hot
    assert shard("cold") is not cold


def test_an_evicted_subject_is_freed_without_the_collector(graph, owner, operator):
    records = {owner.claim(owner.observe("Lit."), owner.observe("Hot."))}
    index = SearchIndex(most_records=1)

    def held_after_opening(subject):
        def opened(reader, caller):
            with index.open(reader, caller, Scope(subject, (None,))) as shards:
                records.update(each for shard in shards for each in shard.nodes)

        graph.read(operator, opened)
        return sum(type(each) is Node and each.id in records for each in gc.get_objects())

    gc.disable()
    try:
        assert [held_after_opening("kiln"), held_after_opening("glaze")] == [3, 0]
    finally:
        gc.enable()


def test_erased_text_finds_nothing(graph, owner, operator):
    source = owner.observe("Tenmoku.")
    claim = owner.claim(source, statement="The celadon ran")

    def matches(kind, q):
        return len(data(owner.get(f"/v1/{kind}", q=q))[kind])

    assert matches("claims", "celadon") == matches("observations", "tenmoku") == 1
    graph.write(operator, erase, Observation, source, purged=True, content="")
    graph.write(operator, erase, Claim, claim, status="revoked", statement="[redacted]")
    assert matches("claims", "celadon tenmoku") == matches("observations", "tenmoku") == 0
