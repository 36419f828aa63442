import pytest

from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.work.routing import availability, providers
from claimgraph.graph.work.routing.records import Provider, ProviderFields
from tests.client import data, refusal
from tests.clocks import from_now
from tests.stand_in import stand_in
from tests.work.asking import agent_of, events_about, kinds_about, run_in
from tests.work.running import new_task

# Never called: only a check makes a request, and those go to a stand-in.
URL = "https://models.invalid/v1"


def provider(owner, name="hosted", **fields):
    return data(owner.post("/v1/providers", name=name, base_url=URL, **fields), 201)["id"]


def route(owner, name, provider_id):
    return data(owner.post("/v1/routing/routes", name=name, provider_id=provider_id, model=f"{name}-1"))["id"]


def simulate(client, **fields):
    choice = data(client.post("/v1/routing/simulate", fields))
    return choice["status"], choice["route"], [each["obstacle"] for each in choice["candidates"]]


def test_each_layer_gives_way_to_the_next(owner):
    layers = ["explicit", "task", "space", "global", "worker_default", "fallback"]
    host = provider(owner)
    routes = {name: route(owner, name, host) for name in layers}
    data(owner.post("/v1/routing/policy", route="global", fallbacks=["fallback"]))
    run = run_in(owner, owner.space(routing={"route": "space"}), routing={"route": "task"})
    asked = {"run_id": run, "explicit": "explicit", "worker_default": "worker_default"}
    made = []
    for name in layers:
        made.append(data(owner.post("/v1/routing/resolve", asked), 201))
        assert (made[-1]["layer"], made[-1]["model"], made[-1]["base_url"]) == (name, f"{name}-1", URL)
        data(owner.post(f"/v1/routing/routes/{routes[name]}/archive"))
    made.append(data(owner.post("/v1/routing/resolve", asked)))
    kinds = [kind for each in made for kind in kinds_about(owner, each["id"])]
    assert kinds == ["route.resolved", *["route.fallback"] * 5, "route.exhausted"]
    assert data(owner.get(f"/v1/routing/resolutions/{made[1]['id']}")) == made[1]
    assert [each["obstacle"] for each in made[1]["candidates"]] == ["archived", *[None] * 5]
    assert "explicit-1" not in str(events_about(owner, made[0]["id"]))


def test_the_safety_policy_outranks_an_instruction_even_when_its_route_is_down(owner):
    route(owner, "local", local := provider(owner, "local"))
    route(owner, "fast", provider(owner))
    data(owner.post("/v1/routing/policy", required_route="local"))
    assert simulate(owner, explicit="fast") == ("resolved", "local", [None, "denied_by_policy"])
    assert simulate(owner, explicit="fast", unavailable=[local])[:2] == ("exhausted", None)
    data(owner.post("/v1/routing/policy", denied_routes=["fast"], fallbacks=["local"]))
    assert simulate(owner, explicit="fast") == ("fallback", "local", ["denied_by_policy", None])
    assert "fsat" in refusal(owner.post("/v1/routing/policy", denied_routes=["fsat"]), 400)
    assert data(owner.get("/v1/routing/resolutions"))["items"] == []


def test_a_provider_is_not_chosen_for_work_too_sensitive_for_it(owner):
    route(owner, "fast", provider(owner, most_sensitive="normal"))
    space = owner.space(routing={"route": "fast"})
    assert simulate(owner, space_id=space) == ("exhausted", None, ["too_sensitive"])
    task = new_task(owner, space_id=space, policy_overrides={"most_sensitive_context": "normal"})
    assert simulate(owner, task_id=task) == ("resolved", "fast", [None])
    assert simulate(owner) == ("unrouted", None, [])
    assert simulate(owner, explicit="absent") == ("exhausted", None, ["unknown_route"])


def test_a_spent_quota_holds_until_the_next_period(owner, graph, operator):
    route(owner, "fast", host := provider(owner, quota={"period": "month", "tokens": 100}))
    agent = agent_of(owner)
    for _ in range(2):
        assert not data(agent.post(f"/v1/providers/{host}/usage", tokens=60, key="once"))["exhausted"]
    data(agent.post(f"/v1/providers/{host}/usage", tokens=40, requests=1))
    assert data(agent.get(f"/v1/providers/{host}/quota"))["spent"]["tokens"] == 100
    assert simulate(agent, explicit="fast")[2] == ["quota_exhausted"]
    assert data(agent.get("/v1/routing/health"))["items"][0]["obstacle"] == "quota_exhausted"
    spent = graph.read(operator, lambda reader, _: reader.get(Provider, host))
    assert availability.obstacle(spent, from_now(days=32)) is None


def test_a_check_sends_the_operators_secret_and_keeps_none_of_it(owner, graph, operator, monkeypatch):
    monkeypatch.setattr(graph, "outside", Outside((), {owner.org_id: {"key": "hush-1234"}}, ("127.0.0.1",)))
    statuses = [401, 200]
    with stand_in(lambda request: (statuses.pop(0), {}, b"Bad key hush-1234")) as server:
        new = ProviderFields(name="local", base_url=f"{server.url}/v1/", secret="key")
        route(owner, "local", host := graph.perform(operator, providers.configure, new).id)
        assert "401" in graph.perform(operator, availability.check, host).problem
        assert simulate(owner, explicit="local")[2] == ["unhealthy"]
        down = graph.read(operator, lambda reader, _: reader.get(Provider, host))
        assert availability.obstacle(down, from_now(minutes=6)) is None
        assert "hush" not in owner.get(f"/v1/providers/{host}").text
        graph.perform(operator, availability.check, host)
    assert data(owner.get(f"/v1/providers/{host}/health"))["state"] == "healthy"
    assert (server.requests[0].path, server.requests[0].headers["authorization"]) == (
        "/v1/models",
        "Bearer hush-1234",
    )
    assert len(data(owner.get("/v1/events", kind="system.health_changed"))["events"]) == 2


@pytest.mark.parametrize(
    "bad",
    [
        {"secret": "sk-a-real-value"},
        {"base_url": "https://me:key@models.invalid"},
        {"base_url": f"{URL}?key=1"},
        {"base_url": "models.invalid"},
    ],
)
def test_a_credential_is_never_taken_as_a_value(owner, bad):
    (field,) = bad
    assert field in refusal(owner.post("/v1/providers", {"name": "hosted", "base_url": URL} | bad), 400)
    assert field in refusal(owner.patch(f"/v1/providers/{provider(owner)}", expected_version=1, **bad), 400)


def test_an_address_that_the_operator_has_not_listed_is_refused(owner):
    with stand_in(lambda request: (200, {}, b"")) as server:
        assert "not public" in refusal(owner.post("/v1/providers", name="near", base_url=server.url), 400)
    assert server.requests == []


def test_only_managers_configure_and_only_a_runs_principals_resolve(owner, stranger):
    agent, host = agent_of(owner), provider(owner)
    fast = route(owner, "fast", host)
    refusal(agent.post("/v1/providers", name="mine", base_url=URL), 403)
    refusal(agent.patch(f"/v1/providers/{host}", expected_version=1, base_url=URL), 403)
    refusal(agent.post(f"/v1/routing/routes/{fast}/archive"), 403)
    refusal(agent.post("/v1/routing/policy"), 403)
    refusal(owner.post("/v1/providers", name="hosted", base_url=URL), 409)
    refusal(owner.patch(f"/v1/routing/routes/{fast}", expected_version=1, name="slow"), 400)
    refusal(stranger.get(f"/v1/providers/{host}"), 404)
    refusal(stranger.post("/v1/routing/routes", name="x", provider_id=host, model="m"), 404)
    refusal(agent.post("/v1/routing/resolve", run_id=run_in(owner, owner.space())), 404)
    refusal(agent.post("/v1/routing/simulate", space_id=owner.space(visibility="private")), 404)
    hidden = data(owner.post("/v1/routing/resolve", run_id="label", explicit="fast"))["id"]
    refusal(agent.get(f"/v1/routing/resolutions/{hidden}"), 404)
