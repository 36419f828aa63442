"""Commands that ask about claims."""

from typing import Annotated

from typer import Argument, Option

from claimgraph.api.cli.invocation import Invocation

KnownAt = Annotated[str | None, Option(help="Answer as the graph stood at this time.")]


def why(
    cli: Invocation,
    claim: Annotated[str, Argument(metavar="ID", help="The claim's id.")],
    known_at: KnownAt = None,
    depth: Annotated[int, Option(min=1, max=40, help="How many levels of evidence to draw.")] = 6,
) -> None:
    """Show a claim's evidence, and where its status, trust and visibility come from."""
    from claimgraph.api.cli.evidence_display import show_explanation
    from claimgraph.graph.evidence.explanation import ExplainQuery, explain
    from claimgraph.graph.inputs import parse

    query, caller = parse(ExplainQuery, {"known_at": known_at}), cli.operator(about=claim)
    cli.answer(cli.graph.read(caller, explain, claim, query), lambda found: show_explanation(found, depth))


def disputes(
    cli: Invocation,
    subject: Annotated[str | None, Option(help="Only this subject's.")] = None,
    reason: Annotated[
        str | None, Option(help="contradicting_evidence, disputed_support or rival_claim.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, help="At most this many. By default, all.")] = None,
) -> None:
    """List the open disputes. The one that most rests on comes first."""
    from claimgraph.api.cli.evidence_display import show_disputes
    from claimgraph.graph.evidence.disputes import DisputeQuery, list_disputes
    from claimgraph.graph.inputs import parse

    # The operator has no need of the limit on a page's size.
    query = parse(DisputeQuery, {"subject_id": subject, "reason": reason})
    query, caller = query.model_copy(update={"limit": limit or 2**62}), cli.operator()
    cli.answer(cli.graph.read(caller, list_disputes, query), show_disputes)
