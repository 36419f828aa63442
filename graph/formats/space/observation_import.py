"""Storing a document's observations. What was retracted arrives retracted."""

from collections import defaultdict

from claimgraph.graph.evidence import observations, retractions
from claimgraph.graph.evidence.citations import RETRACTS, YIELDED
from claimgraph.graph.evidence.records import Evidence, Observation, fingerprint
from claimgraph.graph.formats.space.arrival import Arrival, as_erased
from claimgraph.graph.formats.space.document import ObservationEntry, RetractionEntry
from claimgraph.graph.inputs import json_text
from claimgraph.graph.ledger.secrets import REDACTED
from claimgraph.graph.spaces.message_evidence import citation_print
from claimgraph.graph.spaces.records import Message
from claimgraph.graph.spaces.sources.records import SourceRecord
from claimgraph.graph.store.protocol import Edge


def store_observations(arrival: Arrival) -> dict[str, Evidence]:
    """Gives them by their new ids."""
    tx, caller = arrival.tx, arrival.caller
    drafts: dict[str, Observation] = {}
    covered: defaultdict[RetractionEntry, list[str]] = defaultdict(list)
    yielded, prints = [], set()
    for n, entry in enumerate(arrival.document.observations):
        path = f"document.observations[{n}]"
        observations.require_assertable(caller, entry.trust, f"{path}.trust")
        draft = as_erased(_drafted(arrival, entry), entry.erased_at)
        if entry.yielded_by:
            origin = arrival.new_id(entry.yielded_by, f"{path}.yielded_by", Message, SourceRecord)
            yielded.append(Edge(origin, YIELDED, draft.id))
            if (identity := _identity(arrival, entry, draft, origin)) not in prints:
                prints.add(identity)
                draft = draft.but(fingerprint=identity)
        drafts[draft.id] = draft
        for mark in dict.fromkeys(entry.retractions):
            covered[mark].append(draft.id)

    # A source that was retracted there is retracted in the new Space, and nowhere else here.
    made, reach = [], caller.reach.where(project_id=arrival.space.id)
    for mark, ids in covered.items():
        these = [drafts[each] for each in ids]
        refs = sorted({each.source_ref for each in these if each.source_ref and mark.whole_source})
        retraction = retractions.drafted(tx, caller, refs, reach, these, mark.reason)
        drafts |= {
            each.id: each.but(retractions=[*(each.retractions or ()), retraction.mark]) for each in these
        }
        made.append((retraction, refs, ids))
    stored = observations.append(tx, list(drafts.values()), "observation.imported")
    for retraction, refs, ids in made:
        records = [retraction, *retractions.blocks_for(retraction, refs)]
        links = [Edge(retraction.id, RETRACTS, each) for each in ids]
        tx.emit("retraction.imported", retraction, add=records, link=links)
    if yielded:
        tx.emit("space.origins_imported", arrival.space, link=yielded, visibility="internal")
    return {each.id: each for each in stored}


def _drafted(arrival: Arrival, entry: ObservationEntry) -> Observation:
    return Observation(
        id=arrival.ids[entry.id],
        actor_id=arrival.caller.principal_id,
        **arrival.place(entry)._asdict(),
        subject_id=arrival.ids.get(entry.subject_id, entry.subject_id),
        trust=entry.trust,
        kind=entry.kind,
        content=REDACTED if entry.purged else entry.content,
        source_type=entry.source_type,
        source_ref=arrival.renamed(entry.source_ref),
        source_id=arrival.renamed(entry.source_id),
        agent_id=entry.agent_id,
        run_id=entry.run_id,
        metadata=None if entry.purged or entry.metadata is None else json_text(entry.metadata),
        occurred_at=entry.occurred_at,
        ingested_at=arrival.tx.now,
        stale=entry.stale or None,
        purged=bool(entry.purged or entry.erased_at) or None,
    )


def _identity(arrival: Arrival, entry: ObservationEntry, draft: Observation, origin: str) -> str | None:
    """So that citing the message, or syncing the source, again finds this and revives nothing."""
    if entry.erased_at:
        return None
    if arrival.types[str(entry.yielded_by)] is Message:
        return citation_print(origin, draft)
    reconciled = entry.stale and entry.retractions
    return None if entry.purged or reconciled else fingerprint(origin, draft.content)
