"""Writes wait in memory for as long as they can, and no read can tell."""

import random

import pytest

from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.protocol import Edge, Walk
from tests.store.notes import Ledgered, Note, add_notes

SHADES, TYPES = ["red", "blue", None], ["SUPPORTS", "QUALIFIES"]


def write(tx, rng, notes, edges):
    """One random change, which `notes` and `edges` follow."""
    note, other = rng.sample(list(notes.values()), 2)
    edge = Edge(note.id, rng.choice(TYPES), other.id)
    match rng.choice(["add", "change", "change", "edge"]):
        case "add":
            notes |= {new.id: new for new in add_notes(tx, 1, shelf=rng.choice(SHADES))}
        case "change":
            notes[note.id] = note.but(shelf=rng.choice(SHADES), colour=rng.choice(SHADES))
            tx.change("note.changed", notes[note.id])
        case _:
            tx.emit("note.linked", note, **{"unlink" if edge in edges else "link": [edge]})
            edges ^= {edge}


def question(rng, ids):
    if rng.random() < 0.3:
        shelves = [rng.choice(["red", "blue"])]
        return lambda tx: tx.find(Note, "shelf", shelves)
    where = rng.choice([ANYTHING, ANYTHING, ANYTHING.where(colour=["red", None])])
    walk = Walk(rng.sample(ids, 2), [rng.choice(TYPES)], rng.choice(["upstream", "downstream"]), where=where)

    def ask(tx):
        nodes, depths, edges = tx.walk(walk)
        return list(nodes.items()), depths, sorted(edges)

    return ask


@pytest.mark.parametrize("seed", range(3))
def test_a_read_gives_the_same_before_and_after_a_flush(graph, operator, seed):
    rng, edges = random.Random(seed), set()
    with Ledgered(graph.store, operator.org_id).writing() as tx:
        notes = {note.id: note for note in add_notes(tx, 4)}
        for _ in range(60):
            for _ in range(rng.randint(1, 2)):
                write(tx, rng, notes, edges)
            ask = question(rng, list(notes))
            before = ask(tx)
            tx.flush()
            assert before == ask(tx)


def test_a_walk_does_not_show_a_change_that_was_taken_back(graph, operator):
    store = Ledgered(graph.store, operator.org_id)
    with store.writing() as tx:
        first, second = add_notes(tx, 2)
        tx.emit("note.linked", first, link=[Edge(first.id, "SUPPORTS", second.id)])
    with store.writing() as tx:
        tx.change("note.changed", kept := first.but(colour="red"))
        tx.begin_command("tester")
        tx.change("note.changed", second.but(colour="blue"))
        assert tx.undo_command()
        assert list(tx.walk(Walk([first.id], ["SUPPORTS"], "downstream")).nodes.values()) == [kept, second]
