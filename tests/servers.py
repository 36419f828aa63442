"""Real servers for tests: in a thread where speed matters, and as a process where it must be killed."""

import os
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import uvicorn

from claimgraph.api.app import Service
from claimgraph.api.wire.connection import Connection
from claimgraph.graph.access.organizations import NewOrganization

COMMAND = str(Path(sys.executable).with_name("claimgraph"))


@contextmanager
def serving_in_thread(settings):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(
            uvicorn.Config(Service(settings.open_graph()), http=Connection, log_level="warning")
        )
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def new_owner_in(graph):
    """The owner key of a new organization, as `Client` takes it."""
    return asdict(graph.create_organization(NewOrganization(name="Test")))


def new_owner(settings):
    with settings.open_graph() as graph:
        return new_owner_in(graph)


def root_of(settings, org_id):
    return Path(settings.roots[0].replace("{org}", org_id))


def environment(settings):
    """This process's environment, with a store's settings in place of any that the developer has."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CLAIMGRAPH_")}
    return inherited | settings.as_environment() | {"COLUMNS": "200"}


def run_command(settings, *arguments, **options):
    return subprocess.run(
        [COMMAND, *map(str, arguments)], env=environment(settings), capture_output=True, text=True, **options
    )


@contextmanager
def serving_as_process(settings, *arguments, command=(COMMAND,), **options):
    """Gives the process, with its `url` and all that it printed on starting as `greeting`."""
    command = [*command, "serve", "--port", "0", *arguments]
    with subprocess.Popen(
        command, env=environment(settings), stdout=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            process.greeting = ""
            for line in process.stdout:
                process.greeting += line
                if listening := re.search(r"Listening on (http://\S+)", line):
                    process.url = listening[1]
                    break
            else:
                raise AssertionError(f"The server did not start:\n{process.greeting}")
            yield process
        finally:
            process.terminate()
