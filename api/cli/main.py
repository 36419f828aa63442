"""The commands. Only the one that is named is loaded, and it loads the graph's modules when it runs."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from io import TextIOWrapper

from typer import Typer

from claimgraph.api.cli.invocation import command

COMMANDS = {
    "serve": "serving.serve",
    "mcp": "mcp.mcp",
    "import": "importing.import_file",
    "why": "asking.why",
    "disputes": "asking.disputes",
    "claims": "asking.claims",
    "history": "asking.history",
    "changes": "asking.changes",
    "lineage": "tracing.lineage",
    "impact": "tracing.impact",
    "path": "tracing.path",
    "cite": "deciding.cite",
    "withdraw": "deciding.withdraw",
    "resolve": "deciding.resolve",
    "supersede": "deciding.supersede",
    "revoke": "deciding.revoke",
    "expire": "deciding.expire",
    "extract": "extracting.extract",
    "proposals": "extracting.proposals",
    "retract": "retracting.retract",
    "told": "told.told",
    "retractions": "retracting.list_retractions",
    "audit": "findings.audit",
    "sources": "source_rankings.sources",
    "export": "exporting.export",
    "delete": "deleting.delete",
    "trash": "deleting.trash",
    "retention": "deleting.retention",
    "sync": "syncing.sync",
    "paths": "syncing.paths",
    "cypher": "cypher.cypher",
    "verify": "auditing.verify",
    "checkpoint": "auditing.checkpoint",
    "bundle": "auditing.bundle",
    "backup": "backups.backup",
    "restore": "backups.restore",
    "org create": "access.create_organization",
    "space export": "moving_spaces.export_space",
    "space import": "moving_spaces.import_space",
    "key create": "access.create_key",
    "key list": "access.list_keys",
    "key revoke": "access.revoke_key",
}
GROUPS = {"org": "Organizations.", "space": "Moving a Space.", "key": "API keys."}


def application(first_word: str | None = None) -> Typer:
    """The commands that begin with this word or, if none does, all of them."""
    app = Typer(
        callback=lambda: None,  # Without one, a lone command would not be asked for by name.
        help="Evidence, the claims that rest on it, and why each is believed.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    groups = {"": app}
    for words in [each for each in COMMANDS if each.split()[0] == first_word] or COMMANDS:
        group, _, name = words.rpartition(" ")
        if group not in groups:
            groups[group] = Typer(help=GROUPS[group], no_args_is_help=True)
            app.add_typer(groups[group], name=group)
        module, function = COMMANDS[words].split(".")
        groups[group].command(name)(command(getattr(import_module(f"{__package__}.{module}"), function)))
    return app


def main() -> None:
    # Loading modules, importing and indexing make many objects and little garbage, and none matters at exit.
    gc.set_threshold(200_000, 2, 2)
    atexit.register(gc.freeze)
    # Looking for pydantic's plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Leaving by exception removes a half-written file, as it does on Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, TextIOWrapper):
        # Stored text may hold characters that this terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    application(*sys.argv[1:2])()
