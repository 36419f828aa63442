"""After any acts by anyone, the graph says what a plain recomputation says."""

from collections import Counter
from dataclasses import astuple
from random import Random

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from claimgraph.graph.evidence import briefing, claims, differences, disputes, explanation, lineage
from tests.evidence.random_acts import REFS, VISIBILITIES, Organization
from tests.evidence.reference import Claim, rank

ACTS = ["observe", "claim", "cite", "retract", "end"] * 2 + [
    "observe",
    "claim",
    "withdraw",
    "undo",
    "undo",
    "uphold",
]
SITUATIONS = {
    *("observe", "consolidate", "cite", "withdraw", "retract", "undo", "resolve"),
    *("supersede", "revoke", "expire", "reject", "late arrival", "unseen change"),
    *("Forbidden", "Invalid", "OutOfReach", "contradicting_evidence", "disputed_support", "rival_claim"),
    *("falls", "weakens", "no_longer_disputed", "stands", "already_fallen", "an indispensable claim"),
}
# Whole seeds, since Hypothesis favours small choices, and those would make every graph alike.
seeds = st.integers(0, 2**32)


class RandomActs(RuleBasedStateMachine):
    def __init__(self, store, seen):
        super().__init__()
        self.org, self.seen, self.past = Organization(store, seen), seen, {}

    @initialize(seed=seeds)
    def a_graph_grows(self, seed):
        self.rng = Random(seed)
        while len(self.org.observations) < 6:
            self.org.observe(self.rng)
        while len(self.org.claims) < 8:
            self.org.claim(self.rng)
        self._remember()

    @rule(seed=seeds)
    def someone_acts(self, seed):
        self.rng = Random(f"{seed} {len(self.past)}")
        self.org.tick()
        getattr(self.org, self.rng.choice(ACTS))(self.rng)
        self._remember()

    @invariant()
    def stored_standings_are_the_recomputed_ones(self):
        who, expected = self._anyone(), self.org.expected
        for reader in (None, who):
            stored = self.org.read(reader, claims.list_claims, claims.ClaimQuery(limit=1000)).claims
            assert {c.claim_id: (c.status, c.trust, c.dispute_reasons, c.version) for c in stored} == {
                c.id: (expected.status(c), expected.trust(c), list(expected.grounds(c)), c.version)
                for c in self.org.claims
                if reader is None or reader.sees(c)
            }

    @invariant()
    def no_claim_is_more_trusted_or_more_visible_than_its_evidence(self):
        claim = self.rng.choice(self.org.claims)
        found = self.org.read(None, lineage.lineage, claim.id, lineage.WalkQuery())
        nodes = {node.id: node for node in found.nodes}
        for node in (node for node in found.nodes if node.type == "claim"):
            sources = [(nodes[edge.source], edge.type) for edge in found.edges if edge.target == node.id]
            live = [
                s for s, how in sources if how == "supports" and s.status in ("live", "active", "disputed")
            ]
            assert rank(node.trust) <= max((rank(support.trust) for support in live), default=0)
            assert all(
                VISIBILITIES.index(node.visibility) <= VISIBILITIES.index(s.visibility) for s, _ in sources
            )

    @invariant()
    def walks_give_what_can_be_reached_in_sight(self):
        who, start = self._anyone(), self.rng.choice(self.org.observations + self.org.claims)
        if not who.sees(start):
            return
        links = [(s, how, c) for c in self.org.claims for s, how in c.links if who.sees(s) and who.sees(c)]
        for walk, hops in (
            (lineage.impact, [(source, claim) for source, _, claim in links]),
            (lineage.lineage, [(claim, source) for source, _, claim in links]),
        ):
            reached = _reachable(start, hops)
            nodes, edges, query = [], [], lineage.WalkQuery(limit=self.rng.choice([2, 5, 1000]))
            while True:
                page = self.org.read(who, walk, start.id, query)
                nodes, edges = nodes + page.nodes, edges + page.edges
                if not (query := query.model_copy(update={"cursor": page.cursor})).cursor:
                    break
            assert sorted(node.id for node in nodes) == sorted(record.id for record in reached)
            assert sorted(map(astuple, edges)) == sorted(
                (s.id, how, c.id, how == "contradicts" and s in c.dismissed)
                for s, how, c in links
                if {s, c} <= reached
            )

    @invariant()
    def the_queue_holds_each_dispute_with_its_grounds_and_weight(self):
        who, expected = self._anyone(), self.org.expected
        standing = [claim for claim in self.org.claims if who.sees(claim) and expected.live(claim)]
        hops = [(support, claim) for claim in standing for support in claim.sources("supports")]
        queue = self.org.read(who, disputes.list_disputes, disputes.DisputeQuery()).disputes
        assert {
            each.claim_id: (each.dependants, {g.reason: {r.id for r in g.records} for g in each.grounds})
            for each in queue
        } == {
            claim.id: (
                len(_reachable(claim, hops)) - 1,
                {reason: {r.id for r in behind if who.sees(r)} for reason, behind in grounds.items()},
            )
            for claim in standing
            if (grounds := expected.grounds(claim))
        }
        assert [each.dependants for each in queue] == sorted(
            (each.dependants for each in queue), reverse=True
        )
        self.seen.update(ground.reason for each in queue for ground in each.grounds)

    @invariant()
    def origins_and_what_is_indispensable_agree_with_trying_each_loss(self):
        claim, expected = self.rng.choice(self.org.claims), self.org.expected
        found = self.org.read(None, explanation.explain, claim.id, explanation.ExplainQuery())
        origins = expected.origins(claim)
        assert {(origin.type, origin.ref) for origin in found.origins} == origins
        assert found.independent_origins == len(origins)

        def falls_without(records):
            return expected.live_supports(claim) and not expected.without(records).live_supports(claim)

        records = [r for r in self.org.observations + self.org.claims if falls_without([r])]
        assert {record.id for record in found.cannot_stand_without.records} == {r.id for r in records}
        assert set(map(astuple, found.cannot_stand_without.sources)) == {
            origin
            for origin in origins
            if falls_without(each for each in self.org.observations if expected.origins(each) == {origin})
        }
        self.seen["an indispensable claim"] += any(isinstance(record, Claim) for record in records)

    @invariant()
    def a_briefing_says_what_a_retraction_would_do(self):
        who, ref, now = self._anyone(), self.rng.choice(REFS), self.org.expected
        lost = {each for each in self.org.observations if each.source_ref == ref and who.sees(each)}
        then = now.without(lost)
        before, after = now.of_all(), then.of_all()
        found = self.org.read(who, briefing.brief, briefing.BriefingQuery(source_ref=ref))
        listed = {each.id: each for each in found.claims}
        for claim in self.org.claims:
            cites = {how for source, how in claim.links if source in lost}
            due = who.sees(claim) and (cites or before[claim.id] != after[claim.id])
            assert (claim.id in listed) == bool(due)
            if entry := listed.get(claim.id):
                assert (astuple(entry.before), astuple(entry.after)) == (before[claim.id], after[claim.id])
                assert set(entry.relations) == cites
                assert (entry.fate == "falls") == (now.live(claim) and not then.live(claim))
                if not who.only_subject:
                    assert set(map(astuple, entry.remaining_origins)) == then.origins(claim)
                self.seen[entry.fate] += 1

    @invariant()
    def the_past_comes_back(self):
        moment = self.rng.choice(list(self.past))
        then, claim_id, explained = self.past[moment]
        assert self._standings(known_at=moment) == then
        query = explanation.ExplainQuery(known_at=moment)
        assert self.org.read(None, explanation.explain, claim_id, query) == explained

        now = self.org.expected.of_all()
        query = differences.DifferenceQuery(since=moment, limit=1000)
        listed = self.org.read(None, differences.differences, query).changes
        assert sorted(
            (each.id, each.before and astuple(each.before), astuple(each.after))
            for each in listed
            if each.type == "claim" and each.before != each.after
        ) == sorted((each, then.get(each), now[each]) for each in now if then.get(each) != now[each])

    def teardown(self):
        for moment, (standings, _, _) in self.past.items():
            assert self._standings(known_at=moment) == standings

    def _remember(self):
        claim_id = self.rng.choice(self.org.claims).id
        explained = self.org.read(None, explanation.explain, claim_id, explanation.ExplainQuery())
        self.past[self.org.now] = self.org.expected.of_all(), claim_id, explained

    def _standings(self, **when):
        listed = self.org.read(None, claims.list_claims, claims.ClaimQuery(limit=1000, **when))
        return {claim.claim_id: (claim.status, claim.trust) for claim in listed.claims}

    def _anyone(self):
        return self.rng.choice(list(self.org.callers))


def _reachable(start, hops):
    reached = {start}
    while more := {far for near, far in hops if near in reached} - reached:
        reached |= more
    return reached


def test_after_any_acts_the_graph_agrees_with_a_plain_recomputation(graph, engine):
    seen, thorough = Counter(), engine == "sqlite"
    effort = settings(
        max_examples=11 if thorough else 3,
        stateful_step_count=35 if thorough else 25,
        phases=[Phase.generate],
    )
    run_state_machine_as_test(lambda: RandomActs(graph.store, seen), settings=effort)
    if thorough:
        assert SITUATIONS - set(+seen) == set()
