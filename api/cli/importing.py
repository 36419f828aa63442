"""`claimgraph import`."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from claimgraph.api.cli import files
from claimgraph.api.cli.file_kinds import expecting
from claimgraph.api.cli.invocation import Invocation, given
from claimgraph.api.cli.terminal import progress_bar, show
from claimgraph.graph.errors import Invalid
from claimgraph.graph.wording import counted

if TYPE_CHECKING:
    from claimgraph.graph.formats.table_import import TableReport
    from claimgraph.graph.formats.titen.archive import ImportCounts

MOST_LABELS_SHOWN = 20


def _reading(description: str) -> Any:
    return Option(help=description, rich_help_panel="Reading a table")


def _storing(description: str) -> Any:
    return Option(help=description, rich_help_panel="Storing a table")


def import_file(
    cli: Invocation,
    file: Annotated[Path, Argument(help="CSV, TSV, JSON Lines, xlsx, or a Titen export.")],
    subject: Annotated[
        str | None, _storing("What the claims are about. By default, the file's name.")
    ] = None,
    trust: Annotated[str | None, _storing("unverified, asserted (the default) or verified.")] = None,
    visibility: Annotated[str | None, _storing("organization (the default), team or private.")] = None,
    workspace: Annotated[str | None, _storing("A workspace's id; needed for team visibility.")] = None,
    project: Annotated[str | None, _storing("A project's id.")] = None,
    kind: Annotated[str | None, _storing("The kind of claim; semantic_fact by default.")] = None,
    relabel: Annotated[bool | None, _storing("Apply labels that changed since the last import.")] = None,
    skipped: Annotated[Path | None, _storing("Write the rows of claims with no support to this CSV.")] = None,
    claim_column: Annotated[str | None, _reading("The column of claims.")] = None,
    evidence_column: Annotated[str | None, _reading("The column of evidence.")] = None,
    relation_column: Annotated[str | None, _reading("The column of labels.")] = None,
    source_column: Annotated[str | None, _reading("The column of sources.")] = None,
    label: Annotated[list[str] | None, _reading("What a label means, as WORD=RELATION. Repeatable.")] = None,
    sheet: Annotated[str | None, _reading("The workbook's sheet.")] = None,
    encoding: Annotated[str | None, _reading("The text's encoding, if not UTF-8.")] = None,
) -> None:
    """Load an evidence table or a Titen export. Importing a file again adds nothing."""
    from claimgraph.graph.formats.evidence_table import Columns, read_evidence, write_skipped
    from claimgraph.graph.formats.row_spool import spooled
    from claimgraph.graph.formats.table_import import Placement, import_table
    from claimgraph.graph.formats.titen.archive import is_titen_export

    files.require_rereadable(file)
    chosen = {"trust": trust, "visibility": visibility, "workspace": workspace, "project": project}
    chosen |= {"subject": subject, "kind": kind}
    if is_titen_export(file):
        reading = (claim_column, evidence_column, relation_column, source_column, label, sheet, encoding)
        if any((*chosen.values(), *reading, relabel, skipped)):
            raise Invalid(
                f"{file.name} is a Titen export, which is loaded as it is. Those flags are for tables."
            )
        _import_export(cli, file)
        return
    placement = given(Placement, **chosen | {"subject": subject or file.stem}, relabel=relabel)
    if skipped and skipped.exists() and file.exists() and skipped.samefile(file):
        raise Invalid("--skipped would overwrite the file that is being imported.")
    columns = Columns(claim_column, evidence_column, relation_column, source_column)
    meanings = {word: meaning for word, _, meaning in (each.rpartition("=") for each in label or ())}

    table = read_evidence(file, columns, sheet=sheet, encoding=encoding, labels=meanings)
    with expecting(file, "titen"), progress_bar("Importing") as progress, spooled(table) as rows:
        if not rows:
            raise Invalid(f"{file.name} has a header and no rows.")
        if skipped:
            write_skipped(skipped, [])  # A path that cannot be written is better found out now.
        caller = cli.operator(create=True)
        report = import_table(cli.graph, caller, rows, placement, progress)
        if skipped:
            write_skipped(skipped, rows.skipped())

    counts = {each.name: getattr(report, each.name) for each in fields(report)}
    place = {"subject_id": placement.subject, "visibility": placement.visibility, "trust": placement.trust}
    how = (
        f'Written as the principal "{caller.principal_id}", under the subject "{placement.subject}", '
        f"with {placement.visibility} visibility and {placement.trust} trust, to {cli.settings.place}."
    )
    cli.answer(
        counts | place | {"actor_id": caller.principal_id}, lambda _: _show_report(report, how, skipped)
    )


def _import_export(cli: Invocation, file: Path) -> None:
    from claimgraph.graph.formats.titen import archive

    with progress_bar("Importing") as progress:
        counts = archive.import_file(cli.graph, cli.operator(create=True), file, progress)
    cli.answer(counts, lambda _: _show_counts(counts, cli.settings.place))


def _show_counts(counts: "ImportCounts", place: str) -> None:
    nouns = ("claim", "observation", "project", "workspace", "membership", "key")
    stored = ", ".join(counted(getattr(counts, f"{noun}s"), noun) for noun in nouns)
    show(f"Stored {stored}. Disputed: {counts.disputed:,}.")
    show(f"Written with their own ids, authors, visibility and trust, to {place}.")
    if counts.skipped:
        show(f"Already stored: {counted(counts.skipped, 'record')}.")
    if counts.keys:
        show("Titen's keys now open this organization, with no data target. See `claimgraph key list`.")
    if counts.absent_types:
        show(f"The file has no page of {', '.join(counts.absent_types)}. Check that it is the whole export.")
    if counts.ignored_fields:
        show(f"Fields that are not known here, and were not kept: {', '.join(counts.ignored_fields)}.")


def _show_report(report: "TableReport", how: str, skipped: Path | None) -> None:
    stored = f"{counted(report.claims, 'claim')} and {counted(report.observations, 'observation')}"
    show(f"Stored {stored}. Disputed: {report.disputed:,}.", how)
    if report.unsupported:
        show(f"Unsupported, since their sources are retracted: {counted(report.unsupported, 'claim')}.")
    if report.already_stored:
        attached = counted(report.attached, "new row")
        show(f"Already stored: {counted(report.already_stored, 'claim')}, with {attached} attached.")
    if report.skipped:
        where = f"Their rows are in {skipped}." if skipped else "--skipped FILE writes out their rows."
        show(f"Skipped {counted(report.skipped, 'claim')} with no supporting evidence. {where}")
    if changed := report.changed_labels:
        fate = "applied" if changed[0].applied else "left as stored; --relabel applies them"
        show(f"{counted(len(changed), 'label')} changed since the last import, {fate}:")
        for each in changed[:MOST_LABELS_SHOWN]:
            show(f"  row {each.row}: {' and '.join(each.stored)} -> {each.table} ({each.claim_id})")
        if len(changed) > MOST_LABELS_SHOWN:
            show("  ... --json lists them all.")
    if report.disputed:
        show("Next: `claimgraph disputes` lists the disputes, and `claimgraph why ID` explains a claim.")
