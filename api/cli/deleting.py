"""Commands that delete records, and that set how long they are kept."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from claimgraph.api.cli.invocation import Invocation, given, without_limit
from claimgraph.api.cli.options import DryRun, Reason, RecordId
from claimgraph.api.cli.terminal import quoted, show
from claimgraph.graph.errors import Invalid
from claimgraph.graph.wording import counted

if TYPE_CHECKING:
    from claimgraph.graph.erasure.deleting import Deleted, Preview
    from claimgraph.graph.erasure.preview import Listed, Remains
    from claimgraph.graph.erasure.retention import Swept
    from claimgraph.graph.evidence.changes import StandingChange

_DONE = {
    "unlink": "unlinked",
    "archive": "archived",
    "trash": "put in the trash",
    "secure": "erased for good",
}


def delete(
    cli: Invocation,
    record_id: RecordId,
    mode: Annotated[
        str | None, Option(help="unlink, archive, trash or secure. Without it, a preview.")
    ] = None,
    reason: Reason = None,
    dry_run: DryRun = False,
) -> None:
    """Show what depends on a record, or delete it. A secure deletion cannot be undone."""
    from claimgraph.graph.erasure import deleting

    if mode is None:
        cli.answer(cli.read(deleting.preview_of, record_id, about=record_id), _show_preview)
        return
    asked = given(deleting.Deletion, mode=mode, reason=reason, dry_run=dry_run)
    caller = cli.operator(record_id)
    cli.answer(cli.graph.perform(caller, deleting.delete, record_id, asked), _show_deleted)


def trash(
    cli: Invocation,
    restore: Annotated[str | None, Option(metavar="ID", help="Take this record out of the trash.")] = None,
) -> None:
    """List what is in the trash, or take a record out of it."""
    from claimgraph.graph.access.paging import Page
    from claimgraph.graph.erasure import putting_away

    if restore:
        restored = cli.write(putting_away.restore, restore, about=restore)
        cli.answer(restored, lambda _: show(f"Restored {restore}.", *_moves(restored.changes)))
        return
    listing = cli.read(putting_away.in_trash, without_limit(Page()))
    lines = [f"{each.id}  {each.type}  {each.trashed_at}" for each in listing.items]
    cli.answer(listing, lambda _: show(*lines or ["The trash is empty."]))


def retention(
    cli: Invocation,
    periods: Annotated[
        list[str] | None, Option("--set", metavar="CLASS=DAYS", help="Or CLASS=forever. Repeatable.")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Set how long each class of record is kept, and erase what has expired."""
    from claimgraph.graph.erasure import retention as rules

    days, keep = {}, []
    for period in periods or ():
        name, _, length = (part.strip().lower() for part in period.partition("="))
        if name not in rules.CLASSES:
            raise Invalid(f'There is no class "{name}". There are: {", ".join(rules.CLASSES)}.')
        if length == "forever":
            keep.append(name)
        elif length.isdecimal() and len(length) < 10:
            days[name] = int(length)
        else:
            raise Invalid(f"--set takes a number of days, as in {name}=90, or {name}=forever.")
    caller = cli.operator()
    if not dry_run:
        cli.write(rules.set_policy, given(rules.PolicyChange, days=days, keep=keep))
    asked = given(rules.Sweep, days=days, keep=keep, dry_run=True) if dry_run else rules.Sweep()
    cli.answer(cli.graph.perform(caller, rules.apply, asked), _show_swept)


def _show_preview(preview: "Preview") -> None:
    ways = (
        f"Delete it with --mode {' or '.join(preview.allowed)}."
        if preview.allowed
        else "It cannot be deleted."
    )
    show(
        f"{preview.id} ({preview.type}). Nothing has been changed. {ways}",
        *_listed("These depend on it:", preview.dependants),
        *_remains(preview, "A secure deletion would erase:"),
    )


def _show_deleted(deleted: "Deleted") -> None:
    verb = "would be" if deleted.dry_run else "was"
    show(
        f"{deleted.id} {verb} {_DONE[deleted.mode]}.",
        *_moves(deleted.changes),
        *_remains(deleted, "It would erase:" if deleted.dry_run else "Erased:"),
    )


def _remains(remains: "Remains", heading: str) -> list[str]:
    return [
        *_listed(heading, remains.erased),
        *_listed("These are left, and may quote it:", remains.may_quote),
        *(f"The backup of {each.created_at} holds it: {each.path}" for each in remains.backups),
        *remains.notices,
    ]


def _listed(heading: str, listed: "Listed") -> list[str]:
    lines = [f"  {each.id}  {each.type}" for each in listed.records]
    return [heading, *lines, *(["  and more"] if listed.truncated else [])] if lines else []


def _moves(changes: list["StandingChange"]) -> list[str]:
    return [
        f"  {each.id} {quoted(each.claim)}: {each.before.status}, {each.before.trust} -> "
        f"{each.after.status}, {each.after.trust}"
        for each in changes
    ]


def _show_swept(swept: "Swept") -> None:
    verb = "would expire" if swept.dry_run else "expired"
    show(
        *(
            f"{name}: kept {counted(each.days, 'day')}; {each.count:,} {verb}"
            if each.days
            else f"{name}: kept for ever"
            for name, each in swept.classes.items()
        )
    )
