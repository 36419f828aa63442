"""The same commands give the same answers, refusals and ledger on both engines."""

from collections import Counter
from random import Random

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from claimgraph.graph.access import events, keys
from claimgraph.graph.access.organizations import NewOrganization
from claimgraph.graph.access.paging import Page
from claimgraph.graph.evidence import (
    claims,
    consolidation,
    disputes,
    endings,
    explanation,
    history,
    lineage,
    linking,
    observations,
    retractions,
)
from tests.client import cited, observation
from tests.neo4j.twins import run_machine

VALUES = [1, 1.0, -0.0, 1e-300, 2**62, True, False, "1", "2026-01-01T00:00:00Z", "'\"\\🔥"]
TIMES = ["0001-01-01T00:00:00.000Z", "1969-12-31T23:59:59.900Z", "2026-03-01T01:00:00+01:00"]
ENDINGS = [endings.supersede, endings.expire, endings.revoke]
seeds = st.integers(0, 2**32).map(Random)


class Evidence(RuleBasedStateMachine):
    def __init__(self, twins, done):
        super().__init__()
        self.twins, self.done = twins, done
        self.observations, self.claims, self.retractions = [], [], []
        owner = twins.agree(lambda graph: graph.create_organization(NewOrganization(name="Test")))
        self.org_id, self.secrets = owner.org_id, [owner.api_key]
        new = keys.NewKey(label="test", scopes=["*"], max_trust="verified")
        self.secrets += [owner.api_key, self._write(Random(0), keys.issue, new).api_key]

    def teardown(self):
        self.twins.hold_the_same(self.org_id)

    @initialize(rng=seeds)
    def begin(self, rng):
        for _ in range(4):
            self.observe(rng)
        while len(self.claims) < 8:
            self.consolidate(rng)
        for act in ENDINGS:
            self.relink(rng)
            self.end(rng, act)
        self.retract(rng)
        self.ask_about_one(rng)
        self.ask_for_lists(rng)

    @rule(rng=seeds)
    def observe(self, rng):
        new = observation(
            ref=rng.choice(["log", "survey", "letter"]),
            trust=rng.choice(["unverified", "asserted", "verified"]),
            visibility=rng.choice(["organization"] * 5 + ["private"]),
            occurred_at=rng.choice([None, *TIMES]),
            metadata=rng.choice([None, {"pages": [1, "ii", {"of": None}]}]),
        )
        if receipt := self._write(rng, observations.observe, observations.NewObservation(**new)):
            self.observations.append(receipt.observation_id)

    @rule(rng=seeds)
    def consolidate(self, rng):
        def draft():
            topic = {"attribute": rng.choice(["cone", "fuel"]), "value": rng.choice(VALUES)}
            usual = {"kind": "semantic_fact", "statement": f"Claim {rng.randrange(99)}"}
            usual |= {"sources": self._sources(rng, "supports"), "valid_from": rng.choice([None, *TIMES])}
            return usual | rng.choice([{}, topic])

        drafts = [draft() for _ in range(rng.choice([1, 1, 3]))]
        request = consolidation.Consolidation(subject_id="kiln", claims=drafts)
        if made := self._write(rng, consolidation.consolidate, request):
            self.claims += [claim.claim_id for claim in made.claims if claim.claim_id not in self.claims]

    @rule(rng=seeds)
    def relink(self, rng):
        claim, sources = rng.choice(self.claims), self._sources(rng, "contradicts")
        self._write(rng, linking.cite, claim, linking.Attachment(sources=sources))
        if rng.random() < 0.5:
            self._write(
                rng, linking.withdraw, claim, linking.Withdrawal(sources=sources[:1], reason="A slip.")
            )

    @rule(rng=seeds, act=st.sampled_from(ENDINGS))
    def end(self, rng, act):
        claim, replacement = rng.choices(self.claims, k=2)
        fields = {"expected_version": 1, "dry_run": rng.random() < 0.2}
        decision = endings.Decision(**fields)
        if act is endings.supersede:
            decision = endings.Supersession(superseded_by=replacement, **fields)
        self._write(rng, act, claim, decision)

    @rule(rng=seeds)
    def retract(self, rng):
        named = rng.choice([{"observation_ids": [rng.choice(self.observations)]}, {"source_ref": ["letter"]}])
        made = self._write(rng, retractions.retract, retractions.NewRetraction(reason="Wrong.", **named))
        if made and rng.random() < 0.6:
            self._write(rng, retractions.undo, made.retraction_id, retractions.Undoing())

    @rule(rng=seeds)
    def ask_about_one(self, rng):
        claim, when = rng.choice(self.claims), self._when(rng)
        self._read(rng, claims.evidence, claim, claims.AsOf(**when))
        self._read(rng, explanation.explain, claim, explanation.ExplainQuery(**when))
        self._read(rng, history.history_of, claim, Page())
        bounds = lineage.WalkQuery(depth=rng.choice([None, 1, 3]), limit=rng.choice([2, 5, 1000]), **when)
        self._read(rng, lineage.lineage, claim, bounds)
        self._read(rng, lineage.impact, rng.choice(self.observations), bounds)

    @rule(rng=seeds)
    def ask_for_lists(self, rng):
        status = rng.choice([None, "active", "disputed", "unsupported"])
        for question, query in (
            (claims.list_claims, claims.ClaimQuery(status=status, limit=4, **self._when(rng))),
            (observations.list_observations, observations.ObservationQuery(limit=3, **self._when(rng))),
            (disputes.list_disputes, disputes.DisputeQuery(limit=3)),
            (events.list_events, events.EventQuery(limit=20)),
        ):
            if cursor := self._read(rng, question, query).cursor:
                self._read(rng, question, query.model_copy(update={"cursor": cursor}))

    def _sources(self, rng, first):
        recent = self.observations + self.claims[-6:]
        a, b = rng.sample(recent, 2)
        other = rng.choice([each for each in ("supports", "contradicts", "qualifies") if each != first])
        return cited(**{first: [a], other: rng.choice([[], [b]])})

    def _when(self, rng):
        return {"known_at": rng.choice([None, rng.choice(self.twins.moments)])}

    def _write(self, rng, *command):
        self.twins.tick(rng.choice([0, 1, 100, 60_000]))
        return self._as_someone(rng, "write", *command)

    def _read(self, rng, *question):
        return self._as_someone(rng, "read", *question)

    def _as_someone(self, rng, how, function, *arguments):
        secret = rng.choice(self.secrets)

        def asked(graph):
            caller = graph.keyring.remembered(secret) or graph.keyring.look_up(secret)
            return getattr(graph, how)(caller, function, *arguments)

        answer = self.twins.agree(asked)
        self.done[function.__name__] += answer is not None
        return answer


def test_the_engines_answer_every_command_and_question_alike(graph, tmp_path):
    done = Counter()
    run_machine(lambda twins: Evidence(twins, done), graph.store, tmp_path, examples=6, steps=25)
    assert len(done) > 15
    assert all(done.values()), f"Some were only ever refused: {done}"
