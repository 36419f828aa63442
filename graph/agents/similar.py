"""The claims, live or fallen, that a new statement may repeat or correct."""

from typing import NamedTuple

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.context import matching
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.context.shard import Scope
from claimgraph.graph.context.words import query_terms
from claimgraph.graph.evidence.records import Claim, topic_of
from claimgraph.graph.store.reader import Reader

MOST_CONSIDERED = 50
LEAST_LIKENESS = 0.4
"""Two statements of three telling words reach this by sharing two, and not by sharing one."""


class Statement(NamedTuple):
    text: str
    subject_id: str
    project_id: str | None
    attribute: str | None
    any_subject: bool
    """The agent named none, and so it recalls from them all."""


def similar(graph: Reader, caller: Caller, index: SearchIndex, new: Statement) -> list[str]:
    """Most alike first. A claim on the same attribute counts as alike, whatever its words."""
    terms = _terms(new.text)
    scope = Scope(None if new.any_subject else new.subject_id, (new.project_id,))
    with (
        index.open(graph, caller, scope) as live,  # Those that `recall` uses.
        index.open(graph, caller, scope._replace(fallen=True)) as fallen,
    ):
        shards = live + fallen
        weights = matching.weigh(shards, sorted(terms))
        matches = matching.matches_by_words(
            shards, weights, MOST_CONSIDERED, lambda _: True, lambda _: False, graph.patience
        )
    best = [node.id for _, node, _ in matching.best_of(matches, MOST_CONSIDERED)]
    claims = list(graph.get_many(Claim, best).values())
    if new.attribute:
        topic = topic_of(new.subject_id, new.project_id, new.attribute)
        claims += graph.find(Claim, "topic", [topic], caller.sight)[-MOST_CONSIDERED:]

    def likeness(claim: Claim) -> float:
        if same_words(claim.statement, new.text):
            return 3
        theirs = _terms(claim.statement)
        shared = 2 * len(terms & theirs) / (len(terms) + len(theirs) or 1)
        return shared + (
            new.attribute is not None
            and (claim.subject_id, claim.attribute) == (new.subject_id, new.attribute)
        )

    ranked = {
        (likeness(claim), claim.created_at, claim.id)
        for claim in claims
        if claim.project_id == new.project_id
        and caller.sees(claim)
        and not (claim.in_trash or claim.erased_at)
    }
    return [claim_id for alike, _, claim_id in sorted(ranked, reverse=True) if alike >= LEAST_LIKENESS]


def same_words(one: str, other: str) -> bool:
    """Letter case counts: in a path or a name it may be the whole correction."""
    return one.rstrip(". \n").split() == other.rstrip(". \n").split()


def _terms(text: str) -> set[str]:
    return set(query_terms(text, whole_words=True).wanted)
