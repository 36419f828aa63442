"""What has been said already. Only records that an observation's whole audience can read count."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from threading import Lock

from claimgraph.graph.access.caller import audiences_containing, shelf
from claimgraph.graph.evidence.records import About, Claim, Observation
from claimgraph.graph.extraction.records import Duplicate, Proposal, saying, wording
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.reader import Reader

MOST_SHELVES = 16

Known = dict[str, Duplicate]
"""By wording."""


class _Shelf:
    """Its claims by a hash of their wording. It holds no text, so erasure need not reach it."""

    def __init__(self, name: str) -> None:
        self._name, self._lock = name, Lock()
        self._ids: defaultdict[int, list[str]] = defaultdict(list)
        self._last_id: str | None = None

    def candidates(self, graph: Reader, wordings: Iterable[str]) -> list[str]:
        """Only an erasure changes a statement, so catching up is reading the claims that are new."""
        with self._lock:
            new = graph.skim(Claim, ["statement"], after=self._last_id, by=("shelf", self._name))
            for claim_id, statement in new:
                self._ids[hash(wording(statement))].append(claim_id)
                self._last_id = claim_id
            return [claim_id for said in wordings for claim_id in self._ids.get(hash(said), ())]


def _recent_shelves() -> Callable[[str], _Shelf]:
    return lru_cache(MOST_SHELVES)(_Shelf)


def among_claims(graph: Reader, beside: About, texts: Iterable[str]) -> Known:
    """In any status, so that a claim that was revoked does not come back."""
    if not (wanted := set(map(wording, texts))):
        return {}
    names = {shelf(beside.subject_id, audience) for audience in audiences_containing(beside)}
    shelves = graph.memo(_recent_shelves)
    ids = [claim_id for name in sorted(names) for claim_id in shelves(name).candidates(graph, wanted)]
    here = ANYTHING.where(project_id=[beside.project_id], workspace_id=[beside.workspace_id])
    return {
        said: Duplicate(claim_id=claim_id)
        for claim_id, claim in sorted(graph.get_many(Claim, ids).items())
        if here.admits(claim) and claim.shelf in names and (said := wording(claim.statement)) in wanted
    }


def among_proposals(graph: Reader, beside: About, texts: Iterable[str]) -> Known:
    """A rejected one counts too. One that cites withdrawn evidence must not keep out a sound one."""
    found = graph.find(Proposal, "saying", {saying(beside, text) for text in texts})
    cited = graph.get_many(Observation, {s.observation_id for each in found for s in each.sources})
    return {
        wording(each.statement): Duplicate(proposal_id=each.id)
        for each in found
        if all(cited[source.observation_id].live for source in each.sources)
    }
