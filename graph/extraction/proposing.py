"""Turning a rule's match or a model's suggestion into a stored proposal."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from claimgraph.graph.access.levels import TRUST_RANK, highest
from claimgraph.graph.evidence.citations import YIELDED, Relation
from claimgraph.graph.extraction import duplicates
from claimgraph.graph.extraction.duplicates import Known
from claimgraph.graph.extraction.prompt import Suggestion
from claimgraph.graph.extraction.records import Duplicate, Extraction, Proposal, ProposedSource, wording
from claimgraph.graph.extraction.rules import Match, Passage
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.store.protocol import Edge


def by_rule(tx: Transaction, extraction: Extraction, match: Match, passage: Passage) -> Proposal:
    return _drafted(
        tx,
        extraction,
        **match._asdict(),
        statement=passage[0].content.strip(),
        sources=_citing([passage], "supports"),
        trust=highest(each.trust for each in passage),
        observation_ids=[each.id for each in passage],
    )


def by_model(tx: Transaction, extraction: Extraction, said: Suggestion, shown: Sequence[Passage]) -> Proposal:
    """Any passage may have told the model what to cite, so it is no more trusted than the weakest."""
    supports, contradicts = (
        [shown[n - 1] for n in sorted(set(ns))] for ns in (said.supports, said.contradicts)
    )
    weakest = min((highest(each.trust for each in passage) for passage in shown), key=TRUST_RANK.__getitem__)
    call = extraction.calls[-1]
    return _drafted(
        tx,
        extraction,
        kind=said.kind,
        statement=said.statement,
        **({"attribute": said.attribute, "value": said.value} if _states_its_value(said) else {}),
        sources=_citing(supports, "supports") + _citing(contradicts, "contradicts"),
        trust=weakest,
        observation_ids=extraction.observation_ids,
        model=call.model,
        provider_id=call.provider_id,
        prompt_version=extraction.prompt_version,
    )


def store(
    tx: Transaction, drafts: Sequence[Proposal], claimed: Known
) -> tuple[list[Proposal], list[Duplicate]]:
    """Gives those that say something new, and what the others repeat."""
    texts = [each.statement for each in drafts]
    known = duplicates.among_proposals(tx, drafts[0], texts) | claimed if drafts else {}
    stored, repeats = [], []
    for draft in drafts:
        if earlier := known.get(said := wording(draft.statement)):
            supports = [each.observation_id for each in draft.sources if each.relation == "supports"]
            repeats.append(earlier.model_copy(update={"observation_ids": supports}))
        else:
            known[said] = Duplicate(proposal_id=draft.id)
            link = [Edge(each.observation_id, YIELDED, draft.id) for each in draft.sources]
            facts = {"extraction_id": draft.extraction_id}
            stored.append(changing.create(tx, "proposal.created", draft, facts, link=link))
    return stored, repeats


def _states_its_value(said: Suggestion) -> bool:
    """Weak models fill these fields with anything, and two stray values of one attribute are a dispute."""
    if said.attribute is None or said.value is None:
        return False
    value, statement = (str(each).casefold().replace(",", "") for each in (said.value, said.statement))
    if isinstance(said.value, int | float):
        numbers = re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?", statement)
        return isinstance(said.value, bool) or said.value in map(float, numbers)
    return value in statement


def _drafted(tx: Transaction, extraction: Extraction, **fields: Any) -> Proposal:
    beside = {"extraction_id": extraction.id, "subject_id": extraction.subject_id}
    return changing.drafted(tx, Proposal, Place.of(extraction), **beside, **fields)


def _citing(passages: Iterable[Passage], relation: Relation) -> list[ProposedSource]:
    return [ProposedSource(observation_id=each.id, relation=relation) for one in passages for each in one]
