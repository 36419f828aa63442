"""Commands that propose claims, and decide on them."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from claimgraph.api.cli.invocation import Invocation, given
from claimgraph.api.cli.options import Cursor, DryRun, InSpace, Reason, Subject
from claimgraph.api.cli.terminal import complain, line, quoted, show, styled
from claimgraph.graph.errors import Invalid, Refusal
from claimgraph.graph.wording import counted

if TYPE_CHECKING:
    from claimgraph.graph.extraction.extracting import Extracted
    from claimgraph.graph.extraction.records import Proposal


def extract(
    cli: Invocation,
    observations: Annotated[list[str] | None, Argument(metavar="[ID]...", help="By default, all.")] = None,
    subject: Subject = None,
    space: InSpace = None,
    route: Annotated[str | None, Option(help="The route to a model.")] = None,
    rules_only: Annotated[bool, Option("--rules-only", help="Call no model.")] = False,
    again: Annotated[bool, Option("--again", help="Even if these were cited or read before.")] = False,
    limit: Annotated[int | None, Option(help="The most observations in one batch.")] = None,
    batches: Annotated[int, Option(min=1, help="Stop after this many.")] = 10,
    dry_run: DryRun = False,
) -> None:
    """Propose claims from observations. Stops, and exits with 1, at a batch that fails."""
    from claimgraph.graph.extraction import extracting
    from claimgraph.graph.extraction.selecting import NewExtraction

    among = {"observation_ids": observations or None, "subject_id": subject, "space_id": space}
    how = {"route": route, "rules_only": rules_only, "again": again, "limit": limit, "dry_run": dry_run}
    asked = given(NewExtraction, **among, **how)
    caller, done, problem = cli.operator(observations[0] if observations else space), [], None
    while batches and not problem:
        try:
            done.append(last := cli.graph.perform(caller, extracting.extract, asked))
        except Refusal as refusal:
            if not done:
                raise
            problem = refusal.message
            break
        if last.extraction:
            batches, problem = batches - 1, last.extraction.detail
        # A dry run marks nothing as read, so its next batch would repeat some of this one.
        if not last.cursor or (dry_run and last.extraction):
            break
        asked = asked.model_copy(update={"cursor": last.cursor})
    cli.answer({"batches": done}, lambda answer: _show_batches(answer["batches"]))
    if problem:
        complain(problem)
        raise Exit(1)


def proposals(
    cli: Invocation,
    subject: Subject = None,
    status: Annotated[str, Option(help="proposed, accepted, rejected or archived.")] = "proposed",
    limit: Annotated[int | None, Option(help="At most this many.")] = None,
    cursor: Cursor = None,
    accept: Annotated[str | None, Option(metavar="ID", help="Make a claim of this one.")] = None,
    statement: Annotated[str | None, Option(help="Accept it in these words.")] = None,
    no_value: Annotated[bool, Option("--no-value", help="Accept it without its value.")] = False,
    reject: Annotated[str | None, Option(metavar="ID", help="Turn this one down.")] = None,
    reason: Reason = None,
) -> None:
    """List proposed claims, or accept or reject one."""
    from claimgraph.graph.extraction import deciding
    from claimgraph.graph.extraction.records import Proposal
    from claimgraph.graph.managed.reading import listed

    edited = statement is not None or no_value
    if (accept and reject) or (edited and not accept) or (reason and not (accept or reject)):
        raise Invalid("Give --accept ID with any edits, or --reject ID with --reason.")
    if accept:
        edits = given(deciding.Acceptance, statement=statement, clear=["value"] * no_value, reason=reason)
        cli.answer(cli.write(deciding.accept, accept, edits, about=accept), _show_proposal)
    elif reject:
        why = given(deciding.Rejection, reason=reason)
        cli.answer(cli.write(deciding.reject, reject, why, about=reject), _show_proposal)
    else:
        query = given(deciding.ProposalQuery, subject_id=subject, status=status, limit=limit, cursor=cursor)
        cli.answer(cli.read(listed, Proposal, query), _show_list)


def _show_list(found: Any) -> None:
    for each in found.items:
        _show_proposal(each)
    more = f" For more, add --cursor {found.cursor}" if found.cursor else ""
    show(f"{counted(len(found.items), 'proposal')}.{more}")


def _show_proposal(each: "Proposal") -> None:
    show(
        line((f"{each.id}  ", "dim"), styled(each.status), f"  {quoted(each.statement)}"),
        f"  {each.kind} about {each.subject_id}, {each.trust}, from {each.proposer}",
        *([f"  {each.attribute} = {each.value!r}"] if each.attribute else []),
        *(line("  ", styled(source.relation), f" {source.observation_id}") for source in each.sources),
        *([f"  became {each.claim_id}{', with edits' * each.edited}"] if each.claim_id else []),
    )


def _show_batches(batches: list["Extracted"]) -> None:
    made = [proposal for batch in batches for proposal in batch.proposals]
    for proposal in made:
        _show_proposal(proposal)
    extractions = [batch.extraction for batch in batches if batch.extraction]
    shown = counted(sum(len(each.observation_ids) for each in extractions), "observation")
    tokens = counted(sum(call.tokens for each in extractions for call in each.calls), "token")
    skipped = Counter(reason for batch in batches for reason, ids in batch.skipped.items() for _ in ids)
    if batches[-1].dry_run:
        show(f"Dry run: {counted(len(made), 'proposal')} by rule, and {shown} for a model.")
    else:
        show(f"{counted(len(made), 'proposal')}. A model was asked about {shown}, and used {tokens}.")
    if skipped:
        show(
            "Passed over: " + ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in skipped.items()) + "."
        )
    if batches[-1].cursor:
        show("More observations are left. Run it again to go on.")
