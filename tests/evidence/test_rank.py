"""What a weak key may and may not do to a strong one's records."""

from tests.client import cited, data, refusal


def test_a_claim_that_has_lost_its_support_is_not_left_to_weak_keys(owner):
    claim = owner.claim(owner.claim(owner.observe(trust="verified")))
    modest = owner.claim(owner.observe())
    data(owner.post("/v1/retractions", source_ref="firing-log", reason="Checking."))
    agent = owner.colleague(max_trust="asserted")
    refusal(agent.post(f"/v1/claims/{claim}/revoke", expected_version=1), 403)
    data(agent.post(f"/v1/claims/{modest}/revoke", expected_version=1))


def test_a_weak_key_can_take_back_its_own_contradiction_which_is_named_as_the_cause(owner):
    claim, agent = owner.claim(owner.observe(trust="verified")), owner.colleague(max_trust="asserted")
    doubt = agent.observe("It never got that hot.")
    data(agent.post(f"/v1/claims/{claim}/sources", sources=cited(contradicts=[doubt])))
    path = f"/v1/claims/{claim}/sources/withdraw"
    assert (
        data(agent.post(path, sources=cited(contradicts=[doubt]), reason="Wrong kiln."))["status"] == "active"
    )
    events = data(owner.get("/v1/events", kind="claim.standing_changed"))["events"]
    assert [event["payload"]["cause_id"] for event in events] == [doubt, doubt]


def test_whoever_a_retraction_touches_can_read_it_and_a_stronger_key_can_undo_it(owner):
    agent = owner.colleague(max_trust="asserted")
    made = data(agent.post("/v1/retractions", source_ref=["future", "secret plan"], reason="In advance."))
    path = f"/v1/retractions/{made['retraction_id']}"
    refusal(owner.get(path), 404)
    claim = owner.claim(owner.observe(ref="future"))
    assert data(owner.get(path))["source_refs"] == ["future"]
    assert "secret" not in str(data(owner.post(f"{path}/undo")))
    assert owner.standing(claim)[0] == "active"


def test_a_retraction_says_what_it_could_see_and_not_touch(owner):
    member = owner.colleague()
    member.observe(workspace_id=owner.workspace("Studio", member))
    preview = data(owner.post("/v1/retractions", source_ref="firing-log", dry_run=True))
    assert (preview["observations"], preview["out_of_reach"], preview["unmatched_refs"]) == (0, 1, [])
