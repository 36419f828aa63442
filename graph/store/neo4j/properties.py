"""Records and edges as native properties, and back again without changing a byte of their canonical form.

Properties that begin with an underscore are the engine's own.
"""

from datetime import datetime
from functools import cache
from typing import Any

import orjson

from claimgraph.graph import clock
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.protocol import EdgeVersion, Version
from claimgraph.graph.store.records import EVERY, RECORD_TYPES, Record, index_keys, is_instant

Pairs = list[list[Any]]

FORMERLY = "FORMERLY"


class Unreadable(Unavailable, ValueError):
    """A node that was changed in Cypher, and is no longer a record of its type."""

    def __init__(self, record_id: object) -> None:
        super().__init__(f"{record_id} cannot be read as the type that it is stored as.")
        self.record_id = str(record_id)


def index_property(index: str) -> str:
    return f"_by_{index}"


def node_row(org_id: str, version: Version, *, replacing: bool = False) -> dict[str, Any]:
    record, times, nested = version.record, {}, []
    # Setting a property to null removes it, which clears whatever the old version had and this one lacks.
    fields: dict[str, Any] = dict.fromkeys(_every_property(type(record))) if replacing else {}
    for name, value in orjson.loads(version.body).items():
        if is_instant(name):
            times[name] = value
            fields.pop(name, None)
        elif type(value) is dict or (type(value) is list and not all(type(item) is str for item in value)):
            # A property holds no maps and no mixed lists.
            fields[name] = orjson.dumps(value).decode()
            nested.append(name)
        else:
            fields[name] = value
    fields["_began"], fields["_salt"] = version.began, version.salt
    if nested:
        fields["_json"] = nested
    if not replacing:
        fields["_born"] = version.born
    if version.ended is None:
        fields |= {index_property(name): key.hex() for name, key in index_keys(org_id, record).items()}
    else:
        fields["_ended"] = version.ended
    return {"fields": fields, "times": times, "ledgered": record.ledgered}


def read_record(labels: list[str], pairs: Pairs | None) -> tuple[Record, int]:
    """A record, and when it was born."""
    fields, own = _separate(pairs)
    return _model(tuple(labels)).__pydantic_validator__.validate_python(fields), own["_born"]


def read_version(labels: list[str], pairs: Pairs | None, known_at: int) -> Version:
    try:
        fields, own = _separate(pairs)
        record = _model(tuple(labels)).__pydantic_validator__.validate_python(fields)
        return Version(
            record, _canonical(fields), own["_salt"], own["_began"], own["_born"], ended_by(own, known_at)
        )
    except (KeyError, TypeError, ValueError):
        # The library's message would quote the record's text.
        raise Unreadable(dict(map(tuple, pairs or ())).get("id")) from None


def ended_by(own: dict[str, Any], known_at: int) -> int | None:
    ended: int | None = own.get("_ended")
    return ended if ended is not None and ended <= known_at else None


def relationship_row(version: EdgeVersion) -> tuple[str, str, dict[str, Any]]:
    edge = version.edge
    properties = {"_began": version.began, "_salt": version.salt, **orjson.loads(edge.properties or "{}")}
    if version.ended is not None:
        properties |= {"_type": edge.type, "_ended": version.ended}
    return edge.source, edge.target, properties


def edge_properties(properties: dict[str, Any]) -> str | None:
    given = {name: value for name, value in properties.items() if not name.startswith("_")}
    return _canonical(given) if given else None


def filter_parameter(where: Filter) -> list[list[Any]]:
    return [
        [[name, [value or "" for value in allowed]] for name, allowed in clause] for clause in where.clauses
    ]


def read_instant(text: str) -> str:
    """Neo4j leaves out trailing zeros."""
    return (
        text if len(text) == len("2026-03-04T05:06:07.123Z") else clock.instant(datetime.fromisoformat(text))
    )


def _separate(pairs: Pairs | None) -> tuple[dict[str, Any], dict[str, Any]]:
    if pairs is None:
        raise Unavailable("The store holds a record whose history is incomplete.")
    fields, own = {}, {}
    for name, value in pairs:
        if name[0] == "_" or name == "org_id":
            own[name] = value
        else:
            fields[name] = read_instant(value) if is_instant(name) else value
    for name in own.get("_json", ()):
        fields[name] = orjson.loads(fields[name])
    return fields, own


def _canonical(fields: dict[str, Any]) -> str:
    return orjson.dumps(fields, option=orjson.OPT_SORT_KEYS).decode()


@cache
def _model(labels: tuple[str, ...]) -> type[Record]:
    # `next` would raise StopIteration, which whoever is iterating over records takes for their end.
    for label in labels:
        if label in RECORD_TYPES:
            return RECORD_TYPES[label]
    raise ValueError("A record has no label that names its type.")


@cache
def _every_property(model: type[Record]) -> list[str]:
    return [*model.model_fields, "_json", *map(index_property, (EVERY, *model.indexed))]
