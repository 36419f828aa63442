"""`claimgraph serve`."""

import os
import secrets
import socket
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from claimgraph.api.cli.access import show_issued
from claimgraph.api.cli.invocation import Invocation
from claimgraph.api.cli.terminal import show
from claimgraph.api.explorer import SECRET_VARIABLE, TICKETS_VARIABLE
from claimgraph.graph.errors import Unavailable

SECONDS_TO_DRAIN = 20
SECONDS_FOR_A_WORKER_TO_ANSWER = 60
"""Then it is killed and replaced. On a busy machine, starting alone can outlast uvicorn's five seconds."""


def serve(
    cli: Invocation,
    host: Annotated[str | None, Option(help="The address to listen on; 127.0.0.1 by default.")] = None,
    port: Annotated[int | None, Option(help="8787 by default; 0 takes any free port.")] = None,
    workers: Annotated[int | None, Option(help="How many processes serve requests; 1 by default.")] = None,
    demo: Annotated[bool, Option("--demo", help="Serve a sample story from a temporary store.")] = False,
) -> None:
    """Start the service. The first start creates an organization, and prints its owner key once."""
    from claimgraph.graph.access import organizations
    from claimgraph.graph.context.embedding import load_model

    cli.override(host=host, port=port, workers=workers)
    with ExitStack() as stack:
        # Listen first: the owner key must not be spent on a start that then fails.
        listener = stack.enter_context(_listen(cli.settings.host, cli.settings.port))
        address = f"[{cli.settings.host}]" if listener.family == socket.AF_INET6 else cli.settings.host
        url = f"http://{address}:{listener.getsockname()[1]}"
        explorer = {SECRET_VARIABLE: os.environ.get(SECRET_VARIABLE) or secrets.token_urlsafe()}
        if demo:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="claimgraph-demo-")))
            cli.override(data=folder, neo4j="", org="")
            explorer[TICKETS_VARIABLE] = str(folder)

        if cli.settings.embeddings:
            load_model(cli.settings.embedding_model)  # So that a missing model is reported here, and plainly.
        key, suggestions = None, []
        if demo:
            from claimgraph.api.demo import tell_story, things_to_try

            story = tell_story(cli.graph.store)
            if key := story.owner_key:
                suggestions = things_to_try(story, folder, url, str(key.api_key))
        elif len(cli.graph.store.organizations()) <= 1:
            key = cli.graph.write(cli.operator(create=True), organizations.first_owner_key)
        cli.close()

        def greet(_: object) -> None:
            if key:
                show("This is the organization's owner key.")
                show_issued(key)
            show(*suggestions, f"The store is {cli.settings.place}.")
            show("The explorer is at /, and the API is described at /openapi.json.")
            show(f"Listening on {url}")

        issued = {name: getattr(key, name, None) for name in ("org_id", "principal_id", "key_id", "api_key")}
        cli.answer({"url": url, "store": cli.settings.place, **issued}, greet)
        _run(cli, listener, explorer)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise Unavailable(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _run(cli: Invocation, listener: socket.socket, explorer: dict[str, str]) -> None:
    import signal
    import sys

    import uvicorn
    from uvicorn.supervisors import Multiprocess

    from claimgraph.api import logs
    from claimgraph.api.wire.connection import Connection
    from claimgraph.api.wire.metrics import SHARED_FOLDER_VARIABLE

    class Supervisor(Multiprocess):
        def terminate_all(self) -> None:
            # While it stayed open, newcomers would queue for workers that no longer accept them.
            listener.close()
            super().terminate_all()

    for name in [name for name in os.environ if name.upper().startswith("CLAIMGRAPH_")]:
        del os.environ[name]
    os.environ.update(cli.settings.as_environment() | explorer)
    config = uvicorn.Config(
        "claimgraph.api.worker:service",
        factory=True,
        workers=cli.settings.workers,
        log_config=logs.configuration(access_log=cli.settings.access_log),
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        http=Connection,
        ws="none",
        timeout_graceful_shutdown=SECONDS_TO_DRAIN,
        timeout_worker_healthcheck=SECONDS_FOR_A_WORKER_TO_ANSWER,
    )
    # uvicorn raises the signal again once it has drained. Leaving by exception removes a demo's store.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    if config.workers > 1:
        with TemporaryDirectory(prefix="claimgraph-metrics-") as pool:
            os.environ[SHARED_FOLDER_VARIABLE] = pool
            Supervisor(config, sockets=[listener]).run()
    else:
        uvicorn.Server(config).run([listener])
