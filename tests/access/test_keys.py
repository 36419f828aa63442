import re

import pytest

from claimgraph.api.routes import ROUTES
from claimgraph.graph.access.scopes import SCOPES
from tests.client import data, refusal

PAST = {"not_before": "2001-01-01", "expires_at": "2002-01-01"}


def issue(client, **fields):
    return client.post("/v1/keys", {"label": "glazer", "scopes": ["keys:manage"]} | fields)


def test_an_organization_starts_with_a_root_key_for_its_owner(owner):
    me = data(owner.get("/v1/principal"))
    assert me == me | {
        "organization_id": owner.org_id,
        "principal_id": "owner",
        "principal_kind": "human",
        "scopes": ["*"],
        "max_trust": "policy_approved",
        "organization_role": "root",
    }


def test_a_new_key_has_modest_defaults_and_its_secret_is_shown_once(owner):
    key = data(issue(owner, scopes=["claims:write", "mcp:call", "claims:write"]), 201)
    assert re.fullmatch(r"claimgraph_sk_[\w-]{43}", key["api_key"])
    assert re.fullmatch("agent_[0-9a-f]{32}", key["principal_id"])
    assert key == key | {
        "scopes": ["claims:write", "mcp:call"],
        "principal_kind": "agent",
        "max_trust": "asserted",
        "expires_at": None,
        "last_used_at": None,
        "data_target_type": "organization",
    }
    assert "membership_id" not in key
    listing = owner.get("/v1/keys")
    assert [each["key_id"] for each in data(listing)["keys"]] == [owner.key_id, key["key_id"]]
    assert not re.search("_sk_|[0-9a-f]{64}", listing.text)


def test_every_route_but_the_health_checks_needs_a_key_and_its_scope(http, owner):
    bystander = owner.colleague(["models:probe"])
    assert {route.path for route in ROUTES if route.public} == {"/healthz", "/readyz"}
    assert all(route.operator == (route.family == "system") for route in ROUTES)
    for route in (route for route in ROUTES if not route.public):
        refusal(http.request(route.method, route.path), 401)
        if route.operator:
            assert "OPERATOR_TOKEN" in refusal(owner.request(route.method, route.path), 401)
        elif route.path != "/v1/principal":
            assert set(route.scope.split(" or ")) <= SCOPES
            assert route.scope in refusal(bystander.request(route.method, route.path), 403)


def test_keys_that_do_not_work_all_look_alike(http, owner):
    revoked, expired, pending = (owner.colleague(**w) for w in ({}, PAST, {"not_before": "2999-01-01"}))
    data(owner.delete(f"/v1/keys/{revoked.key_id}"))
    answers = [client.get("/v1/principal") for client in (revoked, expired, pending)]
    for header in ("", "Bearer", "Bearer claimgraph_sk_none", f"Basic {owner.secret}", owner.secret):
        answers.append(http.get("/v1/principal", headers={"authorization": header}))
    assert len({refusal(answer, 401) for answer in answers}) == 1
    statuses = [key["status"] for key in data(owner.get("/v1/keys"))["keys"]]
    assert statuses == ["active", "revoked", "expired", "pending"]


def test_the_scheme_is_case_insensitive(http, owner):
    data(http.get("/v1/principal", headers={"authorization": f"bEARER {owner.secret}"}))


def test_a_revocation_applies_from_the_next_request_whatever_else_is_wrong_with_it(owner):
    for method, path in [("GET", "/v1/principal"), ("GET", "/v1/keys"), ("POST", "/v1/observations")]:
        agent = owner.colleague(["observations:write"])
        data(agent.get("/v1/principal"))
        revoked = data(owner.delete(f"/v1/keys/{agent.key_id}"), 200)
        refusal(agent.request(method, path), 401)
        assert data(owner.delete(f"/v1/keys/{agent.key_id}")) == revoked


def test_another_organizations_key_cannot_be_revoked(owner, stranger):
    refusal(stranger.delete(f"/v1/keys/{owner.key_id}"), 404)
    data(owner.get("/v1/principal"))


def test_use_of_a_key_is_noted(owner):
    agent = owner.colleague()
    agent.observe()
    owner.observe()
    assert data(owner.get("/v1/keys"))["keys"][1]["last_used_at"]


@pytest.mark.parametrize(
    "fields",
    [
        {"scopes": []},
        {"scopes": ["claims:*"]},
        {"label": "a" * 121},
        {"expires_at": "2001-01-01"},
        {"expires_at": "2999-01-01", "not_before": "2999-01-01"},
        {"membership_role": None},
        {"membership_role": "member", "principal_kind": "agent"},
        {"data_target_id": "kiln"},
        {"data_target_id": None, "data_target_type": "subject"},
    ],
    ids=str,
)
def test_a_bad_key_request_names_its_field(owner, fields):
    assert f'"{next(iter(fields))}' in refusal(issue(owner, **fields), 400)


@pytest.mark.parametrize(
    "fields",
    [
        {"scopes": ["*"]},
        {"scopes": ["claims:write"]},
        {"max_trust": "verified"},
        {"principal_id": "owner"},
        {"principal_id": "ada", "principal_kind": "human"},
        {"data_target_type": "organization"},
        {"data_target_type": "subject", "data_target_id": "wheel"},
    ],
    ids=str,
)
def test_a_key_cannot_grant_more_than_it_holds(owner, fields):
    manager = owner.colleague(
        ["keys:manage"], "asserted", principal_id="ada", data_target_type="subject", data_target_id="kiln"
    )
    refusal(issue(manager, **fields), 403)


def test_a_key_may_rotate_itself_and_keeps_its_kind_and_target(owner):
    manager = owner.colleague(
        ["keys:manage"], principal_kind="service", data_target_type="subject", data_target_id="kiln"
    )
    key = data(issue(manager, principal_id=manager.principal_id))
    assert (key["principal_kind"], key["data_target_id"]) == ("service", "kiln")


def test_a_key_with_a_role_is_for_a_human_and_takes_the_authority_to_add_one(owner):
    key = data(issue(owner, membership_role="admin"))
    assert (key["principal_id"][:6], key["principal_kind"]) == ("human_", "human")
    admin = owner.colleague(["keys:manage"], membership_role="admin")
    assert data(admin.get("/v1/principal"))["organization_role"] == "admin"
    data(issue(admin, membership_role="member"))
    refusal(issue(admin, membership_role="owner"), 403)
    refusal(issue(owner.colleague(["keys:manage"]), membership_role="reader"), 404)
