"""A reader sees whole commits, though Neo4j applies one piece by piece."""

from concurrent.futures import ThreadPoolExecutor

from claimgraph.graph.ledger import chain
from claimgraph.graph.store.protocol import Edge, EventSearch, Walk
from tests.store.notes import Note, add_notes, new_note

READERS = 3


def read_during(org, commits, write, check):
    def read():
        while not writing.done():
            with org.reading() as graph:
                check(graph)

    with ThreadPoolExecutor(1 + READERS) as pool:
        writing = pool.submit(lambda: [write(n) for n in range(1, commits + 1)])
        for task in [writing, *(pool.submit(read) for _ in range(READERS))]:
            task.result()


def test_a_reader_finds_all_that_its_head_covers(org):
    def write(n):
        with org.writing() as tx:
            add_notes(tx, 1000, shelf=str(n))

    def check(graph):
        if sequence := graph.head.sequence:
            assert graph.count(Note, "shelf", [str(sequence)]) == 1000
            ((last, _),) = graph.events(EventSearch(after=sequence - 1))
            assert chain.event_hash(last) == graph.head.hash

    read_during(org, 6, write, check)


def test_a_reader_never_sees_a_record_or_an_edge_half_replaced(org):
    def state(n):
        fields = {"shelf": str(n) * (n % 3 * 20 + 1), "colour": str(n) if n % 2 else None}
        notes = [note.but(**fields) for note in originals]
        return notes, [Edge(notes[0].id, "SUPPORTS", note.id, f'{{"n":"{n}"}}') for note in notes[1:]]

    def write(n):
        with org.writing() as tx:
            notes, edges = state(n)
            tx.emit("note.changed", notes[0], change=notes, unlink=state(n - 1)[1], link=edges)

    def check(graph):
        found = graph.walk(Walk([originals[0].id], ["SUPPORTS"], "downstream", depth=1))
        assert (list(found.nodes.values()), sorted(found.edges)) == state(graph.head.sequence - 1)

    originals = [new_note() for _ in range(40)]
    with org.writing() as tx:
        notes, edges = state(0)
        tx.emit("note.added", notes[0], add=notes, link=edges)
    read_during(org, 150, write, check)


def test_a_reader_misses_no_edge_of_a_node_that_is_becoming_a_hub(org):
    """Past fifty relationships, Neo4j rearranges all that a node has."""

    def write(n):
        with org.writing() as tx:
            spokes = [new_note() for _ in range(20)]
            link = [Edge(hub.id, "SUPPORTS", spoke.id) for hub in hubs[n // 3] for spoke in spokes]
            tx.emit("note.added", spokes[0], add=spokes, link=link)

    def check(graph):
        n = graph.head.sequence - 1
        found = graph.walk(Walk([hub.id for hub in hubs[n // 3]], ["SUPPORTS"], "downstream", depth=1))
        assert len(found.edges) == 5 * 20 * (n if n < 3 else n % 3 + 1)

    hubs = [[new_note() for _ in range(5)] for _ in range(21)]
    with org.writing() as tx:
        tx.emit("note.added", hubs[0][0], add=[hub for group in hubs for hub in group])
    read_during(org, 60, write, check)
