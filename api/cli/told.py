"""`claimgraph told`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from claimgraph.api.cli.invocation import Invocation, given
from claimgraph.api.cli.options import Cursor, Subject
from claimgraph.api.cli.terminal import line, quoted, show, styled
from claimgraph.graph.wording import counted

if TYPE_CHECKING:
    from claimgraph.graph.context.manifests import StoredPack
    from claimgraph.graph.context.told import Tellings


def told(
    cli: Invocation,
    words: Annotated[
        list[str] | None, Argument(help="Words in the task or an item, or a context's id.")
    ] = None,
    principal: Annotated[str | None, Option(help="Only what this principal was told.")] = None,
    run: Annotated[str | None, Option(help="Only what this run was told, by its id or label.")] = None,
    claim: Annotated[str | None, Option(metavar="ID", help="Only contexts that held this claim.")] = None,
    subject: Subject = None,
    since: Annotated[str | None, Option(help="From this time.")] = None,
    until: Annotated[str | None, Option(help="Up to this time.")] = None,
    limit: Annotated[int, Option(help="At most this many.")] = 100,
    cursor: Cursor = None,
) -> None:
    """Find who was told what, and what has become of it since."""
    from claimgraph.graph.context.manifests import read_back
    from claimgraph.graph.context.records import Manifest
    from claimgraph.graph.context.told import ToldQuery, told

    text = " ".join(words or ()) or None
    if text and text.startswith(f"{Manifest.prefix}_"):
        cli.answer(cli.read(read_back, text, about=text), _show_context)
        return
    who = {"principal_id": principal, "run_id": run, "claim_id": claim, "subject_id": subject}
    query = given(ToldQuery, q=text, since=since, until=until, limit=limit, cursor=cursor, **who)
    cli.answer(cli.read(told, query, about=claim or run), _show_tellings)


def _show_tellings(found: "Tellings") -> None:
    for each in found.contexts:
        run = f", in the run {quoted(each.run_id)}" if each.run_id else ""
        what = "was told:" if each.items else "was told nothing."
        show(
            line((f"{each.created_at}  {each.context_id}", "dim")),
            f"{each.actor_id}{run}, asked {quoted(each.query)} and {what}",
            *(line(f"  {item.claim}  ", ("now ", "dim"), styled(item.status_now)) for item in each.items),
            "",
        )
    more = f" There are more: add --cursor {found.cursor}" if found.cursor else ""
    show(f"{counted(len(found.contexts), 'context')}. View: {found.view}.{more}")


def _show_context(pack: "StoredPack") -> None:
    since = {change.id: change.after for change in pack.changes}
    show(f"{pack.actor_id} asked {quoted(pack.query)} at {pack.created_at}, and was told:")
    for item in pack.items:
        now = since.get(item.claim_id)
        score = f" · score {item.score}" if item.score_components else ""
        facts = f"    {item.claim_id}{score} · then {item.status}, {item.trust}"
        show(
            f"  {item.claim}",
            line((facts, "dim"), (f" · now {now.status}, {now.trust}" if now else "", "bold")),
        )
    left_out = ", ".join(f"{len(ids):,} by {reason}" for reason, ids in pack.omitted.items()) or "nothing"
    show(f"It used {pack.budget.used_tokens:,} of {pack.budget.max_tokens:,} tokens. Left out: {left_out}.")
