"""The engines give the same answer to every operation of the protocol, on random graphs with histories."""

from itertools import pairwise, product
from random import Random

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from claimgraph.graph.access.records import Organization
from claimgraph.graph.store.filters import ANYTHING, Filter
from claimgraph.graph.store.protocol import Edge, EventSearch, Search, Walk
from claimgraph.graph.store.records import EVERY
from tests.neo4j.twins import run_machine
from tests.store.notes import Ledgered, new_note

TYPES = ["SUPPORTS", "QUALIFIES"]
SHELVES, COLOURS = ["top", "low", "'\"\\🔥", None], ["red", "red", "red", "blue", None]
NOT_BLUE = ANYTHING.where(colour=["red", None])
FILTERS = [ANYTHING, NOT_BLUE, NOT_BLUE.where(shelf="top") | ANYTHING.where(shelf=[None]), Filter(())]
SHAPES = {
    "chain": lambda rng, ids: pairwise(ids),
    "ring": lambda rng, ids: pairwise([*ids, ids[0]]),
    "hub": lambda rng, ids: [(ids[0], ids[1]), *((ids[1], spoke) for spoke in ids[2:])],
    "diamonds": lambda rng, ids: [*pairwise(ids), *zip(ids, ids[2:], strict=False)],
    "tangle": lambda rng, ids: [rng.choices(ids, k=2) for _ in ids * 2],
}
# Hypothesis chooses the steps. Their details come from a seed, since it favours details that are too plain.
seeds = st.integers(0, 2**32).map(Random)


class Notes(RuleBasedStateMachine):
    def __init__(self, twins):
        super().__init__()
        self.twins, self.org_id = twins, Organization.new_id()
        self.notes, self.edges, self.ended, self.sequence = {}, {}, [], 0

    def teardown(self):
        self.twins.hold_the_same(self.org_id)

    @initialize(rng=seeds)
    def begin(self, rng):
        for shape in rng.sample(list(SHAPES), 3):
            self.grow(rng, shape)
            self.rewire(rng)
            self.change(rng)

    @rule(rng=seeds, shape=st.sampled_from(list(SHAPES)))
    def grow(self, rng, shape):
        size = rng.choice([2, 8, 25, 70])
        # Ids are made first and stored in another order, so that the oldest is not always the lowest.
        made = [new_note(shelf=rng.choice(SHELVES), colour=rng.choice(COLOURS)) for _ in range(size)]
        rng.shuffle(made)
        ids, old = [note.id for note in made], list(self.notes)
        pairs = [
            *SHAPES[shape](rng, ids),
            *([(rng.choice(old), ids[0]), (ids[-1], rng.choice(old))] if old else []),
        ]
        self.notes |= zip(ids, made, strict=True)
        link = self._link(rng, [(a, "SUPPORTS", b) for a, b in pairs])
        self._emit(rng, {"add": made[: size // 2]}, {"add": made[size // 2 :], "link": link})

    @rule(rng=seeds)
    def change(self, rng):
        changed = [self.notes[each] for each in self._some(rng, 6)]
        steps = [
            [note.but(shelf=rng.choice(SHELVES), colour=rng.choice(COLOURS)) for note in changed]
            for _ in range(rng.choice([1, 2]))
        ]
        self.notes |= {note.id: note for note in steps[-1]}
        self._emit(rng, *({"change": notes} for notes in steps))

    @rule(rng=seeds)
    def rewire(self, rng):
        unlink = [self.edges.pop(key) for key in rng.sample(list(self.edges), min(3, len(self.edges)))]
        self.ended += [edge[:3] for edge in unlink]
        ids = list(self.notes)
        new = [(rng.choice(ids), rng.choice(TYPES), rng.choice(ids)) for _ in range(3)]
        self._emit(rng, {"unlink": unlink, "link": self._link(rng, new + rng.choices(self.ended, k=2))})

    @rule(rng=seeds)
    def delete(self, rng):
        if len(self.notes) > 2:
            gone = self.notes.pop(rng.choice(list(self.notes)))
            self.edges = {key: edge for key, edge in self.edges.items() if gone.id not in key}
            self.ended = [key for key in self.ended if gone.id not in key]
            self._write(lambda tx: tx.discard([gone]))

    @rule(rng=seeds)
    def walk(self, rng):
        start, direction = self._some(rng, rng.choice([1, 1, 3, 40])), rng.choice(["upstream", "downstream"])
        types = rng.choice([TYPES, TYPES, TYPES[:1], TYPES[1:], []])
        bounds = [None, rng.choice([0, 1, 2, 5, 18])], [None, rng.choice([0, 1, 3, 10, 50])]
        for options in product(*bounds, [ANYTHING, rng.choice(FILTERS)], [None, self._past(rng)]):

            def walked(session, options=options):
                nodes, depths, edges = session.walk(Walk([*start, "note_none"], types, direction, *options))
                return list(nodes.items()), depths, sorted(edges)

            self._read(walked)
        known_at = rng.choice([None, self._past(rng)])
        self._read(lambda session: sorted(session.links(start, types, direction, known_at)))

    @rule(rng=seeds)
    def find(self, rng):
        by, values = rng.choice([(EVERY, [""]), ("shelf", rng.choices(SHELVES[:3], k=rng.randint(1, 3)))])
        search = Search("Note", by, values, rng.choice(FILTERS), known_at=rng.choice([None, self._past(rng)]))
        self._read(lambda session: (session.count(search), session.tally(search, "colour")))
        self._read(lambda session: session.skim(search, ["colour", "shelf"]))

        def pages(session, size):
            found = [session.find(search._replace(limit=size))]
            while found[-1]:
                found.append(session.find(search._replace(limit=size, after=found[-1][-1].id)))
            return found

        size, (after,) = rng.choice([7, 30, None]), self._some(rng, 1)
        self._read(lambda session: (pages(session, size), session.find(search._replace(after=after))))

    @rule(rng=seeds)
    def get(self, rng):
        ids, known_at = [*self._some(rng, 20), "note_none"], rng.choice([None, self._past(rng)])
        self._read(lambda session: sorted(session.get(ids, known_at), key=lambda note: note.id))
        self._read(lambda session: [session.versions(each) for each in ids[-4:]])

    @rule(rng=seeds)
    def events(self, rng):
        search = EventSearch(
            rng.choice([0, self._past(rng)]),
            rng.choice([None, 0, 1, 5]),
            rng.choice([None, None, [self._past(rng) for _ in range(6)]]),
            rng.choice([None, None, ["note.a"], []]),
            rng.choice([None, None, ["operator"]]),
            rng.choice(FILTERS),
            about=rng.choice([None, self._some(rng, 20)]),
            kind_prefix=rng.choice(["", "", "note.a"]),
            through=rng.choice([None, None, self._past(rng)]),
        )
        moments = ["0001-01-01T00:00:00.000Z", *rng.choices(self.twins.moments, k=3)]
        self._read(lambda session: (list(session.events(search)), list(map(session.sequence_at, moments))))

    def _some(self, rng, most):
        return rng.sample(list(self.notes), min(most, len(self.notes)))

    def _past(self, rng):
        return rng.randint(0, self.sequence + 1)

    def _link(self, rng, keys):
        remarks = [None, None, '{"page":"4"}', '{"created_at":"then","page":"🔥"}']
        new = {key: Edge(*key, rng.choice(remarks)) for key in keys if key not in self.edges}
        self.edges |= new
        return list(new.values())

    def _emit(self, rng, *steps):
        kind, visibility = rng.choice(["note.a", "note.b"]), rng.choice(["user-summary", "operator"])
        about = self.notes[rng.choice(list(self.notes))]
        self.twins.tick(rng.choice([0, 1, 100, 60_000]))
        self._write(lambda tx: [tx.emit(kind, about, visibility=visibility, **step) for step in steps])
        self.sequence += len(steps)

    def _write(self, write):
        def written(graph):
            with Ledgered(graph.store, self.org_id).writing(graph.now()) as tx:
                return write(tx), tx.head

        assert self.twins.agree(written)

    def _read(self, read):
        def answer(graph):
            with graph.store.read(self.org_id) as session:
                return read(session)

        self.twins.agree(answer)


def test_the_engines_answer_every_operation_alike(graph, tmp_path):
    run_machine(Notes, graph.store, tmp_path, examples=10, steps=30)
