import pytest

from claimgraph.api.routes import ROUTES
from claimgraph.api.settings import Settings
from claimgraph.graph.errors import Invalid, Unavailable
from claimgraph.graph.store.protocol import Changes
from claimgraph.graph.system import health
from tests.client import data, refusal
from tests.system.operating import TOKEN, operator_of, scraped

OPERATOR_ROUTES = [route for route in ROUTES if route.operator]


def announcements(tenant):
    events = data(tenant.get("/v1/events", kind_prefix="system.", view="organization"))["events"]
    return [(event["kind"], event["payload"]) for event in events]


def test_only_the_token_reaches_these_routes_and_it_reaches_no_others(admin, tenant):
    assert {route.name for route in OPERATOR_ROUTES} == {
        f"system.{name}" for name in ("health", "diagnostics", "metrics", "backup", "restore")
    }
    for client in (tenant, *(operator_of(admin.http, wrong) for wrong in (TOKEN[:-1], TOKEN + "x", ""))):
        for route in OPERATOR_ROUTES:
            refusal(client.request(route.method, route.path), 401)
    refusal(admin.get("/v1/claims"), 401)
    refusal(admin.get("/v1/system/health", view="organization"), 400)


def test_the_routes_are_off_unless_a_token_is_set(http):
    for token in (TOKEN, "None"):
        refusal(operator_of(http, token).get("/v1/system/health"), 401)
    refusal(http.get("/v1/system/health", headers={"authorization": "Bearer"}), 401)


@pytest.mark.parametrize("token", ["hunter2", "claimgraph_sk_" + "a" * 43, "é" * 40, "two words" * 5])
def test_a_weak_token_is_refused_without_being_shown(token):
    with pytest.raises(Invalid, match="operator_token") as refused:
        Settings.overridden({"operator_token": token})
    assert token not in str(refused.value)


def test_a_backup_is_restored_beside_a_store_that_keeps_serving(admin, tenant, tmp_path):
    earlier = tenant.observe("Before.")
    (head,) = data(admin.get("/v1/system/diagnostics"))["ledgers"]
    saved = data(admin.post("/v1/system/backup"))
    later = tenant.observe("After.")
    holding = [len(data(tenant.get(f"/v1/nodes/{each}/deletion"))["backups"]) for each in (earlier, later)]
    assert holding == [1, 0]
    checked = data(admin.post("/v1/system/restore", name=saved["name"], into="monday", dry_run=True))
    assert checked["organizations"] == saved["organizations"]
    assert [each.name for each in (tmp_path / "backups").iterdir()] == [saved["name"]]

    restored = data(admin.post("/v1/system/restore", name=saved["name"], into="monday"))
    with (
        Settings(data=restored["data_folder"]).open_graph() as copy,
        copy.store.read(tenant.org_id) as session,
    ):
        assert (session.head.hash.hex(), session.get([later])) == (head["hash"], [])
    data(tenant.get(f"/v1/observations/{later}"))


def test_nothing_is_replaced_and_no_name_leaves_the_folder(admin, tenant, tmp_path):
    data(admin.post("/v1/system/backup", name="one"))
    (tmp_path / "backups" / "torn").write_bytes((tmp_path / "backups" / "one").read_bytes()[:-20])
    refusal(admin.post("/v1/system/backup", name="one"), 409)
    refusal(admin.post("/v1/system/restore", name="one", into="one"), 409)
    refusal(admin.post("/v1/system/restore", name="absent", into="new"), 404)
    assert "never replaced" in refusal(admin.post("/v1/system/restore", name="one"), 400)
    assert "cut short" in refusal(admin.post("/v1/system/restore", name="torn", into="new"), 400)
    for name in ("../out", str(tmp_path / "out"), "..", "a/b", "one\n", ""):
        refusal(admin.post("/v1/system/backup", name=name), 400)
        refusal(admin.post("/v1/system/restore", name="one", into=name), 400)
    assert sorted(each.name for each in (tmp_path / "backups").iterdir()) == ["one", "torn"]


def test_a_backup_needs_a_folder(service, admin, tenant):
    service.operations.backups = None
    assert "CLAIMGRAPH_BACKUPS" in refusal(admin.post("/v1/system/backup"), 409)


@pytest.mark.sqlite_only
def test_a_change_of_health_is_announced_once_by_whichever_process_sees_it(
    service, admin, tenant, monkeypatch
):
    assert (data(admin.get("/v1/system/health"))["status"], announcements(tenant)) == ("ok", [])
    with monkeypatch.context() as patch:
        patch.setattr(health, "LEAST_FREE_BYTES", 2**62)
        assert data(admin.get("/v1/system/health"))["problems"] == ["disk_low"]
        assert health.HealthWatch(service.graph.graph).check().status == "degraded"
    assert data(admin.get("/v1/system/health"))["status"] == "ok"
    assert announcements(tenant) == [
        ("system.health_changed", {"before": [], "after": ["disk_low"]}),
        ("system.health_changed", {"before": ["disk_low"], "after": []}),
    ]


def test_an_outage_is_announced_when_it_ends(service, admin, tenant, monkeypatch):
    def fail():
        raise Unavailable("The store is unavailable.")

    with monkeypatch.context() as patch:
        patch.setattr(service.graph.graph.store, "organizations", fail)
        refusal(admin.get("/v1/system/health"), 503)
        assert scraped(admin)["store_up",] == 0
    for _ in range(2):
        assert data(admin.get("/v1/system/health"))["status"] == "ok"
    ((_, change),) = announcements(tenant)
    assert change == {
        "before": ["store_unavailable"],
        "after": [],
        "unavailable_since": change["unavailable_since"],
    }


def test_a_ledger_that_does_not_end_at_its_head_requires_recovery_from_then_on(service, admin, tenant):
    with service.graph.graph.store.write(tenant.org_id) as session:
        session.write(Changes(), head := session.head._replace(hash=bytes(32)))
    for _ in range(2):
        assert data(admin.get("/v1/system/health"))["broken_ledgers"] == [tenant.org_id]
    assert announcements(tenant) == [
        ("system.health_changed", {"before": [], "after": ["ledger_broken"]}),
        ("system.recovery_required", {"problem": "ledger_broken", "sequence": head.sequence}),
    ]


def test_metrics_count_by_operation_and_name_nothing_that_a_caller_chose(admin, tenant):
    seen = [tenant.observe(f"Reading {n}.") for n in range(3)]
    refusal(tenant.get("/v1/claims/marmalade"), 404)
    refusal(tenant.get("/marmalade"), 404)
    for page in (seen[0], "marmalade", "static/marmalade.css"):
        tenant.get(f"/explore/{page}")
    samples = scraped(admin)
    for page, status in [("record", "200"), ("record", "404"), ("static", "404")]:
        assert samples["requests_total", f"explorer.{page}", status] == 1
    (observing,) = (r.name for r in ROUTES if (r.method, r.path) == ("POST", "/v1/observations"))
    assert samples["requests_total", observing, "201"] == samples["request_seconds_count", observing] == 3
    assert (
        samples["requests_total", "claims.get", "404"] == samples["requests_total", "unmatched", "404"] == 1
    )
    assert min(samples["commit_seconds_count",], samples["request_seconds_sum", observing] * 1e9) >= 3
    assert samples["ledger_events",] == data(admin.get("/v1/system/diagnostics"))["ledgers"][0]["sequence"]
    assert not any(word in str(samples) for word in ("marmalade", tenant.org_id, *seen))
