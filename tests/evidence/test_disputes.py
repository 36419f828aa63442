from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.client import cited, data, refusal
from tests.evidence.acts import cite, end, history, ids, moves, retract, uphold


def queue(client, **query):
    return data(client.get("/v1/disputes", **query))


def grounds(client):
    return {
        dispute["claim_id"]: {ground["reason"]: ids(ground["records"]) for ground in dispute["grounds"]}
        for dispute in queue(client)["disputes"]
    }


def lives_in(client, city, **fields):
    fields = {"attribute": "home", "value": city, "statement": f"Ada lives in {city}."} | fields
    return client.claim(client.observe(subject_id=fields.get("subject_id", "kiln")), **fields)


def test_each_kind_of_dispute_has_its_reason_and_the_records_behind_it(owner):
    against = owner.observe()
    direct = owner.claim(owner.observe(), contradicts=[against])
    inherited = owner.claim(direct)
    oslo, bergen = lives_in(owner, "Oslo"), lives_in(owner, "Bergen")
    assert grounds(owner) == {
        direct: {"contradicting_evidence": [against]},
        inherited: {"disputed_support": [direct]},
        oslo: {"rival_claim": [bergen]},
        bergen: {"rival_claim": [oslo]},
    }
    assert queue(owner, reason="rival_claim")["total"] == 2


def test_a_weaker_support_does_not_launder_a_dispute_and_an_equal_one_settles_it(owner):
    claim = owner.claim(owner.claim(owner.observe(trust="verified"), contradicts=[owner.observe()]))
    data(cite(owner, claim, supports=[owner.observe(trust="unverified"), owner.observe()]))
    assert owner.standing(claim) == ("disputed", "verified")
    data(cite(owner, claim, supports=[owner.observe(trust="verified")]))
    assert owner.standing(claim) == ("active", "verified")


@pytest.mark.parametrize(
    "fields",
    [
        {"subject_id": "Bo"},
        {"attribute": "birthplace"},
        {"attribute": None},
        {"value": None},
        {"value": "Oslo"},
    ],
)
def test_a_look_alike_is_not_a_rival(owner, fields):
    claims = lives_in(owner, "Oslo"), lives_in(owner, "Bergen", **fields)
    assert [owner.standing(claim)[0] for claim in claims] == ["active", "active"]


def test_a_narrower_rival_does_not_count_against_a_wider_claim(owner):
    public, private = lives_in(owner, "Oslo"), lives_in(owner, "Bergen", visibility="private")
    assert grounds(owner) == {private: {"rival_claim": [public]}}


def test_a_change_of_mind_is_true_in_each_window_and_an_overlap_is_a_dispute(owner):
    oslo = lives_in(owner, "Oslo", valid_from="2001-01-01", valid_to="2001-03-01")
    bergen = lives_in(owner, "Bergen", valid_from="2001-03-01")
    for at, claim in (("2001-02-28T23:59:59.999Z", oslo), ("2001-03-01", bergen)):
        listed = data(owner.get("/v1/claims", at=at, status="active"))["claims"]
        assert [each["claim_id"] for each in listed] == [claim]
    overlap = lives_in(owner, "Tromsø", valid_from="2001-02-01", valid_to="2001-03-01")
    assert grounds(owner) == {oslo: {"rival_claim": [overlap]}, overlap: {"rival_claim": [oslo]}}


def test_a_rival_that_falls_frees_the_other_and_what_rests_on_it(owner):
    oslo, source = lives_in(owner, "Oslo"), owner.observe()
    dependant, bergen = owner.claim(oslo), owner.claim(source, attribute="home", value="Bergen")
    assert moves(retract(owner, source)) == {
        bergen: ("disputed", "unsupported"),
        oslo: ("disputed", "active"),
        dependant: ("disputed", "active"),
    }
    assert history(owner, oslo)[-1]["details"]["cause_id"] == bergen


def test_a_new_rivalry_names_the_rival_as_its_cause_whatever_else_was_in_the_request(owner):
    oslo = lives_in(owner, "Oslo")
    usual = {"kind": "semantic_fact", "statement": "So it is.", "sources": cited(supports=[owner.observe()])}
    claims = [
        usual | {"attribute": "job", "value": "potter"},
        usual | {"attribute": "home", "value": "Bergen"},
    ]
    bergen = data(owner.post("/v1/consolidations", subject_id="kiln", claims=claims))["claims"][1]["claim_id"]
    (birth, *_, disputed), change = history(owner, bergen), history(owner, oslo)[-1]
    assert (change["details"]["cause_id"], change["causation_id"]) == (bergen, birth["event_id"])
    assert disputed["details"]["cause_id"] == oslo


def test_the_queue_is_ordered_by_how_much_still_rests_on_each_and_pages(owner):
    light, heavy = (owner.claim(owner.observe(), contradicts=[owner.observe()]) for _ in range(2))
    for n in range(3):
        data(end(owner, owner.claim(light, statement=f"Withdrawn {n}."), "revoke"))
    middle = owner.claim(heavy)
    top = owner.claim(heavy, middle)
    first = queue(owner, limit=3)
    rest = queue(owner, cursor=first["cursor"])
    assert [(each["claim_id"], each["dependants"]) for each in first["disputes"] + rest["disputes"]] == [
        (heavy, 2),
        (middle, 1),
        (light, 0),
        (top, 0),
    ]
    assert (first["total"], rest["cursor"]) == (4, None)
    assert '"cursor"' in refusal(owner.get("/v1/disputes", cursor="next"), 400)


def test_upholding_dismisses_only_what_it_names_and_a_new_contradiction_reopens(owner):
    one, two = owner.observe(), owner.observe()
    claim = owner.claim(owner.observe(), contradicts=[one, two])
    dependant = owner.claim(claim)
    assert moves(uphold(owner, claim, one)) == {}
    assert "version 2" in refusal(uphold(owner, claim, two), 409)
    assert moves(uphold(owner, claim, two, version=2)) == dict.fromkeys(
        [claim, dependant], ("disputed", "active")
    )
    kept = data(owner.get(f"/v1/claims/{claim}/evidence"))["evidence"]["contradicting"]
    assert [(c["dismissed"]["actor_id"], c["dismissed"]["reason"]) for c in kept] == [
        ("owner", "Wrong kiln.")
    ] * 2

    assert moves(cite(owner, claim, contradicts=[one])) == {}
    data(cite(owner, claim, contradicts=[new := owner.observe()]))
    assert grounds(owner)[claim] == {"contradicting_evidence": [new]}


def test_rejecting_revokes_with_who_and_why(owner):
    oslo, bergen, judge = lives_in(owner, "Oslo"), lives_in(owner, "Bergen"), owner.colleague()
    assert moves(end(judge, bergen, "resolve", outcome="reject", reason="She moved back.")) == {
        bergen: ("disputed", "revoked"),
        oslo: ("disputed", "active"),
    }
    last = history(owner, bergen)[-1]
    assert (last["actor_id"], last["reason"], last["version"]) == (judge.principal_id, "She moved back.", 2)


def test_a_resolution_that_settles_nothing_says_why(owner):
    support, against = owner.observe(), owner.observe()
    claim = owner.claim(support, contradicts=[against])
    assert "no dispute" in refusal(uphold(owner, owner.claim(support), against), 400)
    assert "disputed support" in refusal(uphold(owner, owner.claim(claim), claim), 400)
    assert '"dismiss"' in refusal(uphold(owner, claim), 400)
    assert '"dismiss[1]"' in refusal(uphold(owner, claim, against, support), 400)
    assert '"reason"' in refusal(end(owner, claim, "resolve", outcome="reject", reason=None), 400)
    assert owner.standing(claim)[0] == "disputed"


def test_of_several_who_resolve_one_dispute_at_once_one_wins(owner):
    against = owner.observe()
    claim = owner.claim(owner.observe(), contradicts=[against])
    with ThreadPoolExecutor(8) as pool:
        racing = [pool.submit(uphold, owner, claim, against) for _ in range(4)]
        racing += [pool.submit(end, owner, claim, "resolve", outcome="reject") for _ in range(4)]
    assert sorted(attempt.result().status_code for attempt in racing) == [200] + [409] * 7


def test_two_links_that_would_close_a_loop_cannot_both_land(owner):
    one, other = owner.claim(owner.observe()), owner.claim(owner.observe())
    with ThreadPoolExecutor(2) as pool:
        racing = [pool.submit(cite, owner, a, supports=[b]) for a, b in ((one, other), (other, one))]
    assert sorted(attempt.result().status_code for attempt in racing) == [201, 400]
