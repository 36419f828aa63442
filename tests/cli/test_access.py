from tests.client import Client, data, refusal


def test_a_running_server_honours_keys_issued_and_revoked_at_the_command_line(cli, http):
    issued = cli.json("key", "create", "--scopes", "claims:read,events:read", "--max-trust", "verified")
    agent = Client(http, issued)
    principal = data(agent.get("/v1/principal"))
    assert (principal["scopes"], principal["max_trust"]) == (["claims:read", "events:read"], "verified")

    cli.text("key", "revoke", issued["key_id"])
    refusal(agent.get("/v1/principal"), 401)
    assert [key["status"] for key in cli.json("key", "list")["keys"]] == ["active", "revoked"]


def test_an_unknown_scope_is_named(cli):
    assert "claims:everything" in cli.refusal("key", "create", "--scopes", "claims:everything")


def test_an_organization_must_be_named_only_where_no_id_settles_it(fresh_cli):
    first, second = (fresh_cli.json("org", "create", name) for name in ("One", "Two"))
    asked = fresh_cli.refusal("disputes")
    assert first["org_id"] in asked
    assert second["org_id"] in asked
    assert fresh_cli.json("key", "revoke", second["key_id"])["revoked"]
