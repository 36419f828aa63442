import base64
import os
import time

import httpx

from tests.client import Client, data
from tests.pages import page, run_python
from tests.servers import new_owner, serving_as_process
from tests.work.running import in_flight, read, started


def test_the_how_to_page_runs_as_it_is_written(empty_store, tmp_path):
    issued, hook_key = new_owner(empty_store), f"whsec_{base64.b64encode(os.urandom(32)).decode()}"
    allowed = {"secrets": {issued["org_id"]: {"hook-key": hook_key}}, "private_hosts": ["127.0.0.1"]}

    with serving_as_process(empty_store.model_copy(update=allowed)) as server:
        how_to = page("docs/how-to-run-a-worker.md")
        run_python(how_to, tmp_path, KEY=issued["api_key"], HOOK_KEY=hook_key, CLAIMGRAPH_URL=server.url)
        with httpx.Client(base_url=server.url, trust_env=False, timeout=120) as http:
            effects = data(Client(http, issued).get("/v1/events", kind_prefix="effect."))["events"]
    assert [event["kind"] for event in effects] == [
        "effect.denied",
        "effect.started",
        "effect.unknown",
        "effect.confirmed",
    ]


def test_runs_that_fell_silent_while_the_service_was_down_are_noticed(empty_store):
    issued = new_owner(empty_store)
    with (
        serving_as_process(empty_store) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=120) as http,
    ):
        owner = Client(http, issued)
        busy = started(owner, heartbeat_seconds=3)
        in_flight(owner, busy)
        idle = started(owner, heartbeat_seconds=3)
        data(owner.post(f"/v1/runs/{idle}/heartbeat", usage={"output_tokens": 9}))
        server.kill()

    with (
        serving_as_process(empty_store) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=120) as http,
    ):
        owner = Client(http, issued)
        for _ in range(600):
            if (lapsed := read(owner, "runs", idle))["status"] != "running":
                break
            time.sleep(0.1)
        assert (lapsed["status"], lapsed["usage"]["output_tokens"]) == ("interrupted", 9)
        assert read(owner, "runs", busy)["status"] == "unknown"
