"""A request costs a few round trips, however much it carries."""

from itertools import pairwise

from claimgraph.graph.access.records import Organization
from claimgraph.graph.store.protocol import Edge, Walk
from tests.neo4j.bolt import listening
from tests.neo4j.tour import quiet_service, tour
from tests.store.notes import Ledgered, new_note

MOST = 24
TIGHTER = {"claim": 2, "claims": 2, "evidence": 2, "lineage": 3, "observe many": 9, "consolidate": 10}


def test_round_trips_do_not_grow_with_the_input(empty_neo4j):
    with quiet_service(empty_neo4j) as new_organization:
        small, large = (tour(new_organization(), size) for size in (3, 50))
    for name in small:
        few, many = small[name].round_trips, large[name].round_trips
        assert 2 <= many <= TIGHTER.get(name, MOST), name
        # A walk takes one more for each level that is wide, and the large graph has two.
        assert many <= few + 2, name


def test_a_deep_chain_is_written_and_walked_in_a_few(empty_neo4j):
    with empty_neo4j.open_graph() as graph:
        org, notes = Ledgered(graph.store, Organization.new_id()), [new_note() for _ in range(3000)]
        with listening() as writing, org.writing() as tx:
            link = [Edge(a.id, "SUPPORTS", b.id) for a, b in pairwise(notes)]
            tx.emit("note.added", notes[0], add=notes, link=link)
        with listening() as walking, org.reading() as reader:
            assert len(reader.walk(Walk([notes[0].id], ["SUPPORTS"], "downstream")).nodes) == 3000
    assert (writing.round_trips, walking.round_trips) == (6, 5)
