"""What SIGTERM does to a server and its clients, and to a command."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import pytest

from tests.client import connected, data, observation
from tests.faults.forks import serving
from tests.faults.sockets import (
    LARGE_ANSWER,
    having_sent,
    not_reading,
    request,
    store_a_large_answer,
    store_a_long_stream,
    the_rest,
)
from tests.faults.trials import Trial
from tests.servers import environment, new_owner, serving_as_process
from tests.streams import listening
from tests.waiting import GIVE_UP_SECONDS, eventually

UNHURRIED = (
    sys.executable,
    "-c",
    "from claimgraph.api.cli import main, serving; from claimgraph.api.wire import pacing; "
    "serving.SECONDS_TO_DRAIN = pacing.SECONDS_PER_CHECK = 3600; main.main()",
)
"""Whatever held up a stop would hang the test, and a busy machine cannot fail it."""
MCP = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
REMEMBER = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "tools/call",
    "params": {
        "name": "remember",
        "arguments": {"statement": "It is lit.", "evidence": "Smoke.", "source": "Log"},
    },
}


def in_flight(client, path, body, **headers):
    """A request that a worker has begun to serve."""
    head, gap, rest = request(client, path, body, expect="100-continue", **headers).partition(b"\r\n\r\n")
    raw = having_sent(client, head + gap)
    assert raw.recv(25, socket.MSG_WAITALL) == b"HTTP/1.1 100 Continue\r\n\r\n"
    raw.sendall(rest)
    return raw


def port_is_closed(client):
    with suppress(ConnectionError), having_sent(client):
        return False
    return True


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_stop_ends_streams_refuses_newcomers_and_finishes_the_writes_in_flight(empty_store, workers):
    owner = new_owner(empty_store)
    with (
        serving_as_process(
            empty_store, "--workers", workers, command=UNHURRIED, stderr=subprocess.PIPE
        ) as server,
        connected(server.url, owner) as client,
        empty_store.open_graph() as graph,
        ExitStack() as stack,
    ):
        assert client.request("POST", "/mcp", MCP, json={**REMEMBER, "method": "tools/list"}).is_success
        streams = [stack.enter_context(listening(client, cursor="latest")) for _ in range(4)]
        with graph.store.write(client.org_id):
            writes = [in_flight(client, "/v1/observations", observation()) for _ in range(6)]
            writes.append(in_flight(client, "/mcp", REMEMBER, **MCP))
            server.terminate()
            eventually(lambda: port_is_closed(client))
            assert [list(stream) for stream in streams] == [[]] * 4
            assert server.poll() is None
        answers = [the_rest(stack.enter_context(raw)) for raw in writes]
        assert [answer[9:12] for answer in answers] == [b"201"] * 6 + [b"200"]
        assert (server.wait(GIVE_UP_SECONDS), server.stderr.read()) == (0, "")
    with serving(empty_store) as server, connected(server.url, owner) as client:
        assert len(data(client.get("/v1/observations"))["observations"]) == 7


def test_a_stop_under_load_loses_nothing(empty_store):
    with Trial(empty_store, seed=1, constants={"api.cli.serving.SECONDS_TO_DRAIN": 3600}) as trial:
        trial.under_load(trial.servers[0].process.terminate)
        assert trial.servers[0].wait() == 0
        trial.start()
        trial.check()
        assert not trial.counts["retry replayed"], "A write was stored, and not answered."


@pytest.mark.sqlite_only
def test_no_client_that_is_idle_or_deaf_holds_up_a_stop_or_is_logged(empty_store):
    owner = new_owner(empty_store)
    with (
        serving_as_process(empty_store, command=UNHURRIED, stderr=subprocess.PIPE) as server,
        connected(server.url, owner) as client,
        ExitStack() as stack,
    ):
        store_a_large_answer(client)
        with empty_store.open_graph() as graph:
            store_a_long_stream(graph, client.org_id)
        stack.enter_context(having_sent(client))
        stack.enter_context(in_flight(client, "/v1/observations", {}, content_length=1000))
        stack.enter_context(not_reading(client, LARGE_ANSWER))
        stack.enter_context(not_reading(client, "/v1/events/stream"))
        with listening(client) as stream:
            # By the time that this one has had it all, the other's buffers are full.
            latest = client.observe()
            next(event for event in stream if event["resource_id"] == latest)
            server.terminate()
            assert list(stream) == []
        assert (server.wait(GIVE_UP_SECONDS), server.stderr.read()) == (0, "")


@pytest.mark.sqlite_only
def test_workers_do_not_outlive_a_killed_supervisor(empty_store):
    owner = new_owner(empty_store)
    with (
        serving_as_process(empty_store, "--workers", "2", start_new_session=True) as server,
        connected(server.url, owner) as client,
    ):
        try:
            client.observe()
            server.kill()
            eventually(lambda: port_is_closed(client))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(("name", "file"), [("backup", "all.backup.gz"), ("export", "all.csv")])
def test_a_stopped_command_leaves_no_file_behind(empty_store, tmp_path, stop, name, file):
    new_owner(empty_store)
    (folder := tmp_path / "written").mkdir()
    stopped_at_the_flush = (
        "import os, signal; from claimgraph.api.cli.main import main; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); "  # A background job ignores it.
        f"os.fsync = lambda _: signal.raise_signal({stop.value}); main()"
    )
    command = [sys.executable, "-c", stopped_at_the_flush, name, folder / file]
    run = subprocess.run(command, env=environment(empty_store), capture_output=True, text=True)
    assert (run.returncode, run.stderr, list(folder.iterdir())) == (128 + stop, "", [])
