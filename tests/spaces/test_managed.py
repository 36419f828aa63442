"""What every managed type gets from the shared mechanism, shown on Spaces."""

import pytest

from tests.client import data, refusal


def test_an_edit_changes_only_what_it_names_and_keeps_every_version(owner):
    space = owner.space(description="The gas kiln.")
    path = f"/v1/spaces/{space}"
    renamed = data(owner.patch(path, expected_version=1, name="Kilns", reason="There are two now."))
    assert (renamed["name"], renamed["description"], renamed["version"]) == ("Kilns", "The gas kiln.", 2)
    assert data(owner.patch(path, expected_version=2, clear=["description"]))["description"] is None
    history = data(owner.get(f"{path}/history"))["items"]
    assert [(each["version"], each["reason"]) for each in history] == [
        (1, None),
        (2, "There are two now."),
        (3, None),
    ]


@pytest.mark.parametrize(
    ("edit", "status", "named"),
    [
        ({"expected_version": 2, "name": "Late"}, 409, "version 1"),
        ({"name": "Blind"}, 400, "expected_version"),
        ({"expected_version": 1}, 400, "changes nothing"),
        ({"expected_version": 1, "clear": ["name"]}, 400, "clear[0]"),
        ({"expected_version": 1, "clear": ["actor_id"]}, 400, "clear[0]"),
        ({"expected_version": 1, "status": "archived"}, 400, "status"),
        ({"expected_version": 1, "name": " "}, 400, "name"),
    ],
)
def test_an_edit_that_cannot_be_is_refused(owner, edit, status, named):
    assert named in refusal(owner.patch(f"/v1/spaces/{owner.space()}", **edit), status)


def test_a_move_that_the_lifecycle_lacks_names_the_ones_that_it_has(owner):
    space = owner.space()
    data(owner.post(f"/v1/spaces/{space}/archive"))
    again = owner.post(f"/v1/spaces/{space}/archive")
    assert "It can become active." in refusal(again, 409)
    assert again.json()["meta"]["allowed"] == ["active"]


def test_a_list_pages_and_filters_within_sight(owner, stranger):
    colleague = owner.colleague()
    shared = [owner.space(type=kind) for kind in ("area", "project", "area")]
    hidden = owner.space(visibility="private")
    first = data(colleague.get("/v1/spaces", limit=2))
    rest = data(colleague.get("/v1/spaces", cursor=first["cursor"]))
    assert [each["id"] for each in first["items"] + rest["items"]] == shared
    assert [each["id"] for each in data(colleague.get("/v1/spaces", type="area"))["items"]] == shared[::2]
    assert "archived" in refusal(owner.get("/v1/spaces", status="closed"), 400)
    for outsider in (colleague, stranger):
        refusal(outsider.get(f"/v1/spaces/{hidden}"), 404)
        refusal(outsider.get(f"/v1/spaces/{hidden}/history"), 404)
        refusal(outsider.consolidate("obs_none", project_id=hidden), 404)


def test_a_retry_gives_the_first_answer(owner):
    first, second = (owner.post("/v1/spaces", name="Kiln", type="area", key="once") for _ in range(2))
    assert data(first, 201) == data(second, 200)
