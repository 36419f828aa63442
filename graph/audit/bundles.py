"""Makes a bundle: a record's lineage as it was known at some time, with proof that the ledger held it."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import orjson
from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.events import visible_events
from claimgraph.graph.audit import checkpoints
from claimgraph.graph.audit.bundle_format import (
    Bundle,
    Details,
    ProvenEdge,
    ProvenEvent,
    ProvenRecord,
    verify_bundle,
)
from claimgraph.graph.audit.ledger_tree import LedgerTree, altered, split
from claimgraph.graph.audit.signing import private_key
from claimgraph.graph.context.records import Manifest
from claimgraph.graph.evidence.lineage import WalkBound, walk_from
from claimgraph.graph.evidence.records import Belief
from claimgraph.graph.inputs import Instant, Query
from claimgraph.graph.ledger import chain
from claimgraph.graph.store.protocol import EdgeVersion, Event, EventSearch, Version
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record


class BundleQuery(Query):
    known_at: Instant | None = Field(None, description="The lineage as the graph stood at this time.")
    limit: WalkBound = Field(10_000, description="The most records. The nearest are kept.")


class _Lineage(NamedTuple):
    size: int
    known_at: str
    truncated: bool
    records: list[ProvenRecord]
    withheld: list[str]
    edges: list[ProvenEdge]
    sequences: set[int]
    disclosed: set[int]


def bundle(errand: Errand, record_id: str, query: BundleQuery) -> Bundle:
    found = errand.read(_lineage, record_id, query, errand.now())
    key, tree = private_key(errand.outside), LedgerTree(errand, found.size)
    made = Bundle.sign(
        key,
        format="claimgraph-bundle-1",
        record_id=record_id,
        known_at=found.known_at,
        view=errand.caller.view,
        truncated=found.truncated,
        checkpoint=checkpoints.sign(errand, tree),
        records=found.records,
        withheld=found.withheld,
        edges=found.edges,
        events=[_proven(event, proof, found.disclosed) for event, proof in tree.proofs(found.sequences)],
    )
    if not verify_bundle(made, key.public_key().public_bytes_raw()).intact:
        raise altered()
    return made


def _lineage(graph: Reader, caller: Caller, record_id: str, query: BundleQuery, now: str) -> _Lineage:
    now = max(now, graph.head.at)
    known_at = graph.sequence_at(query.known_at)
    then = graph.head.sequence if known_at is None else known_at
    walked = walk_from(graph, caller, record_id, "upstream", query.limit + 1, known_at)
    ids = dict.fromkeys(list(walked.nodes)[: query.limit])
    versions = {each.record.id: each for each in graph.versions(*ids) if _stood_at(each, then)}
    withheld = _naming_the_unseen(graph, caller, [version.record for version in versions.values()])
    records = [
        ProvenRecord(label=type(v.record).__name__, body=v.body, salt=v.salt.hex(), began=v.began)
        for v in (versions[each] for each in ids if each not in withheld)
    ]
    inside = {edge[:3] for edge in walked.edges if edge.source in ids and edge.target in ids}
    links = [each for each in graph.edge_versions(ids) if each.edge[:3] in inside and _stood_at(each, then)]
    edges = [ProvenEdge(**e.edge._asdict(), salt=e.salt.hex(), began=e.began) for e in sorted(links)]
    items: list[ProvenRecord | ProvenEdge] = [*records, *edges]
    shown = {placement for item in items for placement in item.placements}
    sequences = {sequence for sequence, _ in shown}
    return _Lineage(
        graph.head.sequence,
        min(query.known_at or now, now),
        len(walked.nodes) > query.limit,
        records,
        sorted(withheld),
        edges,
        sequences,
        _disclosable(graph, caller, sequences, {digest for _, digest in shown}),
    )


def _stood_at(version: Version | EdgeVersion, sequence: int) -> bool:
    return version.began <= sequence and (version.ended is None or sequence < version.ended)


def _naming_the_unseen(graph: Reader, caller: Caller, records: Collection[Record]) -> set[str]:
    """Other answers leave such names out. A body cannot lose one and keep its digest, so it goes whole."""
    named = {record.id: set(_guarded_names(record)) for record in records}
    found = graph.get_many(Record, set().union(*named.values()))
    unseen = {record.id for record in found.values() if not caller.sees(record)}
    return {record_id for record_id, names in named.items() if names & unseen}


def _guarded_names(record: Record) -> Iterator[str]:
    if isinstance(record, Belief):
        yield from record.withdrawn_sources or ()
    if isinstance(record, Manifest):
        yield from record.given_ids
        for ids in (*record.omitted.values(), *(given.evidence_ids for given in record.items)):
            yield from ids


def _disclosable(graph: Reader, caller: Caller, sequences: Collection[int], shown: set[bytes]) -> set[int]:
    """The events that the caller could read whole, and that wrote nothing but what the bundle shows."""
    if caller.view == "organization" and not caller.confinement:
        return set(sequences)
    if not sequences or not caller.holds("events:read"):
        return set()
    search = EventSearch(sequences=sequences)
    views = {view.sequence: view for view in visible_events(graph, caller, search)}
    return {
        event.sequence
        for event, _ in graph.events(search)
        if (view := views.get(event.sequence))
        and shown.issuperset(split(event.digests))
        and (view.causation_id, view.correlation_id) == (event.causation_id, event.correlation_id)
        and view.payload | orjson.loads(event.payload or "{}") == view.payload
    }


def _proven(event: Event, proof: list[bytes], disclosed: set[int]) -> ProvenEvent:
    rest = {name: getattr(event, name) for name in Details.model_fields} | {"previous": event.previous.hex()}
    return ProvenEvent(
        sequence=event.sequence,
        at=event.at,
        hash=chain.event_hash(event).hex(),
        digests=event.digests.hex(),
        proof=[node.hex() for node in proof],
        details=Details(**rest) if event.sequence in disclosed else None,
    )
