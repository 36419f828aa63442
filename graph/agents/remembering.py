"""`remember`: evidence, a claim, the end of the claim that it corrects, and the manifest, all or none."""

from typing import Annotated, NamedTuple

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.levels import highest, narrowest, outranks
from claimgraph.graph.agents import revising, showing, testimony
from claimgraph.graph.agents.answers import Answer
from claimgraph.graph.agents.connection import GENERAL, Connection, Sharing, named, require_own, space_for
from claimgraph.graph.agents.quoting import plain_id
from claimgraph.graph.agents.similar import Statement, same_words, similar
from claimgraph.graph.agents.testimony import Testimony, cited
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence import linking
from claimgraph.graph.evidence.citations import ECHOES, citations_in, citing, with_sources
from claimgraph.graph.evidence.consolidation import Consolidation, NewClaim, Value, consolidate
from claimgraph.graph.evidence.echoes import with_echoes_marked
from claimgraph.graph.evidence.endings import replacement_obstacle
from claimgraph.graph.evidence.linking import Attachment
from claimgraph.graph.evidence.records import COMPUTED, Claim, ClaimKind, Evidence, Observation
from claimgraph.graph.inputs import Identifier, Instant, Prose
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.store.reader import Reader

MOST_SIMILAR = 5


class Remembrance(Testimony):
    statement: Prose = Field(
        description="One fact, as a sentence that makes sense without this conversation."
    )
    based_on: Annotated[list[Identifier], Field(max_length=19)] = Field(
        [], description="For a conclusion, in place of evidence: ids of the claims that support it."
    )
    attribute: Identifier | None = Field(
        None,
        description="For a fact with one value at a time, such as user.home_city. Reuse the names that "
        "answers show. Live claims that give one attribute different values dispute each other.",
    )
    value: Value | None = Field(None, description="The attribute's value, such as Oslo. Compared exactly.")
    supersedes: Identifier | None = Field(
        None, description="The id of your own claim that this one corrects."
    )
    kind: ClaimKind | None = Field(None, description="By default, semantic_fact.")
    subject: Identifier | None = Field(
        None, description="Keeps apart facts about different customers, projects and so on. Usually omitted."
    )
    valid_from: Instant | None = Field(
        None, description="When it became true, as 2026-03-04. By default, now."
    )
    valid_to: Instant | None = Field(None, description="When it stops being true, if that is known.")
    visibility: Sharing | None = Field(
        None, description="organization lets everyone read the claim and its evidence. Usually omitted."
    )
    space_id: Identifier | None = Field(None, description="The Space to keep it in. Usually omitted.")


class _Placed(NamedTuple):
    """A remembrance, with what it takes from the connection and from the claim that it supersedes."""

    new: Remembrance
    subject_id: str
    place: Place
    old: Claim | None


class _Stored(NamedTuple):
    """The claim that now holds the statement, and how that came about."""

    claim_id: str
    outcome: str
    new_evidence_id: str | None = None


def remember(errand: Errand, connection: Connection, new: Remembrance) -> str:
    errand.caller.require_scope("claims:write")
    new.require_whole(errand.caller)
    if not (new.evidence or new.based_on):
        raise Invalid.field("evidence", 'is required, unless "based_on" names the claims that this rests on')
    # The search index follows what is committed, so it is asked before the transaction.
    return errand.write(_remember, connection, new, errand.read(_similar, connection, new))


def _similar(graph: Reader, caller: Caller, connection: Connection, new: Remembrance) -> list[str]:
    new, subject_id, place, old = _placed(graph, caller, connection, new)
    any_subject = not (old or connection.subject(caller, new.subject))
    statement = Statement(new.statement, subject_id, place.project_id, new.attribute, any_subject)
    return similar(graph, caller, connection.index, statement)


def _remember(
    tx: Transaction, caller: Caller, connection: Connection, new: Remembrance, alike: list[str]
) -> str:
    placed = _placed(tx, caller, connection, new)
    claim_id, outcome, evidence_id = _store(tx, caller, connection, placed, _readable(tx, caller, alike))
    moved, old = [], placed.old
    if old and old.superseded_by != claim_id:
        moved = revising.replace(tx, caller, old, caller.fetch(tx, Claim, claim_id), None, "statement")

    claim = caller.fetch(tx, Claim, claim_id)
    answer = Answer(tx.head.sequence, caller)
    answer.belief(claim, outcome)
    # After the claim, since a model takes the first id in an answer for that of what it remembered.
    if evidence_id:
        answer.say(f"Its evidence is {plain_id(evidence_id)}.")
    if claim.live and not claim.valid_at(tx.now):
        answer.say('It is not valid now, so recall gives it only with an "at" within its dates.')
    if claim.status == "unsupported":
        answer.say("None of its supports is live, so recall will not give it. Call why for the cause.")
    if old:
        answer.belief(caller.fetch(tx, Claim, old.id), "Replaces:")
    answer.listing("Also changed:", [each for each in moved if each.id != claim.id])
    others = [each for each in _readable(tx, caller, alike) if each.id not in answer.beliefs]
    answer.listing("Similar claims:", others[:MOST_SIMILAR])
    answer.more(len(others) - MOST_SIMILAR)
    if claim.live and not old and others and not others[0].live:
        answer.say("The closest one has fallen. If yours says the same on no newer evidence, retract yours.")
    elif claim.live and any(e.live and e.actor_id == caller.principal_id for e in others[:MOST_SIMILAR]):
        answer.say("If the new claim corrects one of these, call supersede.")
    return showing.record(tx, caller, connection, "remember", answer)


def _placed(graph: Reader, caller: Caller, connection: Connection, new: Remembrance) -> _Placed:
    old = named(graph, caller, Claim, new.supersedes, "supersedes") if new.supersedes else None
    if old:
        require_own(caller, old)
        taken = {"subject": old.subject_id, "space_id": old.project_id, "visibility": old.visibility}
        for field, theirs in taken.items():
            if getattr(new, field) not in (None, theirs):
                raise Invalid.field(field, "must be left out, or be that of the claim that is superseded")
        attribute = new.attribute or (None if new.value is None else old.attribute)
        new = new.model_copy(update={"attribute": attribute, "kind": old.kind})
    if (new.attribute is None) != (new.value is None):
        raise Invalid('Give both "attribute" and "value", or neither.')
    if old:
        return _Placed(new, old.subject_id, Place.of(old), old)
    place = Place(new.visibility or connection.options.visibility or "private")
    if space := space_for(graph, caller, new.space_id):
        chosen = new.visibility or ("private" if connection.options.visibility == "private" else None)
        if chosen == "organization" != space.visibility:
            raise Invalid.field("visibility", f'may not be wider than the Space\'s, "{space.visibility}"')
        place = Place(chosen or space.visibility, space.workspace_id, space.id)
    return _Placed(new, connection.subject(caller, new.subject) or GENERAL, place, None)


def _readable(graph: Reader, caller: Caller, ids: list[str]) -> list[Claim]:
    found, reads = graph.get_many(Claim, ids), caller.holds("claims:read")
    return [found[each] for each in ids if reads or found[each].actor_id == caller.principal_id]


def _store(
    tx: Transaction, caller: Caller, connection: Connection, placed: _Placed, alike: list[Claim]
) -> _Stored:
    new, subject_id, place, old = placed
    twins = [each for each in alike if _says_the_same(each, new, tx.now)]
    here = caller.principal_id, subject_id, place
    own = [each for each in twins if (each.actor_id, each.subject_id, Place.of(each)) == here]
    if new.visibility == "organization":
        # Sharing a private claim is no echo of it, though it can only have been shown to its own author.
        twins = [each for each in twins if each in own or each.visibility != "private"]
    if old:
        twins = own = [each for each in own if each.live and not replacement_obstacle(old, each)]
    supports = [named(tx, caller, Evidence, each, f"based_on[{n}]") for n, each in enumerate(new.based_on)]
    if new.evidence:
        citations = citations_in(with_sources(tx, [each.id for each in own], caller.sight))
        for twin in sorted(own, key=lambda each: not each.live):
            if new.among(citations[twin.id], "supports") and not (supports and twin.live):
                return _Stored(twin.id, "Nothing stored. This evidence is already on record for")
        occasion = f"supersedes {old.id}"[:200] if old else "remember"
        supports.append(testimony.observe(tx, caller, connection, new, subject_id, place, occasion))
    supports = list({each.id: each for each in supports}.values())

    fields = [f"based_on[{new.based_on.index(each)}]" for each in dict.fromkeys(new.based_on)]
    with revising.sources_called([*fields, "evidence"]):
        if standing := next((each for each in own if each.status in COMPUTED), None):
            revised = linking.cite(tx, caller, standing.id, Attachment(sources=list(map(cited, supports))))
            return _Stored(
                standing.id, _ECHO if revised.echoes else "Already known. The evidence was added to"
            )
        # A copy of what the run was told would stay standing when the original falls.
        for twin in (each for each in twins if each.status in COMPUTED):
            if _only_echoes(tx, twin, supports):
                return _Stored(twin.id, _ECHO)
        made = consolidate(tx, caller, _consolidation(caller, placed, supports)).claims[0]
    if tx.notes["replayed"]:
        return _Stored(made.claim_id, "Nothing stored. This is already on record as")
    return _Stored(
        made.claim_id, f"Remembered ({made.visibility}):", supports[-1].id if new.evidence else None
    )


_ECHO = "An echo, which confirms nothing: this run had already been shown"


def _says_the_same(claim: Claim, new: Remembrance, now: str) -> bool:
    return (
        same_words(claim.statement, new.statement)
        and (
            new.attribute is None or (claim.attribute, repr(claim.value)) == (new.attribute, repr(new.value))
        )
        and (claim.valid_from == new.valid_from if new.valid_from else claim.valid_at(now))
        and new.valid_to in (None, claim.valid_to)
    )


def _only_echoes(graph: Reader, claim: Claim, supports: list[Evidence]) -> bool:
    edges = [citing(each.id, "supports", claim.id) for each in supports]
    return all(isinstance(each, Observation) for each in supports) and all(
        edge.type == ECHOES for edge in with_echoes_marked(graph, claim.id, edges, supports)
    )


def _consolidation(caller: Caller, placed: _Placed, supports: list[Evidence]) -> Consolidation:
    new, most = placed.new, testimony.trust_of(caller)
    # A default never asks for more than private supports allow. What the agent chose is checked.
    chosen = new.visibility or placed.old or placed.place.visibility == "private"
    claim = NewClaim(
        kind=new.kind or "semantic_fact",
        sources=list(map(cited, supports)),
        trust=most if outranks(highest(each.confers for each in supports), most) else None,
        visibility=narrowest(
            [placed.place.visibility, *(() if chosen else (e.visibility for e in supports))]
        ),
        **new.model_dump(include={"statement", "attribute", "value", "valid_from", "valid_to"}),
    )
    _, workspace_id, project_id = placed.place
    return Consolidation(
        subject_id=placed.subject_id, project_id=project_id, workspace_id=workspace_id, claims=[claim]
    )
