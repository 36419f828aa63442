import json
import signal
import subprocess
import sys

import httpx2
import pytest

from claimgraph.graph.agents.connection import SCOPES
from tests.client import data, refusal
from tests.mcp_server.agents import claim_in, line_of, observation_in, over_http, over_stdio
from tests.servers import COMMAND, environment, run_command, serving_as_process, serving_in_thread

ACCEPT = {"accept": "application/json, text/event-stream"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def message(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def post(client, body=None, path="/mcp", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return client.request("POST", path, ACCEPT | named, json=body or message("tools/list"))


def runs_told(client):
    return [each["run_id"] for each in data(client.get("/v1/context"))["contexts"]]


def remember_recall_contradict_ask_why_and_retract(agent):
    seen = {"evidence": "No cracks were found.", "evidence_kind": "imported_source", "source": "May report"}
    claim = agent.remember("The bridge is safe.", **seen)
    assert "[active, asserted" in line_of(claim, agent.call("recall", query="Is the bridge safe?"))

    against = {"evidence": "Two bearings have rusted.", "source": "The diver"}
    diver = observation_in(agent.call("cite", claim_id=claim, relation="contradicts", **against))
    assert "DISPUTED, contradicting_evidence" in line_of(claim, agent.call("recall", query="bridge"))
    assert "contradicted by" in line_of(diver, agent.call("disputes"))

    why = agent.call("why", id=claim)
    assert 'source "May report"] "No cracks were found."' in why
    assert line_of(diver, why).startswith("- contradicts")

    assert "1 claim would fall" in agent.call("impact", source="May report")
    assert "UNSUPPORTED" in line_of(claim, agent.call("retract", source="May report", reason="Wrong bridge."))
    assert claim not in agent.call("recall", query="bridge")
    assert 'RETRACTED because "Wrong bridge."' in agent.call("why", id=claim)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_whole_story_over_http(connect, key, mode):
    remember_recall_contradict_ask_why_and_retract(connect(key, mode=mode))
    assert len(set(runs_told(key))) == 1


def test_the_whole_story_over_stdio_beside_a_running_server(shared_store, owner):
    with over_stdio(shared_store, "--org", owner.org_id, mode="legacy") as agent:
        remember_recall_contradict_ask_why_and_retract(agent)

        theirs = owner.claim(owner.observe(trust="verified"))
        hidden = owner.claim(owner.observe(visibility="private"), statement="The kiln is for sale.")
        recalled = agent.call("recall", query="kiln")
        assert theirs in recalled
        assert hidden not in recalled
        assert "only your own" in agent.refusal("retract", id=theirs, reason="No.")
        assert "[active, asserted" in agent.call("remember", statement="We can fire it.", based_on=[theirs])


def test_an_empty_store_needs_no_set_up_and_keeps_memories_for_the_next_start_and_the_operator(empty_store):
    with over_stdio(empty_store) as agent:
        claim = agent.remember("The user's editor is Helix.")
    with over_stdio(empty_store) as agent:
        assert claim in agent.call("recall", query="Which editor?")

    told = json.loads(run_command(empty_store, "told", "--claim", claim, "--json").stdout)["contexts"]
    assert [(each["actor_id"], each["query"]) for each in told] == [
        ("agent", "remember"),
        ("agent", "Which editor?"),
    ]
    assert told[0]["run_id"] != told[1]["run_id"]
    with serving_as_process(empty_store) as server:
        # The agent took no key, so the first start still prints the owner's.
        secret = next(word for word in server.greeting.split() if "_sk_" in word)
        page = httpx2.get(
            f"{server.url}/explore/{claim}?view=organization",
            headers={"authorization": f"Bearer {secret}"},
            trust_env=False,
            timeout=120,
        )
        assert "Helix" in page.text


@pytest.mark.sqlite_only
@pytest.mark.parametrize("stop", [None, signal.SIGINT, signal.SIGTERM])
def test_standard_output_holds_only_protocol_until_input_ends_or_a_signal(empty_store, stop):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([COMMAND, "mcp"], env=environment(empty_store), **pipes) as process:
        print(json.dumps(message("initialize", **HELLO)), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["result"]["serverInfo"]["name"] == "claimgraph"
        if stop:
            process.send_signal(stop)
            process.wait(120)
        assert process.communicate(timeout=120)[0] == ""
    assert process.returncode == (-stop if stop else 0)


@pytest.mark.sqlite_only
def test_a_start_that_fails_says_why_on_standard_error(empty_store):
    run = run_command(empty_store, "mcp", "--visibility", "team")
    assert (run.returncode, run.stdout) == (1, "")
    assert "--visibility must be one of" in run.stderr


def test_neither_the_command_line_nor_the_service_loads_the_sdk():
    script = "import sys, claimgraph.api.cli.main, claimgraph.api.worker; print('mcp' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_connection_is_one_run_though_its_requests_reach_different_replicas(shared_store, http, key, mode):
    ports = []

    with serving_in_thread(shared_store) as replica:

        async def take_turns(request):
            ports.append(httpx2.URL(replica).port if len(ports) % 2 else http.base_url.port)
            request.url = request.url.copy_with(port=ports[-1])

        for _ in range(2):
            with over_http(
                f"{replica}/mcp", key.secret, mode, event_hooks={"request": [take_turns]}
            ) as agent:
                for _ in range(3):
                    agent.call("recall", query="kiln")

    first, second = runs_told(key)[:3], runs_told(key)[3:]
    assert len(set(ports)) == 2
    assert len(set(first)) == len(set(second)) == 1
    assert first != second


def test_a_client_with_no_session_shares_a_run_with_its_key_unless_the_url_names_one(connect, key):
    connect(key, mode="2026-07-28").call("disputes")
    connect(key, "?run=nightly").call("disputes")
    unnamed, named = runs_told(key)
    assert unnamed.startswith(f"mcp-{key.key_id}-")
    assert named == "nightly"


def test_a_session_is_of_no_use_with_another_key(owner, key, stranger):
    session = post(key, message("initialize", **HELLO)).headers["mcp-session-id"]
    assert post(key, mcp_session_id=session).status_code == 200
    for other in (owner, stranger, owner.colleague(SCOPES, principal_id=key.principal_id)):
        assert "no such session" in refusal(post(other, mcp_session_id=session), 404)
    refusal(post(key, mcp_session_id="mcp-0." + session.partition(".")[2]), 404)


def test_every_request_needs_a_key_that_is_still_good(http, owner, key):
    anonymous = http.post("/mcp", json=message("initialize", **HELLO), headers=ACCEPT)
    assert (anonymous.status_code, anonymous.headers["www-authenticate"]) == (401, "Bearer")
    assert post(key).status_code == 200
    data(owner.delete(f"/v1/keys/{key.key_id}"))
    refusal(post(key), 401)


@pytest.mark.sqlite_only
def test_the_body_limit_and_the_method_are_checked(key):
    large = message("tools/call", name="remember", arguments={"evidence": "x" * 1_100_000})
    assert "1,048,576 bytes" in refusal(post(key, large), 413)
    refusal(key.get("/mcp"), 405)
    assert '"subjct"' in refusal(post(key, path="/mcp?subjct=kiln"), 400)
    assert (
        key.request("POST", "/mcp", ACCEPT | {"content-type": "application/json"}, content="{").status_code
        == 400
    )


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "rebound.example:8787", "origin": "http://rebound.example:8787"}, 403),
        ({"origin": "http://localhost.example"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://localhost:6274"}, 200),
        ({"origin": "vscode-file://vscode-app"}, 200),
        ({"host": "memory.example"}, 200),
    ],
)
def test_a_web_site_is_refused_and_a_proxy_is_not(key, headers, status):
    assert post(key, **headers).status_code == status


@pytest.mark.sqlite_only
def test_the_tools_say_what_they_do_in_schemas_that_any_host_takes(agent):
    tools = agent.tools()
    assert {name for name, tool in tools.items() if tool.annotations.read_only_hint} == {
        *("recall", "why", "impact", "disputes")
    }
    assert {name for name, tool in tools.items() if tool.annotations.destructive_hint} == {
        "supersede",
        "retract",
    }
    assert len(tools) == 8
    for tool in tools.values():
        for field in tool.input_schema["properties"].values():
            assert field["description"]
            assert field.get("type") or field["anyOf"]
    assert claim_in(
        agent.call("remember", statement="It rains.", evidence="Rain!", supersedes="", value=None)
    )
