"""Commands that act on one claim."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from claimgraph.api.cli.invocation import Invocation, given
from claimgraph.api.cli.options import ClaimId, DryRun, Reason
from claimgraph.graph.errors import Invalid

Sources = Annotated[list[str] | None, Option(metavar="ID", help="An observation or claim. Repeatable.")]
Version = Annotated[int | None, Option(help="Refuse if the claim is not at this version.")]


def cite(
    cli: Invocation,
    claim: ClaimId,
    supports: Sources = None,
    contradicts: Sources = None,
    qualifies: Sources = None,
    reason: Reason = None,
    dry_run: DryRun = False,
) -> None:
    """Attach evidence to a claim."""
    from claimgraph.graph.evidence import linking

    sources = _sources(cli, claim, supports=supports, contradicts=contradicts, qualifies=qualifies)
    _act(cli, linking.cite, claim, given(linking.Attachment, sources=sources, reason=reason, dry_run=dry_run))


def withdraw(
    cli: Invocation,
    claim: ClaimId,
    supports: Sources = None,
    contradicts: Sources = None,
    qualifies: Sources = None,
    reason: Reason = None,
    dry_run: DryRun = False,
) -> None:
    """Take away links to a claim that were made by mistake."""
    from claimgraph.graph.evidence import linking

    sources = _sources(cli, claim, supports=supports, contradicts=contradicts, qualifies=qualifies)
    withdrawal = given(linking.Withdrawal, sources=sources, reason=reason, dry_run=dry_run)
    _act(cli, linking.withdraw, claim, withdrawal)


def resolve(
    cli: Invocation,
    claim: ClaimId,
    dismiss: Annotated[
        list[str] | None, Option(metavar="ID", help="Uphold the claim against this. Repeatable.")
    ] = None,
    reject: Annotated[bool, Option("--reject", help="Reject the claim, which revokes it.")] = False,
    reason: Reason = None,
    expected_version: Version = None,
    dry_run: DryRun = False,
) -> None:
    """Settle a dispute: uphold the claim by dismissing contradictions, or reject it."""
    from claimgraph.graph.evidence.resolution import Resolution, resolve

    if reject == bool(dismiss):
        raise Invalid("Give --dismiss ID to uphold the claim, or --reject.")
    decision = _decision(cli, claim, reason, expected_version, dry_run)
    _act(
        cli,
        resolve,
        claim,
        given(Resolution, outcome="reject" if reject else "uphold", dismiss=dismiss, **decision),
    )


def supersede(
    cli: Invocation,
    claim: ClaimId,
    by: Annotated[str, Option(metavar="ID", help="The claim that replaces it.")],
    reason: Reason = None,
    expected_version: Version = None,
    dry_run: DryRun = False,
) -> None:
    """Replace a claim with another."""
    from claimgraph.graph.evidence import endings

    decision = _decision(cli, claim, reason, expected_version, dry_run)
    _act(cli, endings.supersede, claim, given(endings.Supersession, superseded_by=by, **decision))


def revoke(
    cli: Invocation,
    claim: ClaimId,
    reason: Reason = None,
    expected_version: Version = None,
    dry_run: DryRun = False,
) -> None:
    """Withdraw a claim that was wrong."""
    from claimgraph.graph.evidence import endings

    decision = _decision(cli, claim, reason, expected_version, dry_run)
    _act(cli, endings.revoke, claim, given(endings.Decision, **decision))


def expire(
    cli: Invocation,
    claim: ClaimId,
    reason: Reason = None,
    expected_version: Version = None,
    dry_run: DryRun = False,
) -> None:
    """End a claim that was true until now."""
    from claimgraph.graph.evidence import endings

    decision = _decision(cli, claim, reason, expected_version, dry_run)
    _act(cli, endings.expire, claim, given(endings.Decision, **decision))


def _sources(cli: Invocation, claim: str, **relations: list[str] | None) -> list[dict[str, str]]:
    from claimgraph.graph.evidence.records import Claim

    named = [(source, relation) for relation, sources in relations.items() for source in sources or ()]
    if not named:
        raise Invalid("Name a source with --supports, --contradicts or --qualifies.")
    # Imported records keep any id, so a prefix does not tell which kind one is.
    claims = cli.read(lambda graph, _: graph.get_many(Claim, dict(named)), about=claim)
    return [
        {"claim_id" if each in claims else "observation_id": each, "relation": how} for each, how in named
    ]


def _decision(
    cli: Invocation, claim: str, reason: str | None, version: int | None, dry_run: bool
) -> dict[str, object]:
    from claimgraph.graph.evidence.claims import AsOf, get_claim

    if version is None:
        version = cli.read(get_claim, claim, AsOf(), about=claim).version
    return {"expected_version": version, "reason": reason, "dry_run": dry_run}


def _act(cli: Invocation, action: Callable[..., Any], claim: str, request: Any) -> None:
    from claimgraph.api.cli.change_display import show_act

    cli.answer(
        cli.write(action, claim, request, about=claim), lambda result: show_act(result, request.dry_run)
    )
