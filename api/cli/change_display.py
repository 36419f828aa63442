"""Changes of standing, real and supposed, for a terminal."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from rich.text import Text

from claimgraph.api.cli.terminal import line, quoted, show, styled
from claimgraph.graph.evidence.briefing import Affected, Briefing
from claimgraph.graph.evidence.changes import StandingChange, StandingView
from claimgraph.graph.evidence.endings import EndedClaim
from claimgraph.graph.evidence.linking import RevisedClaim
from claimgraph.graph.evidence.recipients import Recipient
from claimgraph.graph.evidence.retractions import RetractionResult
from claimgraph.graph.evidence.spellings import Spelling
from claimgraph.graph.wording import counted

MOST_CHANGES_SHOWN = 200

_FATES = {
    "falls": "Falls",
    "weakens": "Weakens",
    "no_longer_disputed": "Is no longer disputed",
    "stands": "Stands",
    "already_fallen": "Has already fallen",
}


def show_act(result: RevisedClaim | EndedClaim, dry_run: bool) -> None:
    _show_changes([change for change in result.changes if change.id != result.claim_id], dry_run)
    verb = "would be" if dry_run else "is"
    show(line(f"{result.claim_id} {verb} ", styled(result.status), f", at version {result.version}."))


def show_retraction(result: RetractionResult) -> None:
    _show_changes(result.changes, result.dry_run)
    done = ("restore", "Restored") if result.undone_at else ("retract", "Retracted")
    observations = counted(result.observations - result.still_retracted, "observation")
    show(
        f"This would {done[0]} {observations}. Nothing was changed."
        if result.dry_run
        else f"{done[1]} {observations}."
    )
    if result.already_retracted:
        show(f"Already out of force: {counted(result.already_retracted, 'observation')}.")
    if result.still_retracted:
        show(f"Another retraction still covers {counted(result.still_retracted, 'observation')}.")
    if result.unmatched_refs:
        show(f"Nothing has come from {', '.join(map(quoted, result.unmatched_refs))} yet.")
    if result.near_spellings:
        show(f"Spelt nearly the same, and not covered: {_spellings(result.near_spellings)}.")
    if not (result.dry_run or result.undone_at):
        show(f"To undo it: claimgraph retract --undo {result.retraction_id}")


def show_briefing(briefing: Briefing) -> None:
    for fate, affected in groupby(briefing.claims, key=lambda each: each.fate):
        show(line((f"{_FATES[fate]} ({briefing.counts[fate]:,})", "bold underline")))
        show(*(block for each in affected for block in _entry(each)), "")
    if briefing.told:
        show(line(("Who was told", "bold underline")), *map(_recipient, briefing.told), "")
    totals = ", ".join(f"{_FATES[fate].lower()}: {n:,}" for fate, n in briefing.counts.items() if n)
    source = f"{quoted(briefing.source_ref)} ({counted(briefing.observations, 'observation')})"
    show(f"If {source} were retracted: {totals or 'no claim cites it'}.")
    if briefing.already_retracted:
        show(f"Already retracted: {counted(briefing.already_retracted, 'observation')}.")
    if briefing.near_spellings:
        show(f"Spelt nearly the same, and not counted: {_spellings(briefing.near_spellings)}.")
    show(line((f"Nothing was changed. View: {briefing.view}.", "dim")))


def nothing_from(refs: Sequence[str], near: Sequence[Spelling]) -> str:
    advice = f" Did you mean {_spellings(near)}?" if near else ""
    return f"No observation comes from {' or '.join(map(quoted, refs))}.{advice}"


def _entry(affected: Affected) -> tuple[str, Text]:
    origins = [quoted(origin.ref or origin.type) for origin in affected.remaining_origins]
    if more := affected.origins_after - len(origins):
        origins.append(f"{more:,} more")
    how = " and ".join(affected.relations) or "through other claims"
    facts = f"{_move(affected.before, affected.after)} · {how} · origins left: {', '.join(origins) or 'none'}"
    return f"  {affected.claim}", line((f"    {affected.id} · {facts}", "dim"))


def _recipient(told: Recipient) -> str:
    who = told.actor_id + (f", in the run {quoted(told.run_id)}" if told.run_id else "")
    what = f"{counted(told.claims, 'claim')} of these, {told.claims_that_fall:,} of which would fall"
    return f"  {who}: {what}; {counted(told.contexts, 'context')}, the last {told.last_context_id}"


def _show_changes(changes: Sequence[StandingChange], dry_run: bool) -> None:
    shown = changes[:MOST_CHANGES_SHOWN]
    show(
        *(
            line((f"{each.id}  ", "dim"), (_move(each.before, each.after), "bold"), f"  {each.claim}")
            for each in shown
        )
    )
    if len(changes) > len(shown):
        show("... --json lists them all.")
    if moves := Counter(_move(each.before, each.after) for each in changes):
        totals = ", ".join(f"{n:,} {move}" for move, n in moves.most_common())
        show(f"{'Would change' if dry_run else 'Changed'} {counted(len(changes), 'claim')}: {totals}.")


def _move(before: StandingView, after: StandingView) -> str:
    status = after.status if before.status == after.status else f"{before.status} -> {after.status}"
    if before.trust == after.trust or "unsupported" in (before.status, after.status):
        return status
    return f"{status}, {before.trust} -> {after.trust}"


def _spellings(near: Sequence[Spelling]) -> str:
    return ", ".join(
        f"{quoted(each.source_ref)} ({counted(each.observations, 'observation')})" for each in near
    )
