"""PROV-JSON, PROV-N and Turtle.

They are written here, since `prov` and `rdflib` take up to a millisecond a statement. The tests read
each one back with those.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import IO, Literal

import orjson

from claimgraph.graph.formats.prov.statements import (
    Element,
    Relation,
    Statement,
    Time,
    Value,
    namespaces,
    statements,
)
from claimgraph.graph.formats.selection import Extent, Selection

Notation = Literal["json", "provn", "turtle"]

MEDIA_TYPES: dict[Notation, str] = {
    "json": "application/json",
    "provn": "text/provenance-notation",
    "turtle": "text/turtle",
}
MOST_IN_JSON = 200_000
"""Records and edges together. PROV-JSON groups its statements by kind, so it is built whole."""

_JSON_ROLES = {
    "wasAttributedTo": ("prov:entity", "prov:agent"),
    "wasAssociatedWith": ("prov:activity", "prov:agent"),
    "wasDerivedFrom": ("prov:generatedEntity", "prov:usedEntity"),
    "wasInfluencedBy": ("prov:influencee", "prov:influencer"),
    "wasInformedBy": ("prov:informed", "prov:informant"),
    "wasGeneratedBy": ("prov:entity", "prov:activity"),
    "used": ("prov:activity", "prov:entity"),
    "hadMember": ("prov:collection", "prov:entity"),
}
_PROVN_UNUSED_PLACES = {"wasDerivedFrom": 3, "wasAssociatedWith": 1, "wasGeneratedBy": 1, "used": 1}
_TURTLE_PREFIXES = {
    "prov": "http://www.w3.org/ns/prov#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}


class ProvQuery(Extent):
    format: Notation = "json"


def write(selection: Selection, notation: Notation, file: IO[bytes]) -> None:
    spell = {"json": _json, "provn": _provn, "turtle": _turtle}[notation]
    file.writelines(text.encode() for text in spell(namespaces(selection.org_id), statements(selection)))


def _json(prefixes: dict[str, str], said: Iterable[Statement]) -> Iterator[str]:
    by_kind = defaultdict(list)
    for number, each in enumerate(said):
        name, fields = f"_:id{number}", dict[str, object]()
        if isinstance(each, Element):
            name, times = each.name, {"prov:startTime": each.began, "prov:endTime": each.ended}
            fields |= {role: at for role, at in times.items() if at}
        else:
            fields |= zip(_JSON_ROLES[each.kind], (each.subject, each.object), strict=True)
        if types := [{"$": kind, "type": "xsd:QName"} for kind in each.types]:
            fields["prov:type"] = types if len(types) > 1 else types[0]
        for attribute, value in each.attributes:
            fields[attribute] = {"$": value, "type": "xsd:dateTime"} if isinstance(value, Time) else value
        by_kind[each.kind].append(f'"{name}":{_as_json(fields)}')
    yield f'{{"prefix":{_as_json(prefixes)}'
    for kind, members in by_kind.items():
        yield f',"{kind}":{{{",".join(members)}}}'
    yield "}"


def _as_json(value: object) -> str:
    return orjson.dumps(value).decode()


def _provn(prefixes: dict[str, str], said: Iterable[Statement]) -> Iterator[str]:
    yield "document\n"
    yield from (f"  prefix {prefix} <{iri}>\n" for prefix, iri in prefixes.items())
    for each in said:
        if isinstance(each, Relation):
            places = [each.subject, each.object, *["-"] * _PROVN_UNUSED_PLACES.get(each.kind, 0)]
        elif each.kind == "activity":
            places = [each.name, each.began or "-", each.ended or "-"]
        else:
            places = [each.name]
        pairs = [f"prov:type='{kind}'" for kind in each.types]
        pairs += [f"{name}={_provn_literal(value)}" for name, value in each.attributes]
        if pairs:
            places.append(f"[{', '.join(pairs)}]")
        yield f"  {each.kind}({', '.join(places)})\n"
    yield "endDocument\n"


def _provn_literal(value: Value) -> str:
    if isinstance(value, bool):
        return f'"{_as_json(value)}" %% xsd:boolean'
    if isinstance(value, Time):
        return f'"{value}" %% xsd:dateTime'
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r")
    return f'"{escaped}"'


def _turtle(prefixes: dict[str, str], said: Iterable[Statement]) -> Iterator[str]:
    yield from (f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in (_TURTLE_PREFIXES | prefixes).items())
    for each in said:
        if isinstance(each, Relation):
            yield f"{each.subject} {_turtle_relation(each)} .\n"
            continue
        times = {"prov:startedAtTime": each.began, "prov:endedAtTime": each.ended}
        attributes = [*each.attributes, *((role, at) for role, at in times.items() if at)]
        types = ", ".join([f"prov:{each.kind.capitalize()}", *each.types])
        yield f"\n{each.name} a {types}{_turtle_attributes(attributes)} .\n"


def _turtle_relation(relation: Relation) -> str:
    """One that has a type takes PROV-O's qualified form."""
    plain = f"prov:{relation.kind} {relation.object}"
    if not relation.types:
        return plain
    (kind,) = relation.types
    if relation.kind == "wasInfluencedBy":
        about = f"prov:influencer {relation.object}{_turtle_attributes(relation.attributes)}"
        return f"{plain} ; prov:qualifiedInfluence [ a prov:Influence, {kind} ; {about} ]"
    if kind.startswith("prov:"):
        return f"prov:qualified{kind.removeprefix('prov:')} [ a {kind} ; prov:entity {relation.object} ]"
    return f"prov:qualifiedDerivation [ a prov:Derivation, {kind} ; prov:entity {relation.object} ]"


def _turtle_attributes(attributes: Iterable[tuple[str, Value]]) -> str:
    # JSON's strings and booleans are Turtle's too.
    return "".join(
        f" ;\n    {'rdfs:label' if name == 'prov:label' else name} {_as_json(value)}"
        + ("^^xsd:dateTime" if isinstance(value, Time) else "")
        for name, value in attributes
    )
