from tests.client import data, refusal
from tests.clocks import this_moment


def test_history_keeps_who_did_what_and_why(owner):
    claim, other = owner.claim(owner.observe()), owner.colleague()
    data(other.post(f"/v1/claims/{claim}/expire", expected_version=1, reason="The kiln was sold."))
    data(owner.post(f"/v1/claims/{claim}/revoke", expected_version=2))
    path = f"/v1/claims/{claim}/history"
    history = data(owner.get(path))["history"]
    assert [(m["event"], m["actor_id"], m["reason"], m["status"], m["version"]) for m in history] == [
        ("claim.materialized", owner.principal_id, None, "active", 1),
        ("claim.expired", other.principal_id, "The kiln was sold.", "expired", 2),
        ("claim.revoked", owner.principal_id, None, "revoked", 3),
    ]
    first = data(owner.get(path, limit=2))
    rest = data(owner.get(path, cursor=first["cursor"]))
    assert (first["history"], rest["history"], rest["cursor"]) == (history[:2], history[2:], None)
    assert '"cursor"' in refusal(owner.get(path, cursor="-1"), 400)


def test_late_news_does_not_rewrite_what_was_known(owner):
    claim = owner.claim(owner.observe(), valid_from="2001-01-01")
    then = this_moment()
    paths = ["/v1/claims", "/v1/observations", f"/v1/claims/{claim}", f"/v1/claims/{claim}/evidence"]
    before = [data(owner.get(path)) for path in paths]
    late = owner.claim(owner.observe(), valid_from="2001-02-01")
    data(owner.post(f"/v1/claims/{claim}/supersede", expected_version=1, superseded_by=late))
    assert [data(owner.get(path, known_at=then)) for path in paths] == before
    assert data(owner.get("/v1/claims", known_at=then, at="2001-04-01", status="active")) == before[0]
    assert data(owner.get("/v1/claims", known_at=then, status="superseded"))["claims"] == []
    refusal(owner.get(f"/v1/claims/{late}", known_at=then), 404)


def test_the_past_is_read_with_todays_access(owner):
    workspace_id = owner.workspace("Glaze", owner)
    source = owner.observe(visibility="team", workspace_id=workspace_id)
    claim = owner.claim(source, workspace_id=workspace_id)
    then = this_moment()
    owner.remove_member(workspace_id, owner)
    refusal(owner.get(f"/v1/claims/{claim}/evidence", known_at=then), 404)
    assert data(owner.get("/v1/claims", known_at=then))["claims"] == []
