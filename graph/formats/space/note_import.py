"""A document's notes. Their text is stored, and no file is read or written."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress

from claimgraph.graph.access.errand import Errand
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.citations import YIELDED
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.formats.space.arrival import Arrival, as_erased
from claimgraph.graph.formats.space.document import NoteEntry
from claimgraph.graph.managed import changing
from claimgraph.graph.spaces.custody import Custody
from claimgraph.graph.spaces.knowledge import versions
from claimgraph.graph.spaces.knowledge.files import LARGEST_NOTE, SUFFIXES
from claimgraph.graph.spaces.knowledge.records import PROPOSES, FileVersion, KnowledgeItem, Revision
from claimgraph.graph.spaces.knowledge.versions import Reading
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.records import Record


def read_notes(errand: Errand, entries: Sequence[NoteEntry]) -> dict[str, Reading]:
    """A later revision writes to a note's path, so it must be one that indexing could have given."""
    custody, readings = Custody(errand), {}
    for n, entry in enumerate(entries):
        field, path = f"document.knowledge[{n}]", posixpath.normpath(entry.path)
        with suppress(Invalid):  # Outside the roots, it is refused whenever it is used.
            # The guard on a trusted note's file goes by path, so a file must not get a second spelling.
            path = custody.name(path)
        hidden = not path.startswith("/") and any(part.startswith(".") for part in path.split("/"))
        if hidden or not path.lower().endswith(SUFFIXES):
            raise Invalid.field(f"{field}.path", "must be that of a Markdown file that is not hidden")
        if len(entry.text.encode()) > LARGEST_NOTE:
            raise Invalid.field(f"{field}.text", f"must be at most {LARGEST_NOTE:,} bytes")
        readings[entry.id] = Reading.of(path, entry.text)
    return readings


def note_from(
    arrival: Arrival, entry: NoteEntry, path: str, fields: dict[str, object]
) -> tuple[KnowledgeItem, list[Record], list[Edge]]:
    tx, place, reading = arrival.tx, arrival.place(entry), arrival.readings[entry.id]
    draft = versions.drafted(tx, place, str(fields["subject_id"]), reading, entry.epistemic_type)
    kept = entry.model_dump(
        include={"status", "confidence", "valid_from", "valid_to", "reason", "file_missing"}
    )
    item = draft.but(id=arrival.ids[entry.id], **kept | fields)
    text = {"subject_id": item.subject_id, "item_id": item.id, "text": reading.text, "sha256": reading.sha256}
    if entry.status in ("proposed", "rejected"):
        revision = changing.drafted(tx, Revision, place, status=entry.status, ceiling=item.ceiling, **text)
        return item, [revision], [*changing.containing(revision), Edge(revision.id, PROPOSES, item.id)]
    observation_id = arrival.new_id(entry.observation_id or "", f"{path}.observation_id", Observation)
    made = {"id": FileVersion.new_id(), "actor_id": tx.actor_id, "path": item.path, "created_at": tx.now}
    version = FileVersion.model_validate(made | text | place._asdict())
    item = item.but(sha256=reading.sha256, file_version_id=version.id, observation_id=observation_id)
    return (
        as_erased(item, entry.erased_at),
        [as_erased(version, entry.erased_at)],
        [Edge(version.id, YIELDED, observation_id)],
    )
