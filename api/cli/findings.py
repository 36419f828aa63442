"""`claimgraph audit`."""

from itertools import groupby
from typing import TYPE_CHECKING, Annotated

from typer import Option

from claimgraph.api.cli.invocation import Invocation, given
from claimgraph.api.cli.options import Cursor, InSpace, Subject
from claimgraph.api.cli.terminal import line, quoted, show

if TYPE_CHECKING:
    from claimgraph.graph.audit.findings import Findings
    from claimgraph.graph.evidence.nodes import NodeView

RELATED_SHOWN = 3

_WORDS = {
    "unknown_effect": ("Effects whose outcome is unknown", "in"),
    "acted_on_fallen": ("Runs that were given something that later fell", "was given"),
    "old_dispute": ("Old disputes", ""),
    "stale_source": ("Stale evidence that is still relied on", "supports"),
    "echo": ("Beliefs that cite an echo of themselves", "echo"),
    "single_origin": ("Claims with one origin", "rests on"),
}


def audit(
    cli: Invocation,
    kind: Annotated[str | None, Option(help=f"Only one kind: {', '.join(_WORDS)}.")] = None,
    subject: Subject = None,
    space: InSpace = None,
    dispute_days: Annotated[int, Option(help="A dispute is old after this many days.")] = 30,
    limit: Annotated[int, Option(help="How many findings to list. All are counted.")] = 20,
    cursor: Cursor = None,
) -> None:
    """List weak spots in what is believed, and in what was done because of it."""
    from claimgraph.graph import clock
    from claimgraph.graph.audit.findings import FindingQuery, findings

    query = given(
        FindingQuery,
        kind=kind,
        subject_id=subject,
        space_id=space,
        dispute_days=dispute_days,
        limit=limit,
        cursor=cursor,
    )
    cli.answer(cli.read(findings, query, clock.now(), about=space), _show_findings)


def _show_findings(report: "Findings") -> None:
    show(*(line(f"{count:>7,}  {_WORDS[kind][0]} ", (kind, "dim")) for kind, count in report.counts.items()))
    for kind, found in groupby(report.findings, lambda finding: finding.kind):
        heading, relation = _WORDS[kind]
        lines = [line(), line((heading, "bold"))]
        for finding in found:
            lines.append(line("  ", *_named(finding.record)))
            lines += [line(f"    {relation} ", *_named(each)) for each in finding.related[:RELATED_SHOWN]]
            if finding.related_count > RELATED_SHOWN:
                lines.append(line(f"    and {finding.related_count - RELATED_SHOWN:,} more"))
        show(*lines)
    if report.cursor:
        show("", f"There are more. Add: --cursor {report.cursor}")


def _named(node: "NodeView") -> tuple[str, tuple[str, str]]:
    source = f" from {node.source.ref or node.source.type}" if node.source else ""
    return f"{quoted(node.text)}{source} ", (node.id, "dim")
