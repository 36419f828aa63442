"""`claimgraph sources`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from claimgraph.api.cli.invocation import Invocation, given
from claimgraph.api.cli.options import InSpace, KnownAt, Subject
from claimgraph.api.cli.terminal import line, show
from claimgraph.graph.wording import counted

if TYPE_CHECKING:
    from claimgraph.graph.audit.analysis import CriticalSources, TrackRecords
    from claimgraph.graph.evidence.views import SourceView

_TALLIES = ("observations", "retracted", "supports", "contradicted", "contradicts", "overruled")


def sources(
    cli: Invocation,
    track_record: Annotated[
        bool, Option("--track-record", help="Rank by being contradicted or retracted instead.")
    ] = False,
    subject: Subject = None,
    space: InSpace = None,
    known_at: KnownAt = None,
    limit: Annotated[int, Option(help="How many sources to list.")] = 20,
) -> None:
    """Rank sources by how many claims cannot stand without them."""
    from claimgraph.graph.audit.analysis import SourceQuery, critical_sources, track_records

    query = given(SourceQuery, subject_id=subject, space_id=space, known_at=known_at, limit=limit)
    if track_record:
        cli.answer(cli.read(track_records, query, about=space), _show_track_records)
    else:
        cli.answer(cli.read(critical_sources, query, about=space), _show_critical)


def _show_critical(ranking: "CriticalSources") -> None:
    show(
        line((" claims  cannot stand without", "bold")),
        *(line(f"{each.claims:>7,}  ", *_named(each.source)) for each in ranking.sources),
        f"{len(ranking.sources):,} of {counted(ranking.total, 'such source')}, "
        f"among {counted(ranking.live_claims, 'live claim')}.",
    )


def _show_track_records(ranking: "TrackRecords") -> None:
    show(
        line(("  ".join([*_TALLIES, "source"]), "bold")),
        *(
            line(*(f"{getattr(each, name):>{len(name)},}  " for name in _TALLIES), *_named(each.source))
            for each in ranking.sources
        ),
        f"{len(ranking.sources):,} of {counted(ranking.total, 'source')}.",
    )


def _named(source: "SourceView") -> tuple[str, tuple[str, str]]:
    return source.ref or "No ref", (f" ({source.type})", "dim")
