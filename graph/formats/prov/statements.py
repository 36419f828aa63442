"""What PROV says of a selection, in no notation. docs/prov.md gives the mapping."""

import re
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

import orjson

from claimgraph.graph.access.records import Owned
from claimgraph.graph.context.records import Manifest
from claimgraph.graph.evidence import citations
from claimgraph.graph.evidence.origins import Origin
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.formats.selection import Link, Model, Selection, batches
from claimgraph.graph.runs.records import Run
from claimgraph.graph.scratch import scratch_database
from claimgraph.graph.spaces.records import Session
from claimgraph.graph.store.records import is_instant

_FIELDS = (
    *("status", "kind", "trust", "visibility", "stale", "subject_id"),
    *("created_at", "ingested_at", "occurred_at", "valid_from", "valid_to"),
)
_INFLUENCES = {
    citations.CONTRADICTS: "cg:Contradiction",
    citations.QUALIFIES: "cg:Qualification",
    citations.ECHOES: "cg:Echo",
}
_NEEDS_ESCAPING = re.compile("[^A-Za-z0-9_]+")


class Time(str):
    """An instant. Any other string is text, whatever it looks like."""


Value = str | bool
Attributes = Sequence[tuple[str, Value]]


class Element(NamedTuple):
    kind: str
    """entity, activity or agent"""
    name: str
    types: Sequence[str]
    attributes: Attributes
    began: Time | None = None
    ended: Time | None = None


class Relation(NamedTuple):
    """Read as a sentence: `subject` wasDerivedFrom `object`."""

    kind: str
    subject: str
    object: str
    types: Sequence[str] = ()
    attributes: Attributes = ()


Statement = Element | Relation


def namespaces(org_id: str) -> dict[str, str]:
    home = f"urn:claimgraph:{_escaped(org_id)}"
    own = {prefix: f"{home}:{prefix}:" for prefix in ("record", "source", "principal", "export")}
    return {"cg": "urn:claimgraph:term:"} | own


def statements(selection: Selection) -> Iterator[Statement]:
    yield _export(selection)
    with scratch_database("CREATE TABLE declared (name PRIMARY KEY) WITHOUT ROWID") as db:

        def is_new(name: str) -> bool:
            db.execute("INSERT OR IGNORE INTO declared VALUES (?)", (name,))
            return db.changes() == 1

        for records in batches(selection.records):
            yield from _authors_and_sources(records, is_new)
            for record in records:
                yield from _about(record)
    yield from map(_relation, selection.edges)


def _export(selection: Selection) -> Element:
    asked = selection.query
    about = {name: getattr(asked, name) for name in ("lineage_of", "impact_of", "space_id", "known_at")}
    return Element("entity", "export:this", ["cg:Export"], _own({"view": selection.view} | about))


def _authors_and_sources(records: list[Owned], is_new: Callable[[str], bool]) -> Iterator[Element]:
    for actor_id in sorted({record.actor_id for record in records}):
        if is_new(name := _principal(actor_id)):
            yield Element("agent", name, (), _label(actor_id))
    for origin in dict.fromkeys(Origin.of(each) for each in records if isinstance(each, Observation)):
        if is_new(name := _source(origin)):
            yield Element(
                "entity", name, ["cg:Source"], [*_label(origin.ref), ("cg:source_type", origin.type)]
            )


def _about(record: Owned) -> Iterator[Statement]:
    name, author, types = _name(record.id), _principal(record.actor_id), [f"cg:{type(record).__name__}"]
    if isinstance(record, Manifest):
        types.append("prov:Collection")
    # An observation's status is a property. Asking pydantic for any other field that it lacks is slow.
    fields = vars(record) | ({"status": record.status} if isinstance(record, Observation) else {})
    attributes = _label(getattr(record, "summary", None)) + _own({each: fields.get(each) for each in _FIELDS})
    if _is_activity(type(record)):
        began, ended = (Time(at) if (at := fields.get(each)) else None for each in ("started_at", "ended_at"))
        yield Element("activity", name, types, attributes, began, ended)
        yield Relation("wasAssociatedWith", name, author)
        return
    yield Element("entity", name, types, attributes)
    yield Relation("wasAttributedTo", name, author)
    if isinstance(record, Observation):
        yield Relation("wasDerivedFrom", name, _source(Origin.of(record)), ["prov:PrimarySource"])


def _relation(edge: Link) -> Relation:
    """Our edges point from cause to effect, and PROV's the other way."""
    earlier, later = _name(edge.source), _name(edge.target)
    if edge.type == citations.SUPERSEDES:
        return Relation("wasDerivedFrom", earlier, later, ["prov:Revision"])
    if _is_activity(edge.target_model):
        return Relation("wasInformedBy" if _is_activity(edge.source_model) else "used", later, earlier)
    if _is_activity(edge.source_model):
        return Relation("wasGeneratedBy", later, earlier)
    if edge.type == citations.RETRIEVED_INTO:
        return Relation("hadMember", later, earlier)
    if kind := _INFLUENCES.get(edge.type):
        return Relation(
            "wasInfluencedBy", later, earlier, [kind], _own({"dismissed": edge.dismissed or None})
        )
    kind = "cg:Support" if edge.type == citations.SUPPORTS else "cg:Yield"
    return Relation("wasDerivedFrom", later, earlier, [kind])


def _is_activity(model: Model) -> bool:
    return model in (Run, Session)


def _label(text: str | None) -> list[tuple[str, Value]]:
    return [("prov:label", text)] if text else []


def _own(fields: dict[str, Value | None]) -> list[tuple[str, Value]]:
    given = ((name, value) for name, value in fields.items() if value is not None)
    return [(f"cg:{name}", Time(value) if is_instant(name) else value) for name, value in given]


def _name(record_id: str) -> str:
    return f"record:{_escaped(record_id)}"


def _principal(actor_id: str) -> str:
    return f"principal:{_escaped(actor_id)}"


def _source(origin: Origin) -> str:
    return f"source:s{sha256(orjson.dumps(list(origin))).hexdigest()[:32]}"


def _escaped(identifier: str) -> str:
    """Users choose some ids. URL quoting would leave dots and hyphens, which these grammars restrict."""
    return _NEEDS_ESCAPING.sub(lambda found: "%" + found[0].encode().hex("%").upper(), identifier)
