"""`claimgraph sync`, for cron, and `claimgraph paths`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from claimgraph.api.cli.invocation import Invocation
from claimgraph.api.cli.terminal import complain, line, quoted, show
from claimgraph.graph.errors import Refusal
from claimgraph.graph.wording import counted

if TYPE_CHECKING:
    from claimgraph.graph.spaces.sources.syncing import SyncResult


def sync(
    cli: Invocation,
    binding: Annotated[str | None, Argument(metavar="[BINDING_ID]", help="By default, all.")] = None,
) -> None:
    """Read bound sources, and report what has gone stale. Exits with 1 unless every sync was complete."""
    from claimgraph.graph.spaces.sources import syncing

    caller, results = cli.operator(binding), []
    ids = [binding] if binding else [each.id for each in cli.graph.read(caller, syncing.syncable)]
    for binding_id in ids:
        try:
            results.append(cli.graph.perform(caller, syncing.sync, binding_id))
        except Refusal as refusal:
            if binding:
                raise
            complain(f"{binding_id}: {refusal.message}")
    cli.answer({"syncs": results}, lambda answer: _show_syncs(answer["syncs"]))
    if sum(result.outcome == "complete" for result in results) < len(ids):
        raise Exit(1)


def _show_syncs(results: list["SyncResult"]) -> None:
    if not results:
        show("No source was synced.")
    for result in results:
        counts = (f"{getattr(result, how):,} {how}" for how in ("added", "changed", "gone", "unchanged"))
        outcome = result.outcome, "bold green" if result.outcome == "complete" else "bold red"
        show(
            line((result.name, "bold"), f" ({result.binding_id}) ", outcome, f": {', '.join(counts)}"),
            *(f"  {problem}" for problem in result.problems),
        )
        if (stale := result.stale).observations:
            show(
                f"  {'At least ' if stale.truncated else ''}"
                f"{counted(len(stale.observations), 'stale observation')} to reconcile, "
                f"reaching {counted(len(stale.manifests), 'context')}",
                *(
                    line("  ", ("stale", "bold yellow"), f" {belief.id} {quoted(belief.text)}")
                    for belief in (*stale.claims, *stale.memories, *stale.knowledge)
                ),
            )


def paths(
    cli: Invocation, release: Annotated[str | None, Option(metavar="ID", help="Give this one up.")] = None
) -> None:
    """List the files and folders that Spaces have taken in, and whose they are."""
    from claimgraph.graph.spaces import custody

    if release:
        cli.write(custody.release, release, about=release)
    held = cli.read(custody.holdings, about=release)
    lines = [
        f"{each.id}  {each.path}  {each.visibility}, by {each.actor_id} in {each.project_id}" for each in held
    ]
    cli.answer({"paths": held}, lambda _: show(*lines, f"{counted(len(held), 'path')} taken."))
