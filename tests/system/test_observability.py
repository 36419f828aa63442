import json
import logging

import httpx
import pytest

from claimgraph.api.logs import JsonLines
from claimgraph.graph.evidence import observations
from tests.client import http_to, observation, refusal
from tests.servers import serving_as_process
from tests.system.operating import TOKEN, operator_of, scraped
from tests.waiting import eventually

PRIVATE = "marmalade"


def test_any_worker_answers_for_all_and_requests_are_not_logged(empty_store, capfd):
    settings = empty_store.model_copy(update={"operator_token": TOKEN})
    with (
        serving_as_process(settings, "--workers", "2") as server,
        http_to(server.url, headers={"connection": "close"}) as http,
    ):
        admin, workers, sent = operator_of(http), set(), 0
        while len(workers) < 2 and sent < 5000:
            workers.add(admin.get("/v1/system/diagnostics").json()["data"]["process_id"])
            sent += 1
        totals = []

        def all_are_counted():
            totals.append(scraped(admin).get(("requests_total", "system.diagnostics", "200"), 0))
            return totals[-1] >= sent

        eventually(all_are_counted)
    assert (len(workers), totals[-1], totals) == (2, sent, sorted(totals))
    assert "system.diagnostics" not in capfd.readouterr().err


@pytest.mark.parametrize(
    ("folder", "operation", "status"), [("v1/claims", "claims.get", 401), ("explore", "explorer.record", 303)]
)
def test_the_access_log_names_the_request_and_not_its_path(empty_store, capfd, folder, operation, status):
    with serving_as_process(empty_store.model_copy(update={"access_log": True})) as server:
        response = httpx.get(f"{server.url}/{folder}/{PRIVATE}?q={PRIVATE}", trust_env=False, timeout=60)
    logged = capfd.readouterr().err
    (entry,) = map(json.loads, logged.splitlines())
    assert entry == entry | {
        "request_id": response.headers["x-request-id"],
        "operation": operation,
        "status": status,
    }
    assert PRIVATE not in logged


def test_a_failure_is_logged_by_types_and_frames(owner, monkeypatch, caplog):
    def fail(tx, caller, new):
        try:
            return int(new.content)
        except ValueError as error:
            raise KeyError(new.content) from error

    monkeypatch.setattr(observations, "observe", fail)
    refusal(response := owner.post("/v1/observations", observation(content=PRIVATE)), 500)
    (line,) = map(JsonLines().format, caplog.records)
    entry = json.loads(line)
    assert (entry["request_id"], PRIVATE in line) == (response.headers["x-request-id"], False)
    assert [cause["type"] for cause in entry["exceptions"]] == ["builtins.KeyError", "builtins.ValueError"]
    assert entry["exceptions"][0]["frames"][-1].endswith(" in fail")


def test_arguments_and_other_libraries_messages_are_left_out(caplog):
    logging.getLogger("claimgraph").warning("Put off %s for %s, %d times", ValueError(PRIVATE), PRIVATE, 3)
    logging.getLogger("asyncio").error(f"Exception in callback observe({PRIVATE!r})")
    lines = list(map(JsonLines().format, caplog.records))
    assert json.loads(lines[0])["arguments"] == ["ValueError", "str", 3]
    assert (json.loads(lines[1])["logger"], PRIVATE in str(lines)) == ("asyncio", False)
