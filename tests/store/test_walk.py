"""Walks, on every engine."""

from itertools import pairwise

import pytest

from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.protocol import Edge, Walk
from tests.store.notes import add_notes, new_note


@pytest.mark.parametrize(
    ("start", "options", "nodes", "edges"),
    [
        ("a", {}, "a0 b1 c1 d2 e3", "ab ac bd cd de eb"),
        ("d", {"direction": "upstream"}, "d0 b1 c1 a2 e2", "ab ac bd cd de eb"),
        ("a", {"depth": 0}, "a0", ""),
        ("a", {"depth": 2}, "a0 b1 c1 d2", "ab ac bd cd"),
        ("a", {"limit": 2}, "a0 b1", "ab"),
        ("a", {"limit": 4}, "a0 b1 c1 d2", "ab ac bd cd"),
        ("cb", {"depth": 1}, "b0 c0 d1", "bd cd"),
        ("a", {"types": ["QUALIFIES"]}, "a0 f1", "af"),
        ("a", {"where": ANYTHING.where(shelf=list("abce"))}, "a0 b1 c1", "ab ac"),
        ("a", {"where": ANYTHING.where(shelf="b")}, "", ""),
    ],
)
def test_a_walk_gives_what_it_reaches_nearest_first(org, start, options, nodes, edges):
    notes = {name: new_note(shelf=name) for name in "abcdef"}
    links = [Edge(notes[a].id, "SUPPORTS", notes[b].id) for a, b in ("ac", "ab", "bd", "cd", "de", "eb")]
    links.append(Edge(notes["a"].id, "QUALIFIES", notes["f"].id))
    with org.writing() as tx:
        tx.emit("note.added", notes["a"], add=list(notes.values()), link=links)
    walk = Walk([notes[name].id for name in start], ["SUPPORTS"], "downstream")._replace(**options)
    with org.reading() as graph:
        found = graph.walk(walk)
    names = {note.id: name for name, note in notes.items()}
    assert [f"{names[each]}{found.depths[each]}" for each in found.nodes] == nodes.split()
    assert sorted(names[edge.source] + names[edge.target] for edge in found.edges) == edges.split()


def test_a_walk_in_the_past_has_the_edges_and_versions_of_that_time(org):
    with org.writing() as tx:
        a, b = add_notes(tx, 2)
        plain, remarked = Edge(a.id, "SUPPORTS", b.id), Edge(a.id, "SUPPORTS", b.id, '{"page":"4"}')
        tx.emit("note.linked", b, link=[plain])
        tx.emit("note.relinked", b, change=[red := b.but(colour="red")], unlink=[plain], link=[remarked])
        tx.emit("note.unlinked", b, unlink=[remarked])
    with org.reading() as graph:
        walks = [
            graph.walk(Walk([a.id], ["SUPPORTS"], "downstream", known_at=at)) for at in (0, 1, 2, 3, None)
        ]
    assert [(list(found.nodes.values()), found.edges) for found in walks] == [
        ([], []),
        ([a], []),
        ([a, b], [plain]),
        ([a, red], [remarked]),
        ([a], []),
    ]


@pytest.mark.parametrize(
    "widths", [[1, 2] * 30 + [1], [1] * 5000, [1, 10_000]], ids=["diamonds", "chain", "fan"]
)
def test_a_walk_visits_each_node_and_edge_once_however_many_paths_there_are(org, widths):
    levels = [[new_note() for _ in range(width)] for width in widths]
    links = [Edge(a.id, "SUPPORTS", b.id) for near, far in pairwise(levels) for a in near for b in far]
    with org.writing() as tx:
        tx.emit("note.added", levels[0][0], add=[note for level in levels for note in level], link=links)
    with org.reading() as graph:
        found = graph.walk(Walk([levels[0][0].id], ["SUPPORTS"], "downstream"))
    assert found.depths == {note.id: depth for depth, level in enumerate(levels) for note in level}
    assert sorted(found.edges) == sorted(links)
