import pytest

from tests.client import data, refusal
from tests.evidence.acts import cite, end, history, moves, retract, withdraw


def test_a_fall_reaches_the_end_of_a_chain_across_subjects(owner):
    source = owner.observe(trust="verified")
    first = owner.claim(source)
    second = owner.claim(first, subject_id="glaze", trust="asserted")
    third = owner.claim(second, subject_id="shop")
    assert owner.standing(third) == ("active", "asserted")
    assert moves(retract(owner, source)) == dict.fromkeys([first, second, third], ("active", "unsupported"))
    assert data(owner.get(f"/v1/claims/{third}"))["version"] == 1


def test_later_evidence_lifts_a_claim_and_its_dependants_as_far_as_their_ceilings(owner):
    claim = owner.claim(owner.observe(trust="unverified"))
    free, capped = owner.claim(claim), owner.claim(claim, trust="unverified", statement="Capped.")
    strong = owner.observe(trust="verified")
    revised = data(cite(owner, claim, supports=[strong]), 201)
    assert (revised["trust"], revised["version"]) == ("verified", 1)
    assert [owner.standing(each)[1] for each in (free, capped)] == ["verified", "unverified"]
    assert data(cite(owner, claim, supports=[strong]), 200)["changes"] == []


def test_a_key_cannot_lift_a_claim_above_its_own_ceiling(owner):
    claim, strong = owner.claim(owner.observe()), owner.observe(trust="verified")
    assert "ceiling" in refusal(cite(owner.colleague(max_trust="asserted"), claim, supports=[strong]), 403)
    assert owner.standing(claim) == ("active", "asserted")


def test_twenty_sources_is_a_limit_of_a_request_and_not_of_a_claim(owner):
    claim, more = owner.claim(owner.observe()), [owner.observe() for _ in range(21)]
    assert "20" in refusal(cite(owner, claim, supports=more), 400)
    data(cite(owner, claim, supports=more[:20]))
    assert len(data(owner.get(f"/v1/claims/{claim}/evidence"))["evidence"]["supporting"]) == 21


def test_a_mistaken_link_is_withdrawn_with_who_and_why_and_its_source_stays(owner):
    source, editor = owner.observe(), owner.colleague()
    claim, other = owner.claim(source), owner.claim(source, statement="Another.")
    assert moves(withdraw(editor, claim, supports=[source])) == {claim: ("active", "unsupported")}
    act = next(m for m in history(owner, claim) if m["event"] == "claim.sources_withdrawn")
    assert (act["actor_id"], act["reason"]) == (editor.principal_id, "A slip.")
    assert act["details"]["source_ids"] == [source]
    assert owner.standing(other) == ("active", "asserted")
    assert "not linked" in refusal(withdraw(editor, claim, supports=[source]), 400)
    assert moves(cite(owner, claim, supports=[source])) == {claim: ("unsupported", "active")}


def test_a_support_cycle_is_refused_naming_the_loop(owner):
    first = owner.claim(owner.observe())
    second = owner.claim(first)
    third = owner.claim(second)
    response = cite(owner, first, supports=[third])
    assert f"{first} -> {second} -> {third} -> {first}" in refusal(response, 400)
    assert response.json()["meta"]["cycle"] == [first, second, third, first]
    assert f"{first} -> {first}" in refusal(cite(owner, first, supports=[first]), 400)


def test_claims_may_contradict_each_other_in_a_circle(owner):
    source = owner.observe()
    one = owner.claim(source)
    other = owner.claim(owner.observe(), contradicts=[one])
    assert moves(cite(owner, one, contradicts=[other])) == {one: ("active", "disputed")}
    assert moves(retract(owner, source)) == {one: ("disputed", "unsupported"), other: ("disputed", "active")}


@pytest.mark.parametrize("relation", ["supports", "contradicts", "qualifies"])
def test_hidden_evidence_cannot_move_a_public_claim(owner, relation):
    claim, secret = owner.claim(owner.observe()), owner.observe(visibility="private")
    for source in (secret, owner.claim(secret)):
        assert "visibility" in refusal(cite(owner, claim, **{relation: [source]}), 400)
    assert owner.standing(claim) == ("active", "asserted")


def test_a_claim_cannot_rest_on_two_teams(owner):
    teams = [owner.workspace(name, owner) for name in ("Glaze", "Clay")]
    sources = [owner.claim(owner.observe(visibility="team", workspace_id=t), workspace_id=t) for t in teams]
    assert "visibility" in refusal(owner.consolidate(*sources, workspace_id=teams[0]), 400)


@pytest.mark.parametrize("act", ["supersede", "revoke", "expire"])
def test_ending_a_claim_fells_what_rested_on_it_and_frees_what_it_contradicted(owner, act):
    claim, replacement = owner.claim(owner.observe()), owner.claim(owner.observe())
    dependant, opposed = owner.claim(claim), owner.claim(owner.observe(), contradicts=[claim])
    by = {"superseded_by": replacement} if act == "supersede" else {}
    assert moves(end(owner, claim, act, **by)) == {
        dependant: ("active", "unsupported"),
        opposed: ("disputed", "active"),
    }
    assert "no longer" in refusal(cite(owner, claim, supports=[replacement]), 400)


def test_a_replacement_must_not_rest_on_the_claim_that_it_replaces(owner):
    claim = owner.claim(owner.observe())
    dependant = owner.claim(owner.claim(claim))
    assert "rests on" in refusal(end(owner, claim, "supersede", superseded_by=dependant), 400)


def test_repeating_a_claim_finds_the_stored_one_after_its_source_has_changed_trust(owner):
    source = owner.claim(owner.observe())
    claim = owner.claim(source)
    data(end(owner, claim, "revoke"))
    data(cite(owner, source, supports=[owner.observe(trust="verified")]))
    assert owner.claim(source) == claim
