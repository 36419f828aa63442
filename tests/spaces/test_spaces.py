from tests.client import data, refusal


def test_each_context_pack_stays_as_it_was_published(owner, stranger):
    path = f"/v1/spaces/{owner.space()}/context-pack"
    refusal(owner.get(path), 404)
    first = data(owner.post(path, entries=[{"role": "constraints", "text": "Never fire alone."}]), 201)
    second = data(owner.post(path, entries=[], replaces=1))
    assert "number 2" in refusal(owner.post(path, entries=[], replaces=1), 409)
    assert [data(owner.get(path, number=1)), data(owner.get(path))] == [first, second]
    refusal(stranger.get(path), 404)


def test_an_agent_cannot_rewrite_the_pack_that_it_works_under(owner):
    agent = owner.colleague(["spaces:read", "spaces:write"])
    refusal(agent.post(f"/v1/spaces/{owner.space()}/context-pack", entries=[]), 403)
    refusal(agent.post(f"/v1/spaces/{owner.space(visibility='private')}/context-pack", entries=[]), 404)


def test_subtype_and_policy_are_read_apart(owner):
    path = f"/v1/spaces/{owner.space(area={'evidence_policy': {'least_origins': 2}})}"
    subtype = data(owner.get(f"{path}/subtype"))
    assert (subtype["type"], subtype["project"]) == ("area", None)
    assert data(owner.get(f"{path}/policy"))["evidence_policy"]["least_origins"] == 2


def test_an_area_is_due_until_it_is_reviewed(owner):
    def due(client=owner, **query):
        return [each["space_id"] for each in data(client.get("/v1/spaces/due", **query))["items"]]

    late = owner.space(visibility="private", area={"review_every_days": 7, "reviewed_at": "2020-01-01"})
    new = owner.space(area={"review_every_days": 7})
    owner.space()
    assert (due(), due(by="2999-01-01"), due(owner.colleague())) == ([late], [late, new], [])
    reviewed = data(owner.post(f"/v1/spaces/{late}/review", current_state="Relined."))["area"]
    assert (reviewed["current_state"], due()) == ("Relined.", [])
    edited = data(owner.patch(f"/v1/spaces/{late}", expected_version=2, area={"review_every_days": 9}))
    assert edited["area"]["reviewed_at"] == reviewed["reviewed_at"]
    assert "project" in refusal(owner.post(f"/v1/spaces/{owner.space(type='project')}/review"), 409)
