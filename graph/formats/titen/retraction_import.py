"""Rebuilds retractions from the marks on imported observations, so that they can be undone and still hold."""

from collections import defaultdict
from collections.abc import Iterable

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.evidence import retractions
from claimgraph.graph.evidence.citations import RETRACTS
from claimgraph.graph.evidence.records import Observation, Retracted, Retraction
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.protocol import Edge


def adopt_retractions(tx: Transaction, caller: Caller, observations: Iterable[Observation]) -> None:
    covered: defaultdict[str, dict[str, Observation]] = defaultdict(dict)
    marks: dict[str, Retracted] = {}
    for observation in observations:
        for mark in observation.retractions or ():
            marks[mark.retraction_id] = mark
            covered[mark.retraction_id][observation.id] = observation
    stored = tx.get_many(Retraction, marks)
    for retraction_id, mark in marks.items():
        these = list(covered[retraction_id].values())
        refs = {each.source_ref for each in these if each.source_ref and mark.whole_source}
        # It takes the importer's authority, since a line could claim any.
        draft = retractions.drafted(tx, caller, sorted(refs), caller.reach, these, mark.reason)
        links = [Edge(retraction_id, RETRACTS, each.id) for each in these]
        if (earlier := stored.get(retraction_id)) is None:
            adopted = draft.but(id=retraction_id, actor_id=mark.actor_id, created_at=mark.retracted_at)
            blocks = retractions.blocks_for(adopted, refs)
            tx.emit("retraction.imported", adopted, add=[adopted, *blocks], link=links)
        elif (earlier.reach, earlier.ceiling, earlier.undone_at) == (draft.reach, draft.ceiling, None):
            known = set(earlier.source_refs or ())
            public = draft.visibility == "organization" or earlier.visibility == "private"
            grown = earlier.but(source_refs=sorted(known | refs) or None) if public else earlier
            blocks = retractions.blocks_for(grown, set(grown.source_refs or ()) - known)
            tx.emit("retraction.imported", grown, add=blocks, change=[grown], link=links)
