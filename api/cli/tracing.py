"""Commands that follow provenance."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from claimgraph.api.cli.invocation import Invocation, given, without_limit
from claimgraph.api.cli.options import At, Cursor, KnownAt, RecordId, Subject
from claimgraph.api.cli.terminal import csv_output, show
from claimgraph.graph.errors import Invalid, NotFound
from claimgraph.graph.wording import counted

Depth = Annotated[int | None, Option(help="The most hops.")]
Limit = Annotated[int | None, Option(help="The most records; 1,000 by default.")]


def lineage(
    cli: Invocation,
    record: RecordId,
    depth: Depth = None,
    limit: Limit = None,
    cursor: Cursor = None,
    at: At = None,
    known_at: KnownAt = None,
) -> None:
    """List everything that a record came from."""
    from claimgraph.api.cli.list_display import show_reached
    from claimgraph.graph.evidence import lineage

    query = given(lineage.WalkQuery, depth=depth, limit=limit, cursor=cursor, at=at, known_at=known_at)
    cli.answer(cli.read(lineage.lineage, record, query, about=record), show_reached)


def impact(
    cli: Invocation,
    record: Annotated[str | None, Argument(metavar="[ID]", help="The id of any record.")] = None,
    source: Annotated[str | None, Option(help="A source's reference, for a briefing on its loss.")] = None,
    subject: Subject = None,
    csv: Annotated[Path | None, Option(help="Write the briefing to this file; - prints it.")] = None,
    depth: Depth = None,
    limit: Limit = None,
    cursor: Cursor = None,
    at: At = None,
    known_at: KnownAt = None,
) -> None:
    """List everything that came of a record, or say what would fall if a source were wrong."""
    from claimgraph.api.cli.list_display import show_reached
    from claimgraph.graph.evidence import lineage

    walk = {"depth": depth, "limit": limit, "cursor": cursor, "at": at, "known_at": known_at}
    if record and not (source or subject or csv):
        query = given(lineage.WalkQuery, **walk)
        cli.answer(cli.read(lineage.impact, record, query, about=record), show_reached)
    elif source and not record and all(option is None for option in walk.values()):
        _brief(cli, source, subject, csv)
    else:
        raise Invalid("Give an ID, or else --source. Only --subject and --csv go with --source.")


def path(cli: Invocation, record: RecordId, to: RecordId, known_at: KnownAt = None) -> None:
    """Show the shortest way between two records."""
    from claimgraph.api.cli.list_display import show_path
    from claimgraph.graph.evidence import lineage

    query = given(lineage.PathQuery, to=to, known_at=known_at)
    cli.answer(cli.read(lineage.path, record, query, about=record), show_path)


def _brief(cli: Invocation, source: str, subject: str | None, csv: Path | None) -> None:
    from claimgraph.api.cli.change_display import nothing_from, show_briefing
    from claimgraph.graph.evidence.briefing import BriefingQuery, brief
    from claimgraph.graph.formats.briefing_table import write_briefing

    briefing = cli.read(brief, without_limit(given(BriefingQuery, source_ref=source, subject_id=subject)))
    if not briefing.observations:
        raise NotFound(nothing_from([source], briefing.near_spellings))
    if csv is None:
        cli.answer(briefing, show_briefing)
        return
    with csv_output(csv) as stream:
        write_briefing(stream, briefing)
    if str(csv) != "-":
        cli.answer(briefing, lambda _: show(f"Wrote {counted(len(briefing.claims), 'claim')} to {csv}."))
