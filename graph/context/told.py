"""Who was told what? Finds manifests by principal, run, claim, time and words."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from pydantic import Field

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.paging import Page
from claimgraph.graph.context.records import Manifest
from claimgraph.graph.context.words import has_all, query_terms
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.citations import RETRIEVED_INTO
from claimgraph.graph.evidence.records import Belief, BeliefStatus
from claimgraph.graph.inputs import Identifier, Instant, Prose
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.protocol import Walk
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import EVERY

_BATCH = 200


class ToldQuery(Page):
    principal_id: Identifier | None = None
    run_id: Identifier | None = Field(None, description="A run's id, or its label.")
    claim_id: Identifier | None = None
    subject_id: Identifier | None = Field(None, description="A subject, or a Space's id.")
    session_id: Identifier | None = None
    since: Instant | None = None
    until: Instant | None = None
    q: Prose | None = Field(None, description="Words that are all in the task, or all in one of the items.")


@dataclass(slots=True)
class ToldClaim:
    claim_id: str
    claim: str
    status_now: BeliefStatus


@dataclass(slots=True)
class Telling:
    context_id: str
    actor_id: str
    run_id: str | None
    subject_id: str
    query: str
    created_at: str
    items: list[ToldClaim]


@dataclass(slots=True)
class Tellings:
    contexts: list[Telling]
    cursor: str | None
    view: View


def told(graph: Reader, caller: Caller, query: ToldQuery) -> Tellings:
    if query.cursor and not ((last := graph.get(Manifest, query.cursor)) and caller.sees(last)):
        raise Invalid.field("cursor", "is not one that this list gave")
    manifests = takewhile(
        lambda each: not query.until or each.created_at <= query.until, _manifests(graph, caller, query)
    )
    wanted = query_terms(query.q, whole_words=True).wanted if query.q else None
    found: list[Telling] = []
    while len(found) <= query.limit and (batch := list(islice(manifests, _BATCH))):
        claims = graph.get_many(Belief, {given for manifest in batch for given in manifest.given_ids})
        shown = {c.id: ToldClaim(c.id, c.statement, c.status) for c in claims.values() if caller.sees(c)}
        matching = {each.claim_id for each in shown.values() if wanted and has_all(each.claim, wanted)}
        for each in batch:
            items = [shown[given] for given in each.given_ids if given in shown]
            says_it = wanted and (
                any(item.claim_id in matching for item in items) or has_all(each.task, wanted)
            )
            if (wanted is None or says_it) and each.created_at >= (query.since or ""):
                found.append(
                    Telling(
                        each.id,
                        each.actor_id,
                        each.run_id,
                        each.subject_id,
                        each.task,
                        each.created_at,
                        items,
                    )
                )
    page = found[: query.limit]
    return Tellings(page, page[-1].context_id if len(found) > query.limit else None, caller.view)


def _manifests(graph: Reader, caller: Caller, query: ToldQuery) -> Iterator[Manifest]:
    """Oldest first, by whichever edge or index narrows them most."""
    where = caller.sight.where(
        actor_id=query.principal_id, subject_id=query.subject_id, session_id=query.session_id
    )
    if query.run_id:
        runs = [*graph.get_many(Run, [query.run_id]).values(), *graph.find(Run, "label", [query.run_id])]
        # A manifest keeps the name that it was given, which may be the run's id or its label.
        names = (
            where.where(actor_id=run.actor_id, run_id=[run.id, run.label])
            if run.label
            else where.where(run_id=run.id)
            for run in runs
            if caller.sees(run)
        )
        where = Filter(tuple(clause for each in names for clause in each.clauses))
    if query.claim_id:
        caller.fetch(graph, Belief, query.claim_id)
        reached = graph.walk(Walk([query.claim_id], (RETRIEVED_INTO,), "downstream", 1, None, caller.sight))
        given = [node for node in reached.nodes.values() if isinstance(node, Manifest)]
        ids = [manifest.id for manifest in given]
        return filter(where.admits, given[ids.index(query.cursor) + 1 if query.cursor in ids else 0 :])
    principal = caller.principal_id if caller.view == "principal" else query.principal_id
    index, value = ("actor_id", principal) if principal else (EVERY, "")
    return graph.scan(Manifest, index, [value], where, after=query.cursor, expected=query.limit + 1)
