"""What every engine must do."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from claimgraph.graph.access.records import Organization
from claimgraph.graph.errors import Conflict
from claimgraph.graph.store.filters import ANYTHING, Filter
from claimgraph.graph.store.protocol import Edge, EventSearch, Walk
from tests.store.notes import Ledgered, Note, add_notes, new_note

RED = ANYTHING.where(colour="red")


def test_get_gives_the_records_that_exist_and_have_the_type(org):
    with org.writing() as tx:
        a, b = add_notes(tx, 2, colour="'\"\\ 🔥\r\n")
    with org.reading() as graph:
        assert graph.get_many(Note, [a.id, "note_none", b.id]) == {a.id: a, b.id: b}
        assert graph.get(Organization, a.id) is None
    assert org.store.locate(a.id) == org.org_id in org.store.organizations()
    assert org.store.locate("note_none") is None


def test_an_organization_reads_nothing_of_another_and_cannot_take_its_ids(org):
    other = Ledgered(org.store, Organization.new_id())
    with org.writing() as tx:
        (note,) = add_notes(tx, 1, shelf="top")
    with pytest.raises(Conflict), other.writing() as tx:
        tx.add("note.added", note)
    with other.reading() as graph:
        assert graph.find(Note, "shelf", ["top"]) == graph.versions(note.id) == []
        assert not graph.get(Note, note.id)
        assert not graph.events(EventSearch())
        assert not graph.walk(Walk([note.id], ["SUPPORTS"], "upstream")).nodes


def test_find_and_count_use_an_index_oldest_first(org):
    notes = [new_note(shelf=shelf) for shelf in ("top", "low", None, "top", "x" * 20_000)][::-1]
    with org.writing() as tx:
        for note in notes:
            tx.add("note.added", note)
    long, top, _, low, last = notes
    with org.reading() as graph:
        assert graph.find(Note) == list(graph.scan(Note, expected=2)) == notes
        assert graph.find(Note, "shelf", ["low", "top", "top"]) == [top, low, last]
        assert graph.find(Note, "shelf", ["low", "top"], after=top.id, limit=1) == [low]
        assert graph.find(Note, "shelf", [long.shelf]) == [long]
        assert graph.find(Note, limit=0) == graph.find(Note, "shelf", []) == []
        assert [graph.count(Note, "shelf", values) for values in (["top"], ["none"], [])] == [2, 0, 0]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (RED, [0, 1]),
        (RED.where(shelf="top"), [0]),
        (RED | ANYTHING.where(shelf="top"), [0, 1, 2]),
        (ANYTHING.where(colour=[None, "'\"🔥"]), [2, 3]),
        (ANYTHING.where(colour=None), [0, 1, 2, 3]),
        (ANYTHING.where(undeclared=[None]), [0, 1, 2, 3]),
        (ANYTHING.where(colour=[]), []),
        (Filter(()), []),
    ],
)
def test_a_filter_means_the_same_in_every_operation(org, where, expected):
    fields = [("top", "red"), ("low", "red"), ("top", "'\"🔥"), (None, None)]
    with org.writing() as tx:
        notes = [add_notes(tx, 1, shelf=shelf, colour=colour)[0] for shelf, colour in fields]
    admitted = [notes[n] for n in expected]
    with org.reading() as graph:
        assert graph.find(Note, where=where) == list(filter(where.admits, notes)) == admitted
        assert graph.count(Note, where=where) == len(admitted)
        assert [record for _, record in graph.events(EventSearch(where=where))] == admitted
        walk = Walk([note.id for note in notes], ["SUPPORTS"], "upstream", where=where)
        assert list(graph.walk(walk).nodes.values()) == admitted


def test_a_change_moves_the_index_and_keeps_every_version(org):
    with org.writing() as tx:
        (first,) = add_notes(tx, 1, shelf="top", colour="red")
        tx.change("note.changed", second := first.but(colour="blue"))
        tx.change("note.changed", third := second.but(shelf="low"))
    with org.reading() as graph:
        versions = [(v.record, v.born, v.began, v.ended) for v in graph.versions(first.id)]
        assert versions == [(first, 1, 1, 2), (second, 1, 2, 3), (third, 1, 3, None)]
        assert [graph.get(Note, first.id, known_at) for known_at in range(4)] == [None, first, second, third]
        assert [graph.find(Note, where=RED, known_at=known_at) for known_at in range(3)] == [[], [first], []]
        assert [graph.find(Note, "shelf", [shelf]) for shelf in ("top", "low")] == [[], [third]]


def test_deleting_removes_a_node_with_its_history_and_edges(org):
    with org.writing() as tx:
        gone, kept = add_notes(tx, 2, shelf="top")
        tx.emit(
            "note.changed", gone, change=[gone.but(colour="red")], link=[Edge(gone.id, "SUPPORTS", kept.id)]
        )
    with org.writing() as tx:
        tx.discard([gone])
    with org.store.read(org.org_id) as session:
        assert [version.record for version in session.all_versions()] == org.notes() == [kept]
        assert list(session.all_edges()) == []
        assert [record for _, record in session.events(EventSearch())] == [None, None]


def test_events_are_searched_in_ledger_order(org):
    with org.writing() as tx:
        (note,) = add_notes(tx, 1)
        written = [tx.emit(kind, note, {"n": 1}, visibility="operator") for kind in ("a", "b", "a")]
    with org.reading() as graph:

        def found(**search):
            return [event for event, _ in graph.events(EventSearch(**search))]

        assert found(after=1) == found(visibilities=["operator"]) == written
        assert found(after=1, limit=2) == found(sequences=[3, 2, 99]) == written[:2]
        assert found(kinds=["a"]) == written[::2]
        assert found(after=1, through=3) == found(sequences=[2, 3, 4], through=3) == written[:2]
        assert found(kind_prefix="b") == written[1:2]
        assert (graph.ledger(1, 9), graph.ledger(2, 1), graph.ledger(4, 9)) == (written, written[1:2], [])
        assert found(kinds=[]) == found(limit=0) == found(kind_prefix="added") == []


def test_events_are_found_by_the_records_that_they_are_about(org):
    a, b, other = new_note(), new_note(), new_note()
    with org.writing() as tx:
        tx.add("claim.imported", a)
        tx.emit("observation.appended", other, add=[other, b])
        for kind, note in (("x", b), ("x", other), ("y", a), ("y", b)):
            tx.emit(kind, note)
    with org.reading() as graph:

        def found(*about, **search):
            return [event.sequence for event, _ in graph.events(EventSearch(about=about, **search))]

        assert found(b.id, a.id, a.id) == [1, 3, 5, 6]
        assert found(b.id, a.id, after=1, limit=2) == found(a.id, b.id, after=2, through=5) == [3, 5]
        assert found(a.id, kinds=["y"]) == found(a.id, sequences=[4, 5]) == [5]
        assert found() == found("note_none") == []
    with org.store.read("org_other") as session:
        assert not session.events(EventSearch(about=[a.id]))


def test_a_time_names_the_last_event_at_or_before_it_though_the_clock_steps_back(org):
    for month in (2, 2, 4, 3):
        with org.writing(f"2026-0{month}-01T00:00:00.000Z") as tx:
            add_notes(tx, 1)
    with org.reading() as graph:
        places = [graph.sequence_at(f"2026-0{month}-01T00:00:00.000Z") for month in range(1, 6)]
    assert places == [0, 2, 2, 4, 4]


def test_a_session_reads_its_own_writes_and_others_see_them_only_after_it_commits(org):
    with org.writing() as tx:
        notes = add_notes(tx, 1, shelf="top")
        assert tx.find(Note, "shelf", ["top"]) == notes
        assert org.notes() == []
    assert org.notes() == notes


def test_a_session_that_raises_leaves_nothing(org):
    def fail():
        with org.writing() as tx:
            add_notes(tx, 1)
            tx.flush()
            raise LookupError

    with pytest.raises(LookupError):
        fail()
    with org.reading() as graph:
        assert (graph.head.sequence, graph.count(Note)) == (0, 0)


def test_a_long_read_holds_up_no_write_and_keeps_its_view(org):
    with org.writing() as tx:
        before = add_notes(tx, 1, colour="red")
    with org.reading() as graph:
        with org.writing() as tx:
            tx.emit("note.changed", before[0], add=[new_note()], change=[before[0].but(colour="blue")])
        assert graph.find(Note) == before


def test_a_second_writer_waits_for_the_head(org):
    asked, entered = threading.Event(), threading.Event()

    def second():
        asked.set()
        with org.writing() as tx:
            entered.set()
            return tx.head.sequence, tx.count(Note)

    with ThreadPoolExecutor(1) as pool:
        with org.writing() as tx:
            waiting = pool.submit(second)
            asked.wait()
            assert not entered.wait(0.1)
            add_notes(tx, 3)
        assert waiting.result() == (1, 3)


def test_skimming_gives_fields_and_links_as_they_were_known(org, monkeypatch):
    monkeypatch.setattr("claimgraph.graph.store.reader.LARGEST_SKIM_PAGE", 2)
    odd = "'\"\\ 🔥\r\n"
    with org.writing() as tx:
        a, b, c = sorted(add_notes(tx, 3, colour="red", shelf=odd), key=lambda note: note.id)
        first = tx.emit("note.linked", a, link=[old := Edge(a.id, "SUPPORTS", b.id, '{"by":"\\""}')]).sequence
    with org.writing() as tx:
        new = Edge(c.id, "SUPPORTS", b.id)
        tx.emit("note.changed", b, change=[b.but(colour=None)], link=[new], unlink=[old])
    with org.reading() as graph:
        assert list(graph.skim(Note, ["shelf", "colour"])) == [
            [a.id, odd, "red"],
            [b.id, odd, None],
            [c.id, odd, "red"],
        ]
        assert [row[0] for row in graph.skim(Note, ["shelf"], RED)] == [a.id, c.id]
        assert [row[0] for row in graph.skim(Note, ["shelf"], RED, first)] == [a.id, b.id, c.id]
        assert [graph.links([b.id], ["SUPPORTS"], "upstream", at) for at in (first, None)] == [[old], [new]]
