import base64
import os

from starlette.testclient import TestClient

from claimgraph.api.app import Service
from tests.client import Client, connected, data, http_to
from tests.clocks import ahead
from tests.pages import page, run_python
from tests.servers import new_owner, serving_as_process
from tests.waiting import eventually
from tests.work.running import in_flight, items, read, started


def test_the_how_to_page_runs_as_it_is_written(empty_store, tmp_path):
    issued, hook_key = new_owner(empty_store), f"whsec_{base64.b64encode(os.urandom(32)).decode()}"
    allowed = {"secrets": {issued["org_id"]: {"hook-key": hook_key}}, "private_hosts": ["127.0.0.1"]}

    with serving_as_process(empty_store.model_copy(update=allowed)) as server:
        how_to = page("docs/how-to-run-a-worker.md")
        run_python(how_to, tmp_path, KEY=issued["api_key"], HOOK_KEY=hook_key, CLAIMGRAPH_URL=server.url)
        with http_to(server.url) as http:
            effects = data(Client(http, issued).get("/v1/events", kind_prefix="effect."))["events"]
    assert [event["kind"] for event in effects] == [
        "effect.denied",
        "effect.started",
        "effect.unknown",
        "effect.confirmed",
    ]


def test_runs_that_fell_silent_while_the_service_was_down_are_noticed(empty_store):
    issued = new_owner(empty_store)
    with serving_as_process(empty_store) as server, connected(server.url, issued) as owner:
        busy, idle = (started(owner, heartbeat_seconds=3600) for _ in range(2))
        in_flight(owner, busy)
        data(owner.post(f"/v1/runs/{idle}/heartbeat", usage={"output_tokens": 9}))
        server.kill()
    with TestClient(Service(ahead(empty_store.open_graph(), hours=2))) as http:
        owner = Client(http, issued)
        eventually(lambda: not items(owner, "runs", status="running"))
        lapsed = read(owner, "runs", idle)
        assert (lapsed["status"], lapsed["usage"]["output_tokens"]) == ("interrupted", 9)
        assert read(owner, "runs", busy)["status"] == "unknown"
