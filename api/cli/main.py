"""The commands. Each loads the graph's modules only when it runs, so that the others start quickly."""

import sys
from io import TextIOWrapper

import typer

from claimgraph.api.cli import (
    access,
    agents,
    analysis,
    asking,
    auditing,
    backups,
    deciding,
    deleting,
    exporting,
    extracting,
    findings,
    importing,
    moving_spaces,
    recalling,
    retracting,
    serving,
    source_rankings,
    syncing,
    tracing,
)
from claimgraph.api.cli.invocation import command

app = typer.Typer(
    help="Evidence, the claims that rest on it, and why each is believed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
org = typer.Typer(help="Organizations.", no_args_is_help=True)
key = typer.Typer(help="API keys.", no_args_is_help=True)
space = typer.Typer(help="Moving a Space.", no_args_is_help=True)

app.command("serve")(command(serving.serve))
app.command("mcp")(command(agents.mcp))
app.command("import")(command(importing.import_file))
app.command("why")(command(asking.why))
app.command("disputes")(command(asking.disputes))
app.command("claims")(command(asking.claims))
app.command("history")(command(asking.history))
app.command("changes")(command(asking.changes))
app.command("lineage")(command(tracing.lineage))
app.command("impact")(command(tracing.impact))
app.command("path")(command(tracing.path))
app.command("cite")(command(deciding.cite))
app.command("withdraw")(command(deciding.withdraw))
app.command("resolve")(command(deciding.resolve))
app.command("supersede")(command(deciding.supersede))
app.command("revoke")(command(deciding.revoke))
app.command("expire")(command(deciding.expire))
app.command("extract")(command(extracting.extract))
app.command("proposals")(command(extracting.proposals))
app.command("retract")(command(retracting.retract))
app.command("told")(command(recalling.told))
app.command("retractions")(command(retracting.list_retractions))
app.command("audit")(command(findings.audit))
app.command("sources")(command(source_rankings.sources))
app.command("export")(command(exporting.export))
app.command("delete")(command(deleting.delete))
app.command("trash")(command(deleting.trash))
app.command("retention")(command(deleting.retention))
app.command("sync")(command(syncing.sync))
app.command("paths")(command(syncing.paths))
app.command("cypher")(command(analysis.cypher))
app.command("verify")(command(auditing.verify))
app.command("checkpoint")(command(auditing.checkpoint))
app.command("bundle")(command(auditing.bundle))
app.command("backup")(command(backups.backup))
app.command("restore")(command(backups.restore))
app.add_typer(org, name="org")
org.command("create")(command(access.create_organization))
app.add_typer(space, name="space")
space.command("export")(command(moving_spaces.export_space))
space.command("import")(command(moving_spaces.import_space))
app.add_typer(key, name="key")
key.command("create")(command(access.create_key))
key.command("list")(command(access.list_keys))
key.command("revoke")(command(access.revoke_key))


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        # Stored text may hold characters that this terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    app()
