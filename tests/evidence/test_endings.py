from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.client import data, refusal

OUTCOMES = {"supersede": "superseded", "revoke": "revoked", "expire": "expired"}


def new_claim(client, **fields):
    return client.claim(client.observe(), **fields)


def act(client, action, claim, version=1, **fields):
    if action == "supersede" and "superseded_by" not in fields:
        fields["superseded_by"] = new_claim(client)
    return client.post(f"/v1/claims/{claim}/{action}", expected_version=version, **fields)


@pytest.mark.parametrize("disputed", [False, True])
@pytest.mark.parametrize("action", OUTCOMES)
def test_anyone_who_sees_a_live_claim_can_end_it_and_its_evidence_stays(owner, action, disputed):
    claim = new_claim(owner, contradicts=[owner.observe()] if disputed else [])
    before = data(owner.get(f"/v1/claims/{claim}/evidence"))
    ended = data(act(owner.colleague(), action, claim, reason="Recalibrated."), 200)
    after = data(owner.get(f"/v1/claims/{claim}/evidence"))
    outcome = {"claim_id": claim, "status": OUTCOMES[action], "version": 2}
    assert ended == ended | outcome | {"reason": "Recalibrated."}
    assert after["claim"] == after["claim"] | outcome | {"superseded_by": ended["superseded_by"]}
    assert (after["claim"]["valid_to"] is not None) == (action == "expire")
    assert after["evidence"] == before["evidence"]


@pytest.mark.parametrize(
    ("first", "statuses"),
    [("supersede", [400, 400, 400]), ("revoke", [400, 200, 400]), ("expire", [400, 200, 200])],
)
def test_only_an_expired_claim_can_end_again_and_only_by_revocation(owner, first, statuses):
    for second, status in zip(OUTCOMES, statuses, strict=True):
        claim = new_claim(owner)
        data(act(owner, first, claim))
        response = act(owner, second, claim, 2)
        assert response.status_code == status
        if status == 200:
            repeat = first == second
            assert data(response).get(f"already_{OUTCOMES[second]}", False) == repeat
            assert data(owner.get(f"/v1/claims/{claim}"))["version"] == (2 if repeat else 3)


def test_checks_run_as_body_visibility_version_status(owner):
    claim = new_claim(owner, visibility="private")
    data(act(owner, "revoke", claim))
    other = owner.colleague()
    assert refusal(act(other, "expire", claim, None), 400) == 'Field "expected_version" is required.'
    refusal(act(other, "expire", claim, 0), 400)
    refusal(act(other, "expire", claim, 1), 404)
    refusal(act(owner, "expire", claim, 1), 409)
    assert "revoked" in refusal(act(owner, "expire", claim, 2), 400)


def test_of_several_who_supersede_one_claim_at_once_one_wins(owner):
    claim, replacements = new_claim(owner), [new_claim(owner) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda new: act(owner, "supersede", claim, superseded_by=new), replacements)
        statuses = [answer.status_code for answer in answers]
    assert sorted(statuses) == [200] + [409] * 7
    assert data(owner.get(f"/v1/claims/{claim}"))["superseded_by"] == replacements[statuses.index(200)]


def test_a_replacement_is_another_live_claim_of_the_same_place_kind_and_visibility(owner):
    claim, dead = new_claim(owner), new_claim(owner)
    data(act(owner, "supersede", dead, superseded_by=claim))
    project_id = owner.project("acme/kiln")
    places = [{"subject_id": "a"}, {"project_id": project_id}, {"workspace_id": owner.workspace("b", owner)}]
    unfit = [claim, dead, new_claim(owner, kind="decision"), new_claim(owner, visibility="private")]
    for new in unfit + [owner.claim(owner.observe(**place), **place) for place in places]:
        assert '"superseded_by"' in refusal(act(owner, "supersede", claim, superseded_by=new), 400)
    data(act(owner, "supersede", claim, superseded_by=new_claim(owner, contradicts=[owner.observe()])))


def test_a_replacement_that_falls_revives_nothing(owner):
    old = new_claim(owner)
    data(act(owner, "revoke", data(act(owner, "supersede", old))["superseded_by"]))
    assert owner.standing(old)[0] == "superseded"


@pytest.mark.parametrize("action", OUTCOMES)
def test_a_key_cannot_end_another_principals_claim_that_is_trusted_above_it(owner, action):
    claim = owner.claim(owner.observe(trust="verified"))
    refusal(act(owner.colleague(max_trust="asserted"), action, claim), 403)
    assert owner.standing(claim) == ("active", "verified")
    data(act(owner.colleague(max_trust="asserted", principal_id=owner.principal_id), action, claim))


@pytest.mark.parametrize("action", OUTCOMES)
def test_a_dry_run_changes_nothing(owner, action):
    claim = new_claim(owner)
    assert data(act(owner, action, claim, dry_run=True))["status"] == OUTCOMES[action]
    assert len(data(owner.get(f"/v1/claims/{claim}/history"))["history"]) == 1


def test_a_window_that_has_closed_leaves_the_status_alone_and_is_not_reopened_by_expiry(owner):
    claim = new_claim(owner, valid_from="2001-01-01", valid_to="2002-01-01")
    assert owner.standing(claim)[0] == "active"
    assert data(act(owner, "expire", claim))["valid_to"] == "2002-01-01T00:00:00.000Z"
