import pytest

from tests.client import data, observation, refusal


def events(client, **query):
    return data(client.get("/v1/events", **query))["events"]


def test_each_change_has_one_event_in_commit_order(owner):
    source = owner.observe()
    a, b, c = (owner.claim(source, statement=statement) for statement in "abc")
    owner.claim(source, statement="a")
    data(owner.post(f"/v1/claims/{a}/supersede", expected_version=1, superseded_by=b))
    data(owner.post(f"/v1/claims/{b}/revoke", expected_version=1))
    valid_to = data(owner.post(f"/v1/claims/{c}/expire", expected_version=1))["valid_to"]
    about = {"subject_id": "kiln", "workspace_id": None, "trust": "asserted", "visibility": "organization"}
    made = about | {"kind": "semantic_fact", "status": "active"}
    listed = events(owner)
    assert [(e["kind"], e["resource_type"], e["resource_id"], e["payload"]) for e in listed] == [
        ("observation.appended", "observation", source, about | {"kind": "tool_result"}),
        *(("claim.materialized", "claim", claim, made) for claim in (a, b, c)),
        ("claim.superseded", "claim", a, {"superseded_by": b, "version": 2}),
        ("claim.revoked", "claim", b, {"version": 2}),
        ("claim.expired", "claim", c, {"valid_to": valid_to, "version": 2}),
    ]
    assert [event["sequence"] - listed[0]["sequence"] for event in listed] == list(range(7))
    assert {event["actor_id"] for event in listed} == {owner.principal_id}
    assert data(owner.get(f"/v1/events/{listed[4]['id']}")) == listed[4]
    assert events(owner, kind="claim.revoked") == [listed[5]]


def test_events_page_by_their_last_id_and_the_limit_is_capped(owner):
    assert data(owner.get("/v1/events")) == {"events": [], "cursor": None}
    data(owner.post("/v1/observations/batch", observations=[observation()] * 201))
    assert len(events(owner)) == 50
    first = data(owner.get("/v1/events", limit=5000))
    assert (len(first["events"]), first["cursor"]) == (200, first["events"][-1]["id"])
    (last,) = events(owner, after=first["cursor"])
    assert data(owner.get("/v1/events", after=last["id"])) == {"events": [], "cursor": last["id"]}


@pytest.mark.parametrize(
    "query", [{"limit": 0}, {"limit": 1.5}, {"limit": "all"}, {"after": "evt_1"}], ids=str
)
def test_a_bad_query_names_its_field(owner, query):
    assert f'"{next(iter(query))}"' in refusal(owner.get("/v1/events", **query), 400)


def test_administrative_events_are_for_auditors(owner):
    owner.workspace("Glaze", owner.colleague())
    assert events(owner) == events(owner, visibility="operator") == []
    kinds = {event["kind"] for event in events(owner, visibility="operator", view="organization")}
    assert kinds >= {"organization.created", "key.created", "workspace.created", "membership.added"}


def test_an_event_does_not_name_a_cause_that_its_reader_cannot_see(owner):
    premise = owner.claim(owner.observe(subject_id="wheel"), subject_id="wheel")
    owner.claim(premise)
    data(owner.post(f"/v1/claims/{premise}/revoke", expected_version=1))
    *_, cause, effect = events(owner)
    assert (effect["causation_id"], effect["correlation_id"]) == (cause["id"], cause["id"])
    confined = owner.colleague(data_target_type="subject", data_target_id="kiln").get("/v1/events")
    assert effect["id"] in confined.text
    assert premise not in confined.text
    assert cause["id"] not in confined.text
