"""Random acts, each done both to a real organization and to the reference, which says what to expect."""

from collections import Counter
from dataclasses import asdict
from datetime import timedelta

import pytest

from claimgraph.graph import clock
from claimgraph.graph.access import keys, workspaces
from claimgraph.graph.access.organizations import NewOrganization
from claimgraph.graph.errors import Forbidden, Invalid, OutOfReach
from claimgraph.graph.evidence import consolidation, endings, linking, observations, resolution, retractions
from claimgraph.graph.service import ClaimGraph
from tests.client import cited
from tests.evidence import reference
from tests.evidence.reference import TRUSTS, Claim, Observation, Person, Retraction, Standings, rank

VISIBILITIES = ["private", "team", "organization"]
MONTHS = [f"2001-0{month}-01T00:00:00.000Z" for month in range(1, 6)]
REFS = ["log", "survey", "manual", "letter"]


class Organization:
    def __init__(self, store, seen: Counter):
        self.now, self.seen = "2001-03-15T00:00:00.000Z", seen
        self.graph = ClaimGraph(store, now=lambda: self.now)
        self.operator = self.graph.operator(self.graph.create_organization(NewOrganization(name="T")).org_id)
        self.teams = tuple(
            self.graph.write(
                self.operator, workspaces.create_workspace, workspaces.NewWorkspace(name=n)
            ).workspace_id
            for n in ("Glaze", "Clay")
        )
        self.callers = {Person("owner", "policy_approved", operator=True): self.operator}
        self._enrol(Person("ann", "verified", self.teams))
        self._enrol(Person("ben", "asserted", self.teams[:1]))
        self._enrol(Person("cy", "verified", only_subject="kiln"))
        self.observations, self.claims, self.retractions = [], [], []

    @property
    def expected(self):
        return Standings(self.claims, {each for made in self.retractions for each in made.covered})

    def read(self, who, question, *arguments):
        return self.graph.read(self.callers.get(who, self.operator), question, *arguments)

    def head(self):
        return self.read(None, lambda graph, _: graph.head)

    def tick(self):
        self.now = clock.shifted(self.now, timedelta(seconds=1))

    def observe(self, rng):
        who = rng.choice(list(self.callers))
        workspace = rng.choice(who.workspaces) if who.workspaces and rng.random() < 0.4 else None
        visibility = _mostly(rng, "team" if workspace else "organization", "private", "organization")
        subject, trust = _mostly(rng, "kiln", "glaze"), rng.choice(TRUSTS[:3])
        retracted = [made.source_ref for made in self.retractions if made.source_ref]
        source = {"type": _mostly(rng, "tool", "web"), "ref": rng.choice(_usually(rng, retracted, REFS))}
        new = Observation(who.name, subject, workspace, visibility, trust, *source.values())
        request = observations.NewObservation(
            subject_id=subject,
            workspace_id=workspace,
            visibility=visibility,
            trust=trust,
            kind="tool_result",
            content="A reading.",
            source=source,
        )
        refusals = {Forbidden: rank(trust) > rank(who.ceiling), OutOfReach: not who.sees(new)}
        if receipt := self._attempt(who, refusals, observations.observe, request):
            new.id = receipt.observation_id
            self.observations.append(new)
            for made in self.retractions:
                if made.names(new) and not made.by.is_outranked_by(new, trust):
                    made.covered.add(new)
                    self.seen["late arrival"] += 1
            assert receipt.retracted == (new in self.expected.fallen)

    def claim(self, rng):
        first = rng.choice(self.claims if self.claims and rng.random() < 0.5 else self.observations)
        who = self._someone(rng, first)
        new = Claim(who.name, first.subject, first.workspace, first.visibility, "", [(first, "supports")])
        if isinstance(first, Claim):
            new.subject = _mostly(rng, "kiln", "glaze")
        new.links += self._more_links(rng, who, new, rng.choice([0, 0, 1, 2]))
        sources = [source for source, _ in new.links]
        widest = min((source.visibility for source in sources), key=VISIBILITIES.index)
        visibility, trust = _mostly(rng, None, None, *VISIBILITIES), _mostly(rng, None, *TRUSTS[:3])
        new.visibility, new.ceiling = visibility or widest, trust or who.ceiling
        start, end = sorted(rng.sample(MONTHS, 2))
        new.valid_from, new.valid_to = start, rng.choice([end, None])
        if rng.random() < 0.45:
            new.attribute, new.value = _mostly(rng, "cone", "fuel"), rng.choice([1, "1", True, 8, None])
        best = max(map(self.expected.trust, new.sources("supports")), key=rank)
        refusals = {
            OutOfReach: not (all(map(who.sees, sources)) and who.writes_in(new.workspace))
            or who.only_subject not in (None, new.subject),
            Forbidden: rank(trust or best) > rank(who.ceiling),
            Invalid: rank(trust or best) > rank(best)
            or (new.visibility == "team" and new.workspace is None)
            or not all(reference.may_bear(source, new) for source in sources),
        }
        claim = {name: getattr(new, name) for name in ("attribute", "value", "valid_from", "valid_to")}
        claim |= {"kind": "semantic_fact", "statement": f"Claim {len(self.claims)}"}
        claim |= {"trust": trust, "visibility": visibility, "sources": _named(new.links)}
        request = consolidation.Consolidation(
            subject_id=new.subject, workspace_id=new.workspace, claims=[claim]
        )
        if result := self._attempt(who, refusals, consolidation.consolidate, request):
            (made,) = result.claims
            new.id = made.claim_id
            self.claims.append(new)
            assert (made.status, made.trust) == self.expected.of_all()[new.id]
            assert made.visibility == new.visibility

    def cite(self, rng):
        who, claim, refusals = self._open_claim(rng)
        if not (links := self._more_links(rng, who, claim, rng.choice([1, 2]))):
            return
        supports = [source for source, how in links if how == "supports" and self.expected.live(source)]
        lifted = max(
            (min(self.expected.trust(s), claim.ceiling, key=rank) for s in supports),
            key=rank,
            default=TRUSTS[0],
        )
        refusals[Forbidden] = rank(lifted) > max(rank(who.ceiling), rank(self.expected.trust(claim)))
        for source, how in links:
            loops = source is claim or (
                how == "supports" and isinstance(source, Claim) and source.rests_on(claim)
            )
            refusals[OutOfReach] |= not who.sees(source)
            refusals[Invalid] |= loops or not reference.may_bear(source, claim)
        request = linking.Attachment(sources=_named(links))
        self._change(who, refusals, linking.cite, claim.id, request, lambda _: claim.links.extend(links))

    def withdraw(self, rng):
        who, claim, refusals = self._open_claim(rng)
        if not claim.links:
            return
        source, how = link = rng.choice(claim.links)
        refusals[OutOfReach] |= not who.sees(source)
        refusals[Forbidden] = self._outranked(who, claim, source)

        def withdrawn(_):
            claim.links.remove(link)
            if how == "contradicts":
                claim.dismissed.discard(source)

        request = linking.Withdrawal(sources=_named([link]), reason="A slip.")
        self._change(who, refusals, linking.withdraw, claim.id, request, withdrawn)

    def retract(self, rng):
        named = rng.choice(self.observations)
        who = self._someone(rng, named)
        if rng.random() < 0.5:
            new = Retraction(who, {named, rng.choice([named, *filter(who.reaches, self.observations)])})
            given = {"observation_ids": sorted(each.id for each in new.covered)}
        else:
            new = Retraction(who, set(), named.source_ref, _mostly(rng, None, named.source_type))
            new.covered = set(filter(new.names, self.observations))
            given = {"source_ref": [new.source_ref], "source_type": new.source_type}
        refusals = {
            OutOfReach: not all(map(who.reaches, new.covered)),
            Forbidden: self._outranked(who, *new.covered),
        }

        def retracted(result):
            assert result.observations == len(new.covered)
            new.id = result.retraction_id
            if repeated := next((made for made in self.retractions if made.id == new.id), None):
                assert vars(repeated) == vars(new)
            else:
                self.retractions.append(new)

        request = retractions.NewRetraction(reason="Wrong.", **given)
        self._change(who, refusals, retractions.retract, request, retracted)

    def undo(self, rng):
        if self.retractions:
            made = rng.choice(self.retractions)
            who = rng.choice([made.by, next(iter(self.callers))])
            request = retractions.Undoing()
            self._change(who, {}, retractions.undo, made.id, request, lambda _: self.retractions.remove(made))

    def uphold(self, rng):
        grounds = self.expected.grounds
        if not (contradicted := [c for c in self.claims if "contradicting_evidence" in grounds(c)]):
            return
        who, claim, refusals = self._open_claim(rng, contradicted)
        against = rng.choice(grounds(claim)["contradicting_evidence"])
        refusals |= {Forbidden: self._outranked(who, claim, against), Invalid: not who.sees(against)}

        def upheld(_):
            claim.dismissed.add(against)
            claim.version += 1

        decision = {"expected_version": claim.version, "reason": "Checked."}
        request = resolution.Resolution(outcome="uphold", dismiss=[against.id], **decision)
        self._change(who, refusals, resolution.resolve, claim.id, request, upheld)

    def end(self, rng):
        act = rng.choice(["supersede", "supersede", "revoke", "expire", "reject"])
        disputed = [claim for claim in self.claims if self.expected.grounds(claim)]
        open_claims = [claim for claim in self.claims if not claim.ended]
        if not (among := disputed if act == "reject" else open_claims):
            return
        who, claim, refusals = self._open_claim(rng, among)
        refusals[Forbidden] = self._outranked(who, claim)
        decision = {"expected_version": claim.version, "reason": "Decided."}
        if act == "supersede":
            alike = [other for other in self.claims if _place(other) == _place(claim)]
            other = rng.choice(_mostly(rng, alike, self.claims))
            refusals[OutOfReach] |= not who.sees(other)
            refusals[Invalid] = other not in alike or not self.expected.live(other) or other.rests_on(claim)
            action, request = endings.supersede, endings.Supersession(superseded_by=other.id, **decision)
        elif act == "reject":
            action, request = resolution.resolve, resolution.Resolution(outcome="reject", **decision)
        else:
            action, request = getattr(endings, act), endings.Decision(**decision)

        def ended(_):
            claim.ended = {"supersede": "superseded", "expire": "expired"}.get(act, "revoked")
            claim.version += 1
            self.seen[act] += 1

        # These three acts answer with the claim itself, and list what they did to the others.
        self._change(who, refusals, action, claim.id, request, ended, apart=act != "reject" and claim)

    def _change(self, who, refusals, action, *arguments, apart=None):
        *named, request, apply_to_reference = arguments
        before, head = self.expected.of_all(), self.head()
        dry = self._attempt(who, refusals, action, *named, request.model_copy(update={"dry_run": True}))
        assert self.head() == head
        if (real := self._attempt(who, refusals, action, *named, request)) is None:
            return
        assert _without_dry_run_fields(dry) == _without_dry_run_fields(real)
        apply_to_reference(real)
        after = self.expected.of_all()
        moved = [c for c in self.claims if before[c.id] != after[c.id] and c is not apart]
        assert sorted(
            (c.id, (c.before.status, c.before.trust), (c.after.status, c.after.trust)) for c in real.changes
        ) == sorted((c.id, before[c.id], after[c.id]) for c in moved if who.sees(c))
        self.seen["unseen change"] += not all(map(who.sees, moved))

    def _attempt(self, who, refusals, action, *arguments):
        if due := tuple(refusal for refusal, applies in refusals.items() if applies):
            head = self.head()
            with pytest.raises(due) as raised:
                self.graph.write(self.callers[who], action, *arguments)
            assert self.head() == head
            self.seen[raised.typename] += 1
            return None
        self.seen[action.__name__] += 1
        return self.graph.write(self.callers[who], action, *arguments)

    def _enrol(self, person):
        target = {"data_target_type": "subject", "data_target_id": person.only_subject}
        new = {"label": "key", "scopes": ["*"], "max_trust": person.ceiling, "principal_id": person.name}
        issued = self.graph.write(
            self.operator, keys.issue, keys.NewKey(**new, **(target if person.only_subject else {}))
        )
        for team in person.workspaces:
            joining = {"principal_id": person.name, "principal_kind": "agent", "role": "member"}
            membership = workspaces.NewMembership(workspace_id=team, **joining)
            self.graph.write(self.operator, workspaces.add_membership, membership)
        self.callers[person] = self.graph.keyring.look_up(issued.api_key)

    def _someone(self, rng, record):
        return rng.choice(
            _usually(rng, [who for who in self.callers if who.reaches(record)], list(self.callers))
        )

    def _open_claim(self, rng, among=None):
        claim = rng.choice(among or self.claims)
        who = self._someone(rng, claim)
        return who, claim, {OutOfReach: not who.reaches(claim), Invalid: bool(claim.ended)}

    def _more_links(self, rng, who, claim, most):
        anything = self.observations + self.claims
        fitting = [each for each in anything if who.sees(each) and reference.may_bear(each, claim)]
        relations = ["supports"] * 4 + ["contradicts"] * 2 + ["qualifies"]
        links = [(rng.choice(_usually(rng, fitting, anything)), rng.choice(relations)) for _ in range(most)]
        # Claims that share an origin fall together, which tries the order in which they are recomputed.
        origins = self.expected.origins
        kin = [each for each in fitting if isinstance(each, Claim) and origins(each) & origins(claim)]
        if kin and rng.random() < 0.3:
            links.append((rng.choice(kin), "contradicts"))
        return [link for link in dict.fromkeys(links) if link not in claim.links]

    def _outranked(self, who, *records):
        return any(who.is_outranked_by(record, self.expected.trust(record)) for record in records)


def _mostly(rng, usual, *others):
    return usual if rng.random() < 0.75 else rng.choice(others)


def _usually(rng, fitting, anything):
    return fitting if fitting and rng.random() < 0.9 else anything


def _named(links):
    return [named for source, how in links for named in cited(**{how: [source.id]})]


def _place(claim):
    author = claim.author if claim.visibility == "private" else None
    return claim.subject, claim.workspace, claim.visibility, author


def _without_dry_run_fields(result):
    return asdict(result) | dict.fromkeys(["dry_run", "retraction_id", "near_spellings"])
