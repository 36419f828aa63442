"""A batch of changes as statements: one for each kind of change, however many there are of it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from claimgraph.cypher import statement
from claimgraph.graph.store.neo4j.isolation import checksum
from claimgraph.graph.store.neo4j.properties import FORMERLY, node_row, relationship_row
from claimgraph.graph.store.protocol import Changes, Head


def statements(org_id: str, changes: Changes, head: Head) -> Iterator[tuple[str, dict[str, Any]]]:
    by_label = defaultdict(list)
    for version in changes.added:
        by_label[type(version.record).__name__].append(node_row(org_id, version))
    for label, nodes in by_label.items():
        yield statement("store/add", label=label), {"rows": nodes}
    if changes.changed:
        rows = [node_row(org_id, version, replacing=True) for version in changes.changed]
        yield statement("store/change"), {"rows": rows}
    if changes.past:
        yield statement("store/add_past"), {"rows": [node_row(org_id, version) for version in changes.past]}
    if changes.unlinked:
        rows = [edge._asdict() | {"ended": ended} for edge, ended in changes.unlinked]
        yield statement("store/unlink"), {"rows": rows}

    by_type = defaultdict(list)
    for link in changes.linked:
        by_type[link.edge.type if link.ended is None else FORMERLY].append(relationship_row(link))
    for kind, relationships in by_type.items():
        yield statement("store/link", type=kind), {"rows": relationships}
    if changes.rewritten:
        rows = [node_row(org_id, version, replacing=True) for version in changes.rewritten]
        yield statement("store/rewrite"), {"rows": rows}
    if changes.rewritten_edges:
        typed = [(*relationship_row(link), link.edge.type) for link in changes.rewritten_edges]
        yield statement("store/rewrite_edges"), {"rows": typed}
    if changes.deleted:
        yield statement("store/delete"), {"ids": [record.id for record in changes.deleted]}

    events = [
        (*event, None if following and following.at == event.at else event.at)
        for event, following in zip_longest(changes.events, changes.events[1:])
    ]
    moved = head._asdict() | {"_checksum": checksum(head)}
    rewrote = any(
        (changes.changed, changes.unlinked, changes.rewritten, changes.rewritten_edges, changes.deleted)
    )
    yield statement("store/append_events"), {"rows": events, "head": moved, "rewrote": rewrote}
