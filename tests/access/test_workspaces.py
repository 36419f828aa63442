import pytest

from tests.client import data, refusal

SCOPES = ["memberships:read", "memberships:write"]


def join(client, role="member", **fields):
    return client.post("/v1/memberships", principal_id="ada", principal_kind="human", role=role, **fields)


def memberships(client, **query):
    return data(client.get("/v1/memberships", **query))["memberships"]


def test_a_workspace_name_is_unique_in_its_organization_and_its_maker_is_no_member(owner, stranger):
    workspace_id = owner.workspace("Glaze")
    refusal(owner.post("/v1/workspaces", name="Glaze"), 409)
    stranger.workspace("Glaze")
    (listed,) = data(owner.get("/v1/workspaces"))["workspaces"]
    assert (listed["workspace_id"], listed["name"]) == (workspace_id, "Glaze")
    assert memberships(owner, workspace_id=workspace_id) == []


def test_a_membership_is_added_once_removed_once_and_can_be_added_again(owner):
    workspace_id = owner.workspace("Glaze")
    membership_id = data(join(owner, workspace_id=workspace_id), 201)["membership_id"]
    refusal(join(owner, "reader", workspace_id=workspace_id), 409)
    (listed,) = memberships(owner, workspace_id=workspace_id)
    assert (listed["id"], listed["principal_id"], listed["role"]) == (membership_id, "ada", "member")
    assert data(owner.delete(f"/v1/memberships/{membership_id}"))["removed_at"]
    refusal(owner.delete(f"/v1/memberships/{membership_id}"), 404)
    assert memberships(owner, workspace_id=workspace_id) == []
    data(join(owner, workspace_id=workspace_id), 201)


def test_another_organizations_workspace_and_memberships_look_absent(owner, stranger):
    refusal(join(stranger, workspace_id=owner.workspace("Glaze")), 404)
    refusal(stranger.delete(f"/v1/memberships/{data(join(owner))['membership_id']}"), 404)


@pytest.mark.parametrize(
    ("role", "statuses"),
    [
        ("owner", [200, 201, 200]),
        ("admin", [200, 201, 200]),
        ("member", [200, 404, 404]),
        ("reader", [200, 404, 404]),
        (None, [404, 404, 404]),
    ],
)
def test_listing_takes_any_role_and_changing_takes_an_owner_or_admin(owner, role, statuses):
    client = owner.colleague(SCOPES, **({"membership_role": role} if role else {}))
    workspace_id = owner.workspace("Glaze", client, role="admin")
    membership_id = data(join(owner))["membership_id"]
    answers = [
        client.get("/v1/memberships"),
        join(client, workspace_id=workspace_id),
        client.delete(f"/v1/memberships/{membership_id}"),
    ]
    assert [answer.status_code for answer in answers] == statuses


def test_only_an_owner_makes_or_removes_an_owner_and_the_last_one_stays(owner):
    first = memberships(owner)[0]["membership_id"]
    admin = owner.colleague(SCOPES, membership_role="admin")
    refusal(join(admin, "owner"), 403)
    refusal(owner.delete(f"/v1/memberships/{first}"), 409)
    data(join(owner, "owner"))
    refusal(admin.delete(f"/v1/memberships/{first}"), 403)
    data(owner.delete(f"/v1/memberships/{first}"))
