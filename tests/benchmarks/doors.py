"""The same few acts through each door. Times include the client's own work, in the same two cores."""

from functools import partial

from claimgraph.api.client import Client
from tests.benchmarks.bench import timed
from tests.benchmarks.workload import SUBJECT
from tests.client import data, until_whole
from tests.mcp_server.agents import over_http, over_stdio
from tests.servers import run_command

REPEATS, COMMAND_REPEATS = 30, 3


def _http(bench):
    client, workload = bench.client, bench.workload
    return {
        "observe": lambda: data(client.post("/v1/observations", workload.observation())),
        "claim": lambda: data(client.post("/v1/consolidations", workload.consolidation())),
        "compile": lambda: data(client.post("/v1/context/compile", workload.task())),
        "search": lambda: data(client.get("/v1/claims", q=workload.text(2), subject_id=SUBJECT, limit=20)),
        "why": lambda: data(client.get(f"/v1/claims/{workload.any_claim()}/explain")),
        "impact": lambda: data(client.get(f"/v1/nodes/{workload.any_observation()}/impact")),
        "disputes": lambda: data(client.get("/v1/disputes")),
        "what if": lambda: data(client.get("/v1/impact", source_ref=workload.any_source())),
    }


def _library(client, workload):
    text, about = workload.text, {"subject_id": SUBJECT}
    return {
        "observe": lambda: client.observe(text(), kind="tool_result", source=workload.any_source(), **about),
        "claim": lambda: client.claim(text(), supports=workload.any_observation(), **about),
        "compile": lambda: client.compile(text(8), max_tokens=1200, **about),
        "search": lambda: list(client.claims(text(2), limit=20, **about)),
        "why": lambda: client.why(workload.any_claim()),
        "impact": lambda: client.impact(workload.any_observation()),
        "disputes": lambda: list(client.disputes()),
        "what if": lambda: client.what_if(workload.any_source()),
    }


def _tools(agent, workload):
    return {
        "claim": lambda: agent.call("remember", statement=workload.text(), evidence=workload.text()),
        "compile": lambda: agent.call("recall", query=workload.text(8)),
        "why": lambda: agent.call("why", id=workload.any_claim()),
        "impact": lambda: agent.call("impact", id=workload.any_observation()),
        "disputes": lambda: agent.call("disputes"),
        "what if": lambda: agent.call("impact", source=workload.any_source()),
    }


def _commands(bench):
    run, workload = partial(run_command, bench.settings, check=True), bench.workload
    return {
        "start": lambda: run("--help"),
        "search": lambda: run("claims", workload.text(2), "--limit", 20),
        "why": lambda: run("why", workload.any_claim()),
        "impact": lambda: run("impact", workload.any_observation()),
        "disputes": lambda: run("disputes"),
        "what if": lambda: run("impact", "--source", workload.any_source()),
    }


def _pages(bench):
    def page(path, **query):
        until_whole(bench.client, bench.client.get(path, **query)).raise_for_status()

    workload = bench.workload
    return {
        "start": lambda: page("/"),
        "search": lambda: page("/explore/search", q=workload.text(2)),
        "why": lambda: page(f"/explore/{workload.any_claim()}"),
        "impact": lambda: page(f"/explore/{workload.any_observation()}"),
        "disputes": lambda: page("/explore/desk"),
        "what if": lambda: page("/explore/what-if", source=workload.any_source()),
    }


def _time(bench, door, acts, repeats=REPEATS):
    for name, act in acts.items():
        first, _ = timed(act)
        # A slow act is not repeated for long.
        seconds, _ = timed(act, times=max(3, min(repeats, int(3 / first))))
        bench.time_row(f"{door}: {name}", seconds, section="A call through each door")


def every_door(bench):
    workload, key = bench.workload, bench.issued["api_key"]
    with bench.serving():
        url = bench.server.url
        _time(bench, "HTTP", _http(bench))
        with Client(url, key=key, timeout=3600) as client:
            _time(bench, "Client", _library(client, workload))
        with over_http(f"{url}/mcp", key) as agent:
            _time(bench, "MCP over HTTP", _tools(agent, workload))
        _time(bench, "Explorer", _pages(bench))
    with over_stdio(bench.settings, "--principal", bench.issued["principal_id"]) as agent:
        _time(bench, "MCP on standard streams", tools := _tools(agent, workload))
        sizes = [len(call()) for call in tools.values()]
        bench.row("Size", "MCP tools' answers", f"{min(sizes):,} to {max(sizes):,} characters")
    with Client.open(bench.settings, key=key) as client:
        _time(bench, "Client in process", _library(client, workload))
    _time(bench, "Command line", _commands(bench), COMMAND_REPEATS)
