"""`claimgraph cypher`."""

from typing import Annotated, Any, cast

from rich.text import Text
from typer import Argument, Option

from claimgraph.api.cli.invocation import Invocation, given
from claimgraph.api.cli.terminal import line, show
from claimgraph.cypher.library import Analysis, library
from claimgraph.graph import clock
from claimgraph.graph.errors import Conflict, Invalid, NotFound
from claimgraph.graph.wording import counted

Row = dict[str, Any]


def cypher(
    cli: Invocation,
    name: Annotated[str | None, Argument(help="The statement to run. Without it, they are listed.")] = None,
    param: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="A parameter. Repeatable.")] = None,
    text: Annotated[bool, Option("--show", help="Print the statement, and do not run it.")] = False,
) -> None:
    """List, show and run the Cypher statements for analysts. Running one needs Neo4j."""
    known = library()
    if name is None:
        if param or text:
            raise Invalid(f"Name a statement: {', '.join(known)}.")
        cli.answer(list(known.values()), _show_library)
        return
    if (analysis := known.get(name)) is None:
        raise NotFound(f'There is no statement "{name}". There are: {", ".join(known)}.')
    if text:
        cli.answer(analysis, lambda _: print(analysis.text))
        return
    rows = _run(cli, analysis, _parameters(analysis, param or []))
    cli.answer({"name": name, "rows": rows}, lambda _: _show_rows(rows))
    if analysis.is_audit and rows:
        raise Conflict(f"The audit found {counted(len(rows), 'fault')}.")


def _parameters(analysis: Analysis, pairs: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in pairs:
        name, _, value = pair.partition("=")
        if name not in analysis.parameters or name in values or not value:
            takes = " ".join(_flags(analysis)) or "no --param"
            raise Invalid(f'"{pair}" does not fit: {analysis.name} takes {takes}.')
        values[name] = value
    for name, meaning in analysis.parameters.items():
        if name not in values and name != "org_id":
            raise Invalid(f"{analysis.name} needs --param {name}=VALUE: {meaning}.")
    return values


def _run(cli: Invocation, analysis: Analysis, values: dict[str, str]) -> list[Row]:
    if not cli.settings.neo4j:
        raise Invalid(
            "Cypher runs only on Neo4j, and this store is SQLite. Name a server with --neo4j, or copy the "
            "store to one with `claimgraph backup` and `claimgraph restore`. Here, `claimgraph why`, "
            "`disputes` and `impact` answer the same questions."
        )
    from pydantic import create_model

    from claimgraph.graph.evidence.claims import AsOf, get_claim
    from claimgraph.graph.inputs import Identifier
    from claimgraph.graph.store.neo4j.engine import Neo4jStore

    fields: dict[str, Any] = dict.fromkeys(values, Identifier)
    given(create_model("Parameters", **fields), **values)
    cli.override(org=values.get("org_id"))
    caller = cli.operator(about=values.get("claim_id"))
    if "claim_id" in values:
        # A mistyped id would otherwise look like a claim with nothing to report.
        cli.graph.read(caller, get_claim, values["claim_id"], AsOf())
    found = cast(Neo4jStore, cli.graph.store).query(analysis.text, **values | {"org_id": caller.org_id})
    return [{column: _plain(value) for column, value in record.data().items()} for record in found]


def _plain(value: Any) -> object:
    return clock.instant(value.to_native()) if hasattr(value, "to_native") else value


def _flags(analysis: Analysis) -> list[str]:
    return [f"--param {name}=VALUE" for name in analysis.parameters if name != "org_id"]


def _show_library(analyses: list[Analysis]) -> None:
    for analysis in analyses:
        show(
            line((analysis.name, "bold"), *(f" {flag}" for flag in _flags(analysis))), f"  {analysis.answers}"
        )


def _show_rows(rows: list[Row]) -> None:
    """A block for each row, since ids and sentences are too wide for a table."""
    lines: list[Text] = []
    for row in rows:
        width = max(map(len, row)) + 2
        for column, value in row.items():
            if value not in (None, []):
                shown = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
                lines.append(line((column.ljust(width), "dim"), shown))
        lines.append(line())
    show(Text("\n").join([*lines, line(f"{counted(len(rows), 'row')}.")]))
