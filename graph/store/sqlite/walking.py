"""Walks, one level at a time, so that each node and edge is read once however many paths reach it."""

from collections.abc import Iterable
from functools import cache
from itertools import count
from typing import Any

import apsw

from claimgraph.graph.store.protocol import Direction, Edge, Subgraph, Walk
from claimgraph.graph.store.records import decode
from claimgraph.graph.store.sqlite.clauses import AS_KNOWN, array


@cache
def _queries(direction: Direction, in_the_past: bool) -> tuple[str, str, str]:
    near, far = ("target", "source") if direction == "upstream" else ("source", "target")
    node = f"n.pk, n.label, {AS_KNOWN if in_the_past else 'n.body'}"
    held = "began <= :known_at AND (ended IS NULL OR ended > :known_at)" if in_the_past else "ended IS NULL"
    return (
        f"SELECT {node} FROM json_each(:nodes) j CROSS JOIN nodes n ON n.id = j.value WHERE n.org = :org",
        f"SELECT {node} FROM json_each(:nodes) j CROSS JOIN nodes n ON n.pk = j.value",
        f"""SELECT e.{far}, e.source, e.type, e.target, e.properties
            FROM json_each(:nodes) j CROSS JOIN edges e ON e.{near} = j.value WHERE {held}""",
    )


def breadth_first(db: apsw.Connection, org: int | None, walk: Walk) -> Subgraph:
    by_id, by_pk, leading_on = _queries(walk.direction, walk.known_at is not None)
    found = Subgraph({}, {}, [])
    ids: dict[int, str] = {}
    edges = []
    parameters = {"org": org, "known_at": walk.known_at, "nodes": array(set(walk.start))}
    start = sorted(db.execute(by_id, parameters))
    seen = {row[0] for row in start}
    level: Iterable[Any] = start

    for depth in count():
        frontier = []
        for pk, label, body in level:
            if len(ids) == walk.limit:
                break
            if body and walk.where.admits(record := decode(label, body)):
                found.nodes[record.id] = record
                found.depths[record.id] = depth
                ids[pk] = record.id
                frontier.append(pk)
        if not frontier or depth == walk.depth:
            break
        parameters["nodes"] = array(frontier)
        onward = [row for row in db.execute(leading_on, parameters) if row[2] in walk.types]
        edges += onward
        unseen = {row[0] for row in onward} - seen
        if not unseen or len(ids) == walk.limit:
            break
        seen |= unseen
        parameters["nodes"] = array(sorted(unseen))
        level = db.execute(by_pk, parameters)

    found.edges.extend(
        Edge(ids[source], kind, ids[target], properties)
        for far, source, kind, target, properties in edges
        if far in ids
    )
    return found
