"""`claimgraph mcp`."""

from typing import Annotated

from typer import Option

from claimgraph.api.cli.invocation import Invocation, given


def mcp(
    cli: Invocation,
    principal: Annotated[str | None, Option(help='Who the agent is; "agent" by default.')] = None,
    subject: Annotated[str | None, Option(help="The subject of calls that name none.")] = None,
    visibility: Annotated[
        str | None, Option(help="Of what it remembers: private (the default) or organization.")
    ] = None,
    run: Annotated[
        str | None, Option(help="A run's id or label. By default, each start is a new run.")
    ] = None,
) -> None:
    """Serve the MCP tools on standard input and output, as an agent that alters only its own records."""
    import asyncio
    import signal
    from logging.config import dictConfig

    from claimgraph.api import logs
    from claimgraph.api.mcp.server import serve_standard_streams
    from claimgraph.graph.agents.connection import Connection, LocalOptions, local_agent, new_label
    from claimgraph.graph.serving import ServedGraph

    options = given(LocalOptions, principal=principal, subject=subject, visibility=visibility, run=run)
    dictConfig(logs.configuration(access_log=False))
    # A graceful stop would wait on the thread that reads standard input. What was answered is on disk.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_DFL)
    with cli.settings.open_graph() as graph:
        caller = local_agent(graph.operator(cli.settings.org, create=True).org_id, options.principal)
        connection = Connection(graph.index, options, new_label())
        asyncio.run(serve_standard_streams(ServedGraph(graph), caller, connection))
