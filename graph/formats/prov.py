"""Records and edges as a W3C PROV document. docs/prov.md gives the mapping."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from hashlib import sha256
from importlib.util import find_spec
from typing import IO, TYPE_CHECKING, Any, Literal

import orjson

from claimgraph.graph.access.records import Owned
from claimgraph.graph.context.records import Manifest
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.evidence import citations
from claimgraph.graph.evidence.origins import Origin
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.formats.scratch import scratch_database
from claimgraph.graph.formats.selection import Extent, Link, Model, Selection, batches
from claimgraph.graph.runs.records import Run
from claimgraph.graph.spaces.records import Session
from claimgraph.graph.store.records import is_instant

if TYPE_CHECKING:
    from prov.model import ProvDocument

Notation = Literal["json", "provn", "turtle"]

MEDIA_TYPES: dict[Notation, str] = {
    "json": "application/json",
    "provn": "text/provenance-notation",
    "turtle": "text/turtle",
}
MOST_IN_JSON = 200_000
"""Records and edges together. PROV-JSON groups its statements by type, so it is built whole."""

_FIELDS = (
    *("status", "kind", "trust", "visibility", "stale", "subject_id"),
    *("created_at", "ingested_at", "occurred_at", "valid_from", "valid_to"),
)
_DERIVATIONS = {citations.SUPPORTS: "cg:Support", citations.YIELDED: "cg:Yield"}
_INFLUENCES = {
    citations.CONTRADICTS: "cg:Contradiction",
    citations.QUALIFIES: "cg:Qualification",
    citations.ECHOES: "cg:Echo",
}


class ProvQuery(Extent):
    format: Notation = "json"


def require_library() -> None:
    if not (find_spec("prov") and find_spec("rdflib")):
        raise Unavailable("A PROV export needs the `prov` extra: pip install 'claimgraph[prov]'.")


def write(selection: Selection, notation: Notation, file: IO[bytes]) -> None:
    """PROV-N and Turtle are lists of statements, so the library makes them a batch at a time."""
    whole = _new_document(selection.org_id)
    if notation == "json":
        for _ in _filled(selection, lambda: whole):
            pass
        file.write(str(whole.serialize(format="json")).encode())
        return
    parts = _filled(selection, lambda: _new_document(selection.org_id))
    if notation == "turtle":
        # Turtle may declare a prefix again, and no two parts share a blank node.
        file.writelines(str(part.serialize(format="rdf", rdf_format="turtle")).encode() for part in parts)
        return
    file.write(whole.get_provn().removesuffix("endDocument").encode())
    for part in parts:
        file.writelines(f"  {each.get_provn(width=None)}\n".encode() for each in part.get_records())
    file.write(b"endDocument\n")


def _new_document(org_id: str) -> "ProvDocument":
    from prov.model import ProvDocument

    document, home = ProvDocument(), f"urn:claimgraph:{_escaped(org_id)}"
    document.add_namespace("cg", "urn:claimgraph:term:")
    for prefix in ("record", "source", "principal", "export"):
        document.add_namespace(prefix, f"{home}:{prefix}:")
    return document


def _filled(selection: Selection, blank: Callable[[], "ProvDocument"]) -> Iterator["ProvDocument"]:
    """Put each batch into a document from `blank`, and give that."""
    _add_export(document := blank(), selection)
    yield document
    with scratch_database("CREATE TABLE declared (name PRIMARY KEY) WITHOUT ROWID") as db:

        def is_new(name: str) -> bool:
            db.execute("INSERT OR IGNORE INTO declared VALUES (?)", (name,))
            return db.changes() == 1

        for records in batches(selection.records):
            _add_authors_and_sources(document := blank(), records, is_new)
            for record in records:
                _add_record(document, record)
            yield document
    for edges in batches(selection.edges):
        document = blank()
        for edge in edges:
            _add_edge(document, edge)
        yield document


def _add_export(document: "ProvDocument", selection: Selection) -> None:
    asked = selection.query
    about = {
        "prov:type": document.valid_qualified_name("cg:Export"),
        "cg:view": selection.view,
        "cg:lineage_of": asked.lineage_of,
        "cg:impact_of": asked.impact_of,
        "cg:space_id": asked.space_id,
        "cg:known_at": _moment(asked.known_at),
    }
    document.entity("export:this", _given(about))


def _add_authors_and_sources(
    document: "ProvDocument", records: list[Owned], is_new: Callable[[str], bool]
) -> None:
    for actor_id in sorted({record.actor_id for record in records}):
        if is_new(name := _principal(actor_id)):
            document.agent(name, {"prov:label": actor_id})
    for origin in dict.fromkeys(Origin.of(each) for each in records if isinstance(each, Observation)):
        if is_new(name := _source(origin)):
            kind = document.valid_qualified_name("cg:Source")
            described = {"prov:type": kind, "prov:label": origin.ref, "cg:source_type": origin.type}
            document.entity(name, _given(described))


def _add_record(document: "ProvDocument", record: Owned) -> None:
    name, kinds = _name(record.id), [f"cg:{type(record).__name__}"]
    if isinstance(record, Manifest):
        kinds.append("prov:Collection")
    attributes: list[tuple[str, Any]] = [("prov:type", document.valid_qualified_name(each)) for each in kinds]
    if text := getattr(record, "summary", None):
        attributes.append(("prov:label", text))
    for field in _FIELDS:
        if (value := getattr(record, field, None)) is not None:
            attributes.append((f"cg:{field}", _moment(value) if is_instant(field) else value))

    if _is_activity(type(record)):
        began, ended = (_moment(getattr(record, field, None)) for field in ("started_at", "ended_at"))
        document.activity(name, began, ended, attributes)
        document.wasAssociatedWith(name, _principal(record.actor_id))
        return
    document.entity(name, attributes)
    document.wasAttributedTo(name, _principal(record.actor_id))
    if isinstance(record, Observation):
        document.hadPrimarySource(name, _source(Origin.of(record)))


def _add_edge(document: "ProvDocument", edge: Link) -> None:
    """Our edges point from cause to effect, and PROV's the other way."""
    earlier, later = _name(edge.source), _name(edge.target)
    source, target = edge.source_model, edge.target_model
    if edge.type == citations.SUPERSEDES:
        document.wasRevisionOf(earlier, later)
    elif _is_activity(source) and _is_activity(target):
        document.wasInformedBy(later, earlier)
    elif _is_activity(target):
        document.used(later, earlier)
    elif _is_activity(source):
        document.wasGeneratedBy(later, earlier)
    elif edge.type == citations.RETRIEVED_INTO:
        document.hadMember(later, earlier)
    elif kind := _INFLUENCES.get(edge.type):
        said = {"prov:type": document.valid_qualified_name(kind), "cg:dismissed": edge.dismissed or None}
        document.wasInfluencedBy(later, earlier, other_attributes=_given(said))
    else:
        said = {"prov:type": document.valid_qualified_name(_DERIVATIONS.get(edge.type, "cg:Yield"))}
        document.wasDerivedFrom(later, earlier, other_attributes=_given(said))


def _is_activity(model: Model) -> bool:
    return issubclass(model, Run | Session)


def _given(attributes: dict[str, Any]) -> list[tuple[str, Any]]:
    return [(name, value) for name, value in attributes.items() if value is not None]


def _moment(instant: str | None) -> datetime | None:
    return datetime.fromisoformat(instant) if instant else None


def _name(record_id: str) -> str:
    return f"record:{_escaped(record_id)}"


def _principal(actor_id: str) -> str:
    return f"principal:{_escaped(actor_id)}"


def _source(origin: Origin) -> str:
    return f"source:s{sha256(orjson.dumps(list(origin))).hexdigest()[:32]}"


def _escaped(identifier: str) -> str:
    """Users choose some ids. URL quoting would leave dots and hyphens, which these grammars restrict."""
    return re.sub("[^A-Za-z0-9_]+", lambda found: "%" + found[0].encode().hex("%").upper(), identifier)
