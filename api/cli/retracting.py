"""Commands that take evidence out of force, and bring it back."""

from typing import Annotated

from typer import Argument, Option

from claimgraph.api.cli.invocation import Invocation, given, without_limit
from claimgraph.api.cli.options import DryRun, Reason, Subject
from claimgraph.graph.errors import Invalid, NotFound


def retract(
    cli: Invocation,
    observations: Annotated[list[str] | None, Argument(metavar="[ID]...", help="Observations' ids.")] = None,
    source: Annotated[list[str] | None, Option(help="Everything from this source. Repeatable.")] = None,
    subject: Subject = None,
    undo: Annotated[str | None, Option(metavar="RETRACTION_ID", help="Undo this retraction.")] = None,
    reason: Reason = None,
    dry_run: DryRun = False,
) -> None:
    """Retract observations or a whole source, and re-evaluate all that rests on them."""
    from claimgraph.api.cli.change_display import nothing_from, show_retraction
    from claimgraph.graph.evidence import retractions
    from claimgraph.graph.evidence.observations import ObservationQuery, list_observations
    from claimgraph.graph.evidence.spellings import near_spellings

    if sum(map(bool, (observations, source, undo))) != 1:
        raise Invalid(
            "Give observations' ids, or --source REF, or --undo with an id from `claimgraph retractions`."
        )
    if subject and not source:
        raise Invalid("--subject narrows a --source, and goes with nothing else.")
    if undo:
        undoing = given(retractions.Undoing, reason=reason, dry_run=dry_run)
        cli.answer(cli.write(retractions.undo, undo, undoing, about=undo), show_retraction)
        return
    named = {"observation_ids": observations or None, "source_ref": source or None, "subject_id": subject}
    new = given(retractions.NewRetraction, reason=reason, dry_run=dry_run, **named)
    # At a keyboard, a source with no observations is far more likely a slip than a precaution.
    firsts = (given(ObservationQuery, source_ref=ref, subject_id=subject, limit=1) for ref in source or ())
    if source and not any(cli.read(list_observations, first).observations for first in firsts):
        raise NotFound(nothing_from(source, cli.read(near_spellings, source)))
    operator = cli.operator(next(iter(observations or ()), None))
    cli.answer(cli.graph.perform(operator, retractions.retract_and_advise, new), show_retraction)


def list_retractions(cli: Invocation) -> None:
    """List retractions, in force and undone."""
    from claimgraph.api.cli.list_display import show_retractions
    from claimgraph.graph.access.paging import Page
    from claimgraph.graph.evidence import retractions

    cli.answer(cli.read(retractions.list_retractions, without_limit(Page())), show_retractions)
