import pytest

from tests.client import data, refusal


def resource(client, **fields):
    usual = {"name": "The Potter's Book", "kind": "book", "visibility": "organization"}
    return f"/v1/resources/{data(client.post('/v1/resources', usual | fields), 201)['id']}"


def test_a_link_is_made_once_and_read_from_both_ends_until_it_is_ended(owner):
    path, space = resource(owner), owner.space()
    link = data(owner.post(f"{path}/relationships", space_id=space), 201)
    assert data(owner.post(f"{path}/relationships", space_id=space), 200) == link
    (found,) = data(owner.get(f"{path}/relationships"))["items"]
    assert (found["space_id"], found["resource"]["kind"]) == (space, "book")
    assert data(owner.get(f"/v1/spaces/{space}/resources"))["items"] == [found]
    data(owner.post(f"{path}/relationships/{link['id']}/unlink"))
    refusal(owner.post(f"{path}/relationships/{link['id']}/unlink"), 409)
    assert data(owner.get(f"/v1/spaces/{space}/resources"))["items"] == []


@pytest.mark.parametrize("hidden", ["resource", "space"])
@pytest.mark.parametrize("visibility", ["private", "team"])
def test_a_link_shows_nothing_to_someone_who_sees_only_one_end(owner, hidden, visibility):
    narrow = {"visibility": visibility, "workspace_id": owner.workspace("Studio", owner)}
    path = resource(owner, **narrow if hidden == "resource" else {})
    space, colleague = owner.space(**narrow if hidden == "space" else {}), owner.colleague()
    link = data(owner.post(f"{path}/relationships", space_id=space))
    assert link["visibility"] == visibility
    seen_end = f"{path}/relationships" if hidden == "space" else f"/v1/spaces/{space}/resources"
    assert data(colleague.get(seen_end))["items"] == []
    assert link["id"] not in colleague.get("/v1/events").text
    refusal(colleague.post(f"{path}/relationships", space_id=space), 404)
    refusal(colleague.post(f"{path}/relationships/{link['id']}/unlink"), 404)
    if hidden == "space":
        assert data(colleague.get(f"{path}/health"))["problems"] == ["unused"]


def test_health_names_each_problem(owner, stranger):
    path = resource(owner, check_every_days=30)
    assert data(owner.get(f"{path}/health"))["problems"] == ["unused"]
    data(owner.post(f"{path}/relationships", space_id=owner.space()))
    assert data(owner.get(f"{path}/health"))["healthy"]
    data(owner.post(f"{path}/check", available=False))
    data(owner.post(f"{path}/archive"))
    assert data(owner.get(f"{path}/health"))["problems"] == ["archived", "unavailable"]
    refusal(stranger.get(f"{path}/health"), 404)
