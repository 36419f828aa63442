"""`cite`, `supersede` and `retract`. Evidence can be added to any claim; only one's own records are ended."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.agents import showing, testimony
from claimgraph.graph.agents.answers import Answer
from claimgraph.graph.agents.connection import Connection, named, require_own
from claimgraph.graph.agents.quoting import plain_id
from claimgraph.graph.agents.targets import Target
from claimgraph.graph.agents.testimony import Testimony, cited
from claimgraph.graph.errors import Conflict, Invalid
from claimgraph.graph.evidence import endings, linking, retractions
from claimgraph.graph.evidence.changes import StandingChange
from claimgraph.graph.evidence.citations import Relation, citations_in, with_sources
from claimgraph.graph.evidence.endings import Decision, Supersession, replacement_obstacle
from claimgraph.graph.evidence.linking import Attachment
from claimgraph.graph.evidence.records import COMPUTED, Belief, Claim, Evidence, Observation
from claimgraph.graph.evidence.retractions import NewRetraction
from claimgraph.graph.inputs import Identifier, Input, Prose
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.wording import counted

MOST_RETRACTED = 10_000


class Citing(Testimony):
    claim_id: Identifier = Field(description="The claim that the evidence bears on.")
    relation: Relation = Field(description="contradicts opens a dispute; qualifies only adds a caveat.")
    evidence_id: Identifier | None = Field(
        None, description="In place of new evidence: the id of a stored observation or claim."
    )


class Superseding(Input):
    claim_id: Identifier = Field(description="Your own claim that is out of date.")
    replacement_id: Identifier = Field(description="The live claim that takes its place.")
    reason: Prose | None = Field(None, description="Why. It is kept with the old claim.")


class Retracting(Target):
    reason: Prose = Field(description="Why it was wrong. Whoever meets it again is shown this.")


def cite(errand: Errand, connection: Connection, act: Citing) -> str:
    errand.caller.require_scope("claims:write")
    act.require_whole(errand.caller)
    if bool(act.evidence) == bool(act.evidence_id):
        raise Invalid('Give either "evidence" or "evidence_id".')
    return errand.write(_cite, connection, act)


def supersede(errand: Errand, connection: Connection, act: Superseding) -> str:
    errand.caller.require_scope("claims:write")
    return errand.write(_supersede, connection, act)


def retract(errand: Errand, connection: Connection, act: Retracting) -> str:
    errand.caller.require_scope("evidence:write or claims:write")
    errand.read(act.records)  # Suggesting another spelling takes too long for a write to do it.
    return errand.write(_retract, connection, act)


def replace(
    tx: Transaction, caller: Caller, old: Claim, new: Claim, reason: str | None, field: str
) -> list[Belief]:
    """Supersede one's own claim, and give the others that this moved. `field` is what named the new one."""
    require_own(caller, old)
    _require_open(old)
    if old.live and old.valid_at(tx.now) and new.valid_from > tx.now:
        raise Invalid(
            f"The new claim begins at {new.valid_from} and the old one would end now, so nothing would be "
            'recalled until then. Remember the old statement with "supersedes" and that time as "valid_to", '
            'and the new one with "valid_from" and no "supersedes".'
        )
    decision = Supersession(expected_version=old.version, superseded_by=new.id, reason=reason)
    try:
        ended = endings.supersede(tx, caller, old.id, decision)
    except Invalid as refusal:
        hint = " Call remember with supersedes, which copies that." if _differ(old, new) else ""
        raise Invalid(refusal.message.replace('"superseded_by"', f'"{field}"') + hint) from None
    return _moved(tx, ended.changes)


@contextmanager
def sources_called(fields: Sequence[str]) -> Iterator[None]:
    """A rule names the fields of an API request. The agent is told those of its own call."""
    try:
        yield
    except Invalid as refusal:
        message = refusal.message.replace('"claims[0].', '"')
        raise Invalid(
            re.sub(r'"sources\[(\d+)][.\w]*"', lambda n: f'"{fields[int(n[1])]}"', message)
        ) from None


def _cite(tx: Transaction, caller: Caller, connection: Connection, act: Citing) -> str:
    claim = named(tx, caller, Claim, act.claim_id, "claim_id")
    _require_open(claim)
    if act.evidence_id:
        source = named(tx, caller, Evidence, act.evidence_id, "evidence_id")
    else:
        citations = citations_in(with_sources(tx, [claim.id], caller.sight))[claim.id]
        source = act.among(citations, act.relation) or testimony.observe(
            tx, caller, connection, act, claim.subject_id, Place.of(claim), "cite"
        )
    with sources_called(["evidence_id" if act.evidence_id else "evidence"]):
        revised = linking.cite(tx, caller, claim.id, Attachment(sources=[cited(source, act.relation)]))
    answer = Answer(tx.head.sequence, caller)
    answer.belief(
        caller.fetch(tx, Claim, claim.id), f"{plain_id(source.id)} ({source.visibility}) {act.relation}"
    )
    answer.evidence[claim.id].add(source.id)
    if revised.echoes:
        answer.say("It is an echo, which confirms nothing: this run had already been shown the claim.")
    if not source.live:
        answer.say("That evidence is retracted or has fallen, so it counts for nothing.")
    answer.listing("Also changed:", [each for each in _moved(tx, revised.changes) if each.id != claim.id])
    return showing.record(tx, caller, connection, f"cite {claim.id}", answer)


def _supersede(tx: Transaction, caller: Caller, connection: Connection, act: Superseding) -> str:
    old = named(tx, caller, Claim, act.claim_id, "claim_id")
    new = named(tx, caller, Claim, act.replacement_id, "replacement_id")
    moved = [] if old.superseded_by == new.id else replace(tx, caller, old, new, act.reason, "replacement_id")
    now = tx.get_many(Claim, [old.id, new.id])
    answer = Answer(tx.head.sequence, caller)
    answer.belief(now[old.id], "Ended:")
    answer.belief(now[new.id], "In its place:")
    answer.listing("Also changed:", [each for each in moved if each.id != new.id])
    return showing.record(tx, caller, connection, f"supersede {old.id}", answer)


def _retract(tx: Transaction, caller: Caller, connection: Connection, act: Retracting) -> str:
    records = act.records(tx, caller)
    own = [each for each in records if each.actor_id == caller.principal_id]
    require_own(caller, (own or records)[0])
    if isinstance(claim := own[0], Claim):
        caller.require_scope("claims:write")
        decision = Decision(expected_version=claim.version, reason=act.reason)
        if claim.status not in ("expired", "revoked"):
            _require_open(claim)
        changes = endings.revoke(tx, caller, claim.id, decision).changes
        answer = Answer(tx.head.sequence, caller)
        answer.belief(caller.fetch(tx, Claim, claim.id), "Retracted:")
    elif isinstance(own[0], Observation):
        caller.require_scope("evidence:write")
        # By id, since a retraction by source would also cover what others record from it later.
        live, changes = [each.id for each in own if each.live], []
        for start in range(0, len(live), MOST_RETRACTED):
            retraction = NewRetraction(
                observation_ids=live[start : start + MOST_RETRACTED], reason=act.reason
            )
            changes += retractions.retract(tx, caller, retraction).changes
        answer = Answer(tx.head.sequence, caller)
        answer.say(f"Retracted {counted(len(live), 'observation')}." if live else "It was already retracted.")
        if len(records) > len(own):
            answer.say(
                f"Left in force, as another principal's: {counted(len(records) - len(own), 'observation')}."
            )
    else:
        raise Invalid.field(
            "id", f"names a {own[0].noun}, and only claims and observations are retracted here"
        )
    answer.listing("Changed as a result:", _moved(tx, changes))
    return showing.record(tx, caller, connection, act.task("retract"), answer)


def _differ(old: Claim, new: Claim) -> bool:
    return old.id != new.id and replacement_obstacle(old, new) is not None


def _require_open(claim: Claim) -> None:
    if claim.superseded_by:
        raise Conflict(f"That claim is no longer believed: {plain_id(claim.superseded_by)} superseded it.")
    if claim.status not in COMPUTED:
        raise Conflict(f"That claim is already {claim.status}. Remember a new one, without naming it.")


def _moved(graph: Reader, changes: Iterable[StandingChange]) -> list[Belief]:
    found = graph.get_many(Belief, {change.id for change in changes})
    return sorted(found.values(), key=lambda each: (each.live, each.id))
