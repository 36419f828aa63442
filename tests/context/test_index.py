"""An index that has followed the ledger answers as one that was just built."""

import random
from contextlib import suppress

import pytest

from claimgraph.graph.context import matching, text_index
from claimgraph.graph.context.compiler import ContextRequest
from claimgraph.graph.context.finding import ClaimSearch, ObservationSearch, find_claims, find_observations
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.context.shard import Scope
from claimgraph.graph.evidence.records import Claim, Observation
from claimgraph.graph.spaces.context import preview
from claimgraph.graph.store.patience import Impatient
from claimgraph.graph.store.reader import Outrun, Reader
from tests.client import data
from tests.context.test_search import flood, said
from tests.evidence.acts import cite, end, retract, undo, withdraw

WORDS = ["ash", "bisque", "cone", "dunt", "engobe", "flux", "grog", "heat", "iron", "jar", "kaolin", "lid"]


def context(graph, caller, index, task, subject_id="kiln", **fields):
    asked = {"max_tokens": 32_000, "max_per_kind": 1000, "at": "2100-01-01"} | fields
    return graph.read(caller, preview, index, ContextRequest(subject_id=subject_id, task=task, **asked))


def erase(tx, caller, model, record_id, **fields):
    tx.change(f"{model.noun}.purged", tx.get(model, record_id).but(**fields))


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


class Potters:
    """Two principals who act at random. Some acts are refused, which is as good."""

    def __init__(self, owner, seed):
        self.random, self.clients = random.Random(seed), [owner, owner.colleague()]
        self.team = owner.workspace("Glazes", *self.clients)
        self.observations, self.claims, self.retractions, self.sources = [], [], [], {}

    def text(self):
        return " ".join(self.random.choices(WORDS, k=self.random.randint(1, 5)))

    def act(self):
        pick = self.random.choice
        client = pick(self.clients[:1] * 3 + self.clients[1:])
        act = pick(["observe", "claim"] * 4 + ["cite", "withdraw"] * 2 + ["retract", "undo", "revoke"])
        if act == "observe" or not self.observations:
            place = pick(
                [{}] * 4 + [{"visibility": "private"}, {"visibility": "team", "workspace_id": self.team}]
            )
            self.observations.append(client.observe(self.text(), ref=pick("ab"), **place))
        elif act == "claim" or not self.claims:
            source = pick(self.observations + self.claims[:3])
            place = pick([{}, {}, {"visibility": "private"}, {"workspace_id": self.team}])
            if (made := client.consolidate(source, statement=self.text(), **place)).is_success:
                self.claims.append(data(made)["claims"][0]["claim_id"])
        elif act == "cite":
            claim, relation = pick(self.claims), pick(["supports", "supports", "contradicts"])
            link = {relation: [pick(self.observations + self.claims[:3])]}
            if cite(client, claim, **link).is_success:
                self.sources[claim] = link
        elif act == "withdraw" and self.sources:
            claim = pick(list(self.sources))
            withdraw(client, claim, **self.sources.pop(claim))
        elif act == "retract" and (made := retract(client, pick(self.observations))).is_success:
            self.retractions.append(data(made))
        elif act == "undo" and self.retractions:
            undo(client, self.retractions.pop())
        elif act == "revoke":
            end(client, pick(self.claims), "revoke")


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


def test_erased_text_finds_nothing(graph, owner, operator):
    source = owner.observe("Tenmoku.")
    claim = owner.claim(source, statement="The celadon ran")

    def matches(kind, q):
        return len(data(owner.get(f"/v1/{kind}", q=q))[kind])

    assert matches("claims", "celadon") == matches("observations", "tenmoku") == 1
    graph.write(operator, erase, Observation, source, purged=True, content="")
    graph.write(operator, erase, Claim, claim, status="revoked", statement="[redacted]")
    assert matches("claims", "celadon tenmoku") == matches("observations", "tenmoku") == 0
