"""What has been said already. Only records that an observation's whole audience can read count."""

from collections.abc import Iterable

from claimgraph.graph.access.caller import audiences_containing, shelf
from claimgraph.graph.evidence.records import About, Claim, Observation
from claimgraph.graph.extraction.records import Duplicate, Proposal, saying, wording
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.reader import Reader

Known = dict[str, Duplicate]
"""By wording."""


def among_claims(graph: Reader, beside: About, texts: Iterable[str]) -> Known:
    """In any status, so that a claim that was revoked does not come back. It skims a subject's claims."""
    wanted = set(map(wording, texts))
    shelves = [shelf(beside.subject_id, audience) for audience in audiences_containing(beside)]
    here = ANYTHING.where(project_id=[beside.project_id], workspace_id=[beside.workspace_id])
    return {
        said: Duplicate(claim_id=claim_id)
        for each in (shelves if wanted else ())
        for claim_id, statement in graph.skim(Claim, ["statement"], here, by=("shelf", each))
        if (said := wording(statement)) in wanted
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
