"""Making a new Space from a document: all of it, or none."""

from collections import Counter
from dataclasses import dataclass

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.levels import Visibility
from claimgraph.graph.evidence.citations import YIELDED
from claimgraph.graph.evidence.observations import require_assertable
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.formats.space.arrival import Arrival
from claimgraph.graph.formats.space.belief_import import store_beliefs
from claimgraph.graph.formats.space.document import DOMAINS, SpaceDocument
from claimgraph.graph.formats.space.note_import import read_notes
from claimgraph.graph.formats.space.observation_import import store_observations
from claimgraph.graph.formats.space.session_import import store_sessions
from claimgraph.graph.inputs import Identifier, Input
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.records import SpaceFields
from claimgraph.graph.spaces import context_packs, spaces
from claimgraph.graph.spaces.context_packs import NewPack
from claimgraph.graph.spaces.knowledge.versions import Reading
from claimgraph.graph.spaces.records import Resource, ResourceLink
from claimgraph.graph.spaces.sources.connectors import type_of
from claimgraph.graph.spaces.sources.records import SourceBinding, SourceRecord
from claimgraph.graph.spaces.spaces import NewSpace
from claimgraph.graph.store.protocol import Edge


class SpaceImport(Input):
    document: SpaceDocument
    name: Identifier | None = Field(None, description="By default, the document's.")
    visibility: Visibility = Field("private", description="Of the new Space. Nothing in it is wider.")
    workspace_id: Identifier | None = None


@dataclass(slots=True)
class ImportedSpace:
    space_id: str
    counts: dict[str, int]
    dropped: dict[str, int]
    """References to what is outside the document: `draws_on` and `attachments`."""


def import_space(errand: Errand, asked: SpaceImport) -> ImportedSpace:
    return errand.finish(_store, asked, read_notes(errand, asked.document.knowledge))


def _store(
    tx: Transaction, caller: Caller, asked: SpaceImport, readings: dict[str, Reading]
) -> ImportedSpace:
    document = asked.document
    fields = {name: getattr(document.space, name) for name in (*SpaceFields.model_fields, "type")}
    fields |= {"name": asked.name or document.space.name, "draws_on": []}
    new = NewSpace(**fields, visibility=asked.visibility, workspace_id=asked.workspace_id)
    space = spaces.create(tx, caller, new)
    arrival = Arrival(tx, caller, document, space, readings)
    arrival.dropped["draws_on"] = len(document.space.draws_on)
    for pack in document.context_packs:
        context_packs.publish(tx, caller, space.id, NewPack(entries=pack.entries))
    _store_resources(arrival)
    attached = store_sessions(arrival)
    _store_sources(arrival)
    store_beliefs(arrival, store_observations(arrival))
    if attached:
        tx.emit("space.attachments_imported", space, link=attached, visibility="internal")
    if document.space.status == "archived":
        spaces.set_status(tx, caller, space.id, "archived", Act())
    tx.emit("space.imported", space, {"format_version": document.format_version})
    counts = {part: len(getattr(document, part)) for part in ("context_packs", *DOMAINS)}
    return ImportedSpace(space.id, counts, dict(+arrival.dropped))


def _store_resources(arrival: Arrival) -> None:
    tx, ceiling = arrival.tx, arrival.caller.key.max_trust
    for entry in arrival.document.resources:
        place = arrival.place(entry)
        resource = arrival.drafted(Resource, place._replace(project_id=None), entry, ceiling=ceiling)
        changing.create(tx, "resource.created", resource)
        for name in dict.fromkeys(entry.relationships):
            link = changing.drafted(
                tx, ResourceLink, place, resource_id=resource.id, relationship=name, ceiling=ceiling
            )
            changing.create(tx, "resource.linked", link)


def _store_sources(arrival: Arrival) -> None:
    """A binding arrives archived: a document must not by itself make a path be read or a secret be sent."""
    tx, caller = arrival.tx, arrival.caller
    outdated = Counter(each.yielded_by for each in arrival.document.observations if each.stale)
    for n, entry in enumerate(arrival.document.sources):
        path, place = f"document.sources[{n}]", arrival.place(entry)
        require_assertable(caller, entry.trust, f"{path}.trust")
        binding = arrival.drafted(
            SourceBinding,
            place,
            entry,
            status="archived",
            type=type_of(entry),
            subject_id=arrival.renamed(entry.subject_id),
            ceiling=caller.key.max_trust,
        )
        changing.create(tx, "source.bound", binding, {"type": binding.type})
        for m, read in enumerate(entry.records):
            field = f"{path}.records[{m}].observation_ids"
            record = arrival.drafted(
                SourceRecord,
                place,
                read,
                binding_id=binding.id,
                subject_id=binding.subject_id,
                observation_ids=[arrival.new_id(each, field, Observation) for each in read.observation_ids],
                outdated=outdated[read.id],
            )
            origin = [Edge(binding.id, YIELDED, record.id)]
            changing.create(tx, "source.imported", record, link=origin, visibility="user-detail")
