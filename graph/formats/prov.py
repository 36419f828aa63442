"""Records and edges as a W3C PROV document. docs/prov.md gives the mapping."""

import re
from datetime import datetime
from hashlib import sha256
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

import orjson

from claimgraph.graph.access.records import Owned
from claimgraph.graph.context.records import Manifest
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.evidence import citations
from claimgraph.graph.evidence.origins import Origin
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.formats.selection import Extent, Selection
from claimgraph.graph.runs.records import Run
from claimgraph.graph.spaces.records import Session
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.records import is_instant

if TYPE_CHECKING:
    from prov.model import ProvDocument

Notation = Literal["json", "provn", "turtle"]

MEDIA_TYPES: dict[Notation, str] = {
    "json": "application/json",
    "provn": "text/provenance-notation",
    "turtle": "text/turtle",
}
_SERIALIZERS: dict[Notation, dict[str, Any]] = {
    "json": {"format": "json"},
    "provn": {"format": "provn"},
    "turtle": {"format": "rdf", "rdf_format": "turtle"},
}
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


def render(selection: Selection, notation: Notation) -> bytes:
    return str(_document(selection).serialize(**_SERIALIZERS[notation])).encode()


def _document(selection: Selection) -> "ProvDocument":
    from prov.model import ProvDocument

    document, home = ProvDocument(), f"urn:claimgraph:{_escaped(selection.org_id)}"
    document.add_namespace("cg", "urn:claimgraph:term:")
    for prefix in ("record", "source", "principal", "export"):
        document.add_namespace(prefix, f"{home}:{prefix}:")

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
    records = selection.records
    for actor_id in sorted({record.actor_id for record in records.values()}):
        document.agent(_principal(actor_id), {"prov:label": actor_id})
    for origin in dict.fromkeys(
        Origin.of(each) for each in records.values() if isinstance(each, Observation)
    ):
        kind = document.valid_qualified_name("cg:Source")
        described = {"prov:type": kind, "prov:label": origin.ref, "cg:source_type": origin.type}
        document.entity(_source(origin), _given(described))
    for record in records.values():
        _add_record(document, record)
    for edge in selection.edges:
        _add_edge(document, edge, records[edge.source], records[edge.target])
    return document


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

    if _is_activity(record):
        began, ended = (_moment(getattr(record, field, None)) for field in ("started_at", "ended_at"))
        document.activity(name, began, ended, attributes)
        document.wasAssociatedWith(name, _principal(record.actor_id))
        return
    document.entity(name, attributes)
    document.wasAttributedTo(name, _principal(record.actor_id))
    if isinstance(record, Observation):
        document.hadPrimarySource(name, _source(Origin.of(record)))


def _add_edge(document: "ProvDocument", edge: Edge, source: Owned, target: Owned) -> None:
    """Our edges point from cause to effect, and PROV's the other way."""
    earlier, later = _name(source.id), _name(target.id)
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
        dismissed = "dismissed_by" in citations.remarks_on(edge) or None
        said = {"prov:type": document.valid_qualified_name(kind), "cg:dismissed": dismissed}
        document.wasInfluencedBy(later, earlier, other_attributes=_given(said))
    else:
        said = {"prov:type": document.valid_qualified_name(_DERIVATIONS.get(edge.type, "cg:Yield"))}
        document.wasDerivedFrom(later, earlier, other_attributes=_given(said))


def _is_activity(record: Owned) -> bool:
    return isinstance(record, Run | Session)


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
