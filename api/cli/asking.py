"""Commands that ask about claims."""

import re
from textwrap import shorten
from typing import Annotated

from typer import Argument, Option

from claimgraph.api.cli.invocation import Invocation, given, without_limit
from claimgraph.api.cli.options import At, ClaimId, Cursor, KnownAt, Subject
from claimgraph.api.cli.terminal import complain, quoted
from claimgraph.graph.errors import NotFound


def why(
    cli: Invocation,
    claim: Annotated[
        list[str],
        Argument(metavar="ID or WORDS", help="The id of a claim, memory or note, or words to find it by."),
    ],
    at: At = None,
    known_at: KnownAt = None,
    depth: Annotated[int, Option(min=1, max=40, help="How many levels of evidence to draw.")] = 6,
) -> None:
    """Show a claim's evidence, and where its status, trust and visibility come from."""
    from claimgraph.api.cli.evidence_display import show_explanation
    from claimgraph.graph.evidence.explanation import ExplainQuery, explain
    from claimgraph.graph.evidence.records import Belief

    query = given(ExplainQuery, at=at, known_at=known_at)
    claim_id = _belief_named(cli, " ".join(claim), known_at)
    found = cli.read(explain, claim_id, query, Belief, about=claim_id)
    cli.answer(found, lambda found: show_explanation(found, depth))


def _belief_named(cli: Invocation, words: str, known_at: str | None) -> str:
    """An id is itself. Words name the belief that matches them best, and the runners-up are mentioned."""
    if (cli.settings.has_store and cli.graph.store.locate(words)) or re.fullmatch(r"[a-z]+_[0-9a-f]+", words):
        return words
    from claimgraph.graph.context.finding import ClaimSearch, find_beliefs

    found = cli.read(find_beliefs, None, given(ClaimSearch, q=words, limit=4, known_at=known_at))
    if not found:
        raise NotFound(f"No claim, memory or note matches {quoted(words)}.")
    best = next((belief for belief in found if belief.statement == words), found[0])
    for other in found:
        if other is not best:
            complain(f"also matches: {other.id} {shorten(other.statement, 200, placeholder='…')}")
    return best.id


def disputes(
    cli: Invocation,
    subject: Subject = None,
    reason: Annotated[
        str | None, Option(help="contradicting_evidence, disputed_support or rival_claim.")
    ] = None,
    limit: Annotated[int | None, Option(help="At most this many. By default, all.")] = None,
) -> None:
    """List the open disputes. The one that most rests on comes first."""
    from claimgraph.api.cli.evidence_display import show_disputes
    from claimgraph.graph.evidence.disputes import DisputeQuery, list_disputes

    query = given(DisputeQuery, subject_id=subject, reason=reason, limit=limit)
    cli.answer(cli.read(list_disputes, query if limit else without_limit(query)), show_disputes)


def claims(
    cli: Invocation,
    words: Annotated[list[str] | None, Argument(help="Words to look for.")] = None,
    subject: Subject = None,
    status: Annotated[str | None, Option(help="Only in this status.")] = None,
    at: At = None,
    known_at: KnownAt = None,
    limit: Annotated[int, Option(help="At most this many.")] = 100,
    cursor: Cursor = None,
) -> None:
    """List claims: oldest first or, given words, best match first."""
    from claimgraph.api.cli.list_display import show_claims
    from claimgraph.graph.context.finding import ClaimSearch, find_claims

    when = {"at": at, "known_at": known_at, "q": " ".join(words or ()) or None}
    query = given(ClaimSearch, subject_id=subject, status=status, limit=limit, cursor=cursor, **when)
    cli.answer(cli.read(find_claims, None, query), show_claims)


def history(cli: Invocation, claim: ClaimId) -> None:
    """Show everything that happened to a claim, with who and why."""
    from claimgraph.api.cli.list_display import show_history
    from claimgraph.graph.access.paging import Page
    from claimgraph.graph.evidence.history import history_of

    cli.answer(cli.read(history_of, claim, without_limit(Page()), about=claim), show_history)


def changes(
    cli: Invocation,
    since: Annotated[str, Option(help="The earlier moment.")],
    until: Annotated[str | None, Option(help="The later moment. By default, now.")] = None,
    subject: Subject = None,
) -> None:
    """List what changed between two moments."""
    from claimgraph.api.cli.list_display import show_differences
    from claimgraph.graph.evidence.differences import DifferenceQuery, differences

    query = given(DifferenceQuery, since=since, until=until, subject_id=subject)
    cli.answer(cli.read(differences, without_limit(query)), show_differences)
