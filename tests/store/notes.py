"""A record type that only the tests know, so that they lean on the store and on no rule."""

from contextlib import contextmanager

from claimgraph.graph import clock
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record


class Note(Record):
    prefix = "note"
    noun = "note"
    indexed = ("shelf",)

    shelf: str | None = None
    colour: str | None = None


def new_note(**fields):
    return Note(id=Note.new_id(), **fields)


def add_notes(tx, count, **fields):
    notes = [new_note(**fields) for _ in range(count)]
    tx.emit("note.added", notes[0], add=notes)
    return notes


class Ledgered:
    """One organization of a store."""

    def __init__(self, store, org_id):
        self.store, self.org_id = store, org_id

    @contextmanager
    def writing(self, now=None):
        with self.store.write(self.org_id) as session:
            tx = Transaction(self.org_id, session, now or clock.now(), None)
            tx.begin_command("tester")
            yield tx
            tx.flush()

    @contextmanager
    def reading(self):
        with self.store.read(self.org_id) as session:
            yield Reader(self.org_id, session)

    def notes(self):
        with self.reading() as graph:
            return graph.find(Note)
