import pytest

from tests.client import cited, data, refusal

PATH = "/v1/consolidations"
KINDS = ["semantic_fact", "episodic_event", "preference", "procedural", "decision", "relationship"]


def drafted(source, **fields):
    return {"kind": "decision", "statement": "Fire it.", "sources": cited(supports=[source])} | fields


def made(response):
    return data(response)["claims"][0]


def stored(client):
    return data(client.get("/v1/claims"))["claims"]


def test_claims_of_six_kinds_are_made_with_no_model(owner):
    source = owner.observe()
    response = owner.post(PATH, subject_id="kiln", claims=[drafted(source, kind=kind) for kind in KINDS])
    result, meta = data(response, 201), response.json()["meta"]
    assert result == result | {"subject_id": "kiln", "project_id": None, "model_used": False}
    assert meta == meta | {"model": "disabled", "replayed": False, "canonical_replays": 0}
    usual = {"status": "active", "confidence": 0.8, "valid_to": None, "evidence_ids": [source]}
    for claim, kind in zip(result["claims"], KINDS, strict=True):
        assert claim == claim | usual | {"kind": kind}


@pytest.mark.parametrize("relation", ["contradicts", "qualifies"])
def test_a_claim_needs_a_support(owner, relation):
    response = owner.consolidate(**{relation: [owner.observe()]})
    assert refusal(response, 400) == "A claim needs at least one supporting source."


@pytest.mark.parametrize(("relation", "status"), [("contradicts", "disputed"), ("qualifies", "active")])
def test_a_contradiction_of_any_trust_makes_a_dispute_and_no_winner(owner, relation, status):
    other, support = owner.observe(trust="unverified"), owner.observe(trust="verified")
    claim = made(owner.consolidate(support, **{relation: [other]}))
    assert (claim["status"], claim["trust"], claim["evidence_ids"]) == (status, "verified", [support, other])


def test_trust_is_that_of_the_best_support_and_can_only_be_lowered(owner):
    weak, fair, strong = (owner.observe(trust=trust) for trust in ("unverified", "asserted", "verified"))
    assert (
        made(owner.consolidate(weak, fair, contradicts=[strong], qualifies=[strong]))["trust"] == "asserted"
    )
    assert made(owner.consolidate(strong, trust="unverified"))["trust"] == "unverified"
    message = refusal(owner.consolidate(fair, qualifies=[strong], trust="verified"), 400)
    assert message == "Claim trust may not exceed the trust of its supporting evidence."
    refusal(owner.consolidate(strong, trust="policy_approved"), 400)


def test_inherited_trust_above_the_keys_ceiling_is_refused_and_not_lowered(owner):
    source, modest = owner.observe(trust="verified"), owner.colleague(max_trust="asserted")
    refusal(modest.consolidate(source), 403)
    refusal(modest.consolidate(source, trust="verified"), 403)
    assert made(modest.consolidate(source, trust="asserted"))["trust"] == "asserted"


def test_confidence_never_stands_in_for_trust(owner):
    claim = made(owner.consolidate(owner.observe(trust="unverified"), confidence=1))
    assert (claim["confidence"], claim["trust"]) == (1, "unverified")


@pytest.mark.parametrize("relation", ["supports", "contradicts", "qualifies"])
def test_visibility_is_the_narrowest_of_all_sources_and_can_only_be_narrowed(owner, relation):
    place = {"workspace_id": owner.workspace("Glaze", owner)}
    wide, team = (owner.observe(visibility=visibility, **place) for visibility in ("organization", "team"))
    fields = {"sources": cited(supports=[wide]) + cited(**{relation: [team]}), **place}
    assert made(owner.consolidate(**fields))["visibility"] == "team"
    assert made(owner.consolidate(**fields, visibility="private"))["visibility"] == "private"
    assert "visibility" in refusal(owner.consolidate(**fields, visibility="organization"), 400)


def test_a_team_claim_needs_a_workspace(owner):
    assert "workspace_id" in refusal(owner.consolidate(owner.observe(), visibility="team"), 400)


@pytest.mark.parametrize("place", ["subject", "project", "workspace"])
def test_a_source_must_be_where_the_claim_is(owner, place):
    project_id = owner.project("acme/kiln")
    ids = {"subject": "wheel", "project": project_id, "workspace": owner.workspace("Glaze", owner)}
    elsewhere = {f"{place}_id": ids[place]}
    assert place in refusal(owner.consolidate(owner.observe(**elsewhere)), 400)
    assert place in refusal(owner.consolidate(owner.observe(), **elsewhere), 400)


def test_an_unusable_source_is_named_by_its_position(owner):
    source = owner.observe()
    for unusable in ("obs_none", owner.key_id, owner.claim(source)):
        sources = [*cited(supports=[source]), {"observation_id": unusable, "relation": "qualifies"}]
        response = owner.consolidate(sources=sources)
        refusal(response, 404)
        assert response.json()["meta"]["field"] == "claims[0].sources[1].observation_id"


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"kind": "hunch"}, "kind"),
        ({"statement": "a" * 4001}, "statement"),
        *(({"confidence": confidence}, "confidence") for confidence in (0, 1.01, "0.5", True)),
        ({"sources": []}, "sources"),
        ({"sources": cited(supports=map(str, range(21)))}, "sources"),
        ({"sources": cited(supports=["a", "a"])}, "sources[1]"),
        ({"sources": cited(refutes=["a"])}, "sources[0].relation"),
        ({"sources": [{"relation": "supports"}]}, "sources[0].observation_id"),
        ({"valid_from": "2026-03-04", "valid_to": "2026-03-04T02:00:00+02:00"}, "valid_to"),
        ({"valid_to": "2001-01-01"}, "valid_to"),
    ],
)
def test_a_bad_50th_claim_is_named_and_none_of_the_50_is_stored(owner, fields, field):
    source = owner.observe()
    claims = [drafted(source, statement=str(n)) for n in range(49)] + [drafted(source, **fields)]
    assert f'"claims[49].{field}"' in refusal(owner.post(PATH, subject_id="kiln", claims=claims), 400)
    assert stored(owner) == []


def test_a_request_holds_50_claims_of_20_sources_and_4000_characters(owner):
    sources = cited(supports=[owner.observe() for _ in range(20)])
    claims = [drafted("", statement=f"{n:🔥>4000}", sources=sources) for n in range(51)]
    for too in ([], claims):
        assert '"claims"' in refusal(owner.post(PATH, subject_id="kiln", claims=too), 400)
    assert len(data(owner.post(PATH, subject_id="kiln", claims=claims[:50]), 201)["claims"]) == 50


def test_equal_claims_are_one_wherever_they_stand_in_the_request(owner):
    a, b = owner.observe(), owner.observe()
    same = drafted(a, sources=cited(supports=[a, b]))
    respelt = drafted(a, sources=cited(supports=[b, a]), confidence=0.8, trust="asserted")
    first = made(owner.post(PATH, subject_id="kiln", claims=[same]))["claim_id"]
    mixed = owner.post(PATH, subject_id="kiln", claims=[drafted(a), respelt, drafted(a)])
    new, old, repeat = (claim["claim_id"] for claim in data(mixed, 201)["claims"])
    assert (old, repeat, len(stored(owner))) == (first, new, 2)
    assert (mixed.json()["meta"]["canonical_replays"], mixed.json()["meta"]["replayed"]) == (2, False)


def test_repeating_a_revoked_claim_does_not_revive_it(owner):
    source = owner.observe()
    data(owner.post(f"/v1/claims/{owner.claim(source)}/revoke", expected_version=1))
    again = owner.consolidate(source)
    assert (again.status_code, again.json()["meta"]["replayed"]) == (200, True)
    assert made(again)["status"] == "revoked"


def test_any_difference_makes_another_claim_and_similar_wording_no_dispute(owner):
    source = owner.observe()
    differences = {
        "kind": "decision",
        "statement": "The kiln reaches cone 9.",
        "confidence": 0.9,
        "trust": "unverified",
        "visibility": "private",
        "observer_id": "ada",
        "valid_from": "2001-01-01",
        "valid_to": "2999-01-01",
        "qualifies": [source],
    }
    claims = {owner.claim(source, **{name: value}) for name, value in differences.items()}
    assert len(claims | {owner.claim(source), owner.colleague().claim(source)}) == len(differences) + 2
    assert {claim["status"] for claim in stored(owner)} == {"active"}
