"""The plans of the statements that are really sent: on a new store, and on one that has grown."""

import re
from importlib.resources import files
from types import SimpleNamespace

import pytest

from claimgraph.cypher import statement
from claimgraph.graph import clock
from claimgraph.graph.access.records import Organization
from claimgraph.graph.store.protocol import Changes, Edge, EventSearch, Search, Version, Walk
from claimgraph.graph.store.records import EVERY, RECORD_TYPES
from tests.neo4j.bolt import listening
from tests.neo4j.servers import connected, wipe
from tests.neo4j.tour import quiet_service, tour
from tests.store.notes import Ledgered, Note, add_notes, new_note

SPOKES = 3000
FEW_HITS = SPOKES // 2
"""Less than one look at each record."""


def every_operation(org):
    """Those that the tour leaves out, and every index and stride."""
    with org.writing() as tx:
        a, b, gone = add_notes(tx, 3)
        tx.emit("note.linked", a, link=[Edge(a.id, "SUPPORTS", b.id), Edge(b.id, "SUPPORTS", a.id)])
        tx.discard([gone])
        (version,), (link, _) = tx.versions(b.id), tx.edge_versions([b.id])
        tx.emit("note.erased", b, erase=[(version, b), (link, link.edge)])
    with org.store.write(org.org_id) as session:
        session.write(Changes(past=[Version(a, f'{{"id":"{a.id}"}}', b"", 0, 0, 1)]), session.head)
        for index in {EVERY, *(index for model in RECORD_TYPES.values() for index in model.indexed)}:
            session.find(Search("Note", index))
        session.events(EventSearch(about=[a.id]))
        session.ledger(0, 1)
        session.count(Search("Note"))
        session.skim(Search("Note"), ["shelf"])
        session.tally(Search("Note"), "shelf")
        for direction in ("upstream", "downstream"):
            session.links([a.id], ["SUPPORTS"], direction)
            for depth in (2, 3, None):
                session.walk(Walk([a.id], ["SUPPORTS"], direction, depth))
        list(session.all_versions())
        list(session.all_edges())
    org.store.organizations()
    org.store.locate(a.id)


def operators(plan):
    yield plan["operatorType"].split("@")[0], plan["args"].get("Details", "")
    for child in plan.get("children", ()):
        yield from operators(child)


def plans_of(statements, store, options=""):
    with connected(store) as session:
        return {
            text: list(operators(session.run(f"{options} EXPLAIN {text}", parameters).consume().plan))
            for text, parameters in statements.items()
        }


@pytest.fixture(scope="module")
def grown(private_neo4j):
    """A root, a hub that it supports, and the hub's many spokes: each made by an event of its own."""
    wipe(private_neo4j)
    with private_neo4j.open_graph() as graph:
        with quiet_service(private_neo4j) as new_organization:
            sent = list(tour(new_organization(), 3).values())
        with listening() as others:
            every_operation(Ledgered(graph.store, Organization.new_id()))
        statements = {text: given for each in [*sent, others] for text, given in each.statements}
        when_new = plans_of(statements, private_neo4j)

        org = Ledgered(graph.store, Organization.new_id())
        with org.writing() as tx:
            root, hub = add_notes(tx, 2)
            tx.emit("note.linked", hub, link=[Edge(root.id, "SUPPORTS", hub.id)])
            spokes = [new_note(shelf="top") for _ in range(SPOKES)]
            for spoke in spokes:
                tx.add("note.added", spoke, link=[Edge(hub.id, "SUPPORTS", spoke.id)])
            tx.emit("note.linked", root, link=[Edge(spoke.id, "QUALIFIES", root.id) for spoke in spokes])
        with connected(private_neo4j) as session:
            # A plan made while an index is empty may sort. A server samples its indexes and plans again by
            # itself as they grow, at a moment of its own choosing.
            session.run("CALL db.prepareForReplanning()").consume()
        # Planning is slow, so this time one variant stands for each statement.
        one_each = {text.splitlines()[0]: (text, given) for text, given in statements.items()}
        when_grown = plans_of(dict(one_each.values()), private_neo4j, "CYPHER replan=force")
        plans = [*when_new.items(), *when_grown.items()]
        yield SimpleNamespace(store=private_neo4j, org=org, root=root, hub=hub, spokes=spokes, plans=plans)


def test_every_statement_is_among_those_checked(grown):
    names = {
        file.name.removesuffix(".cypher") for file in files("claimgraph.cypher").joinpath("store").iterdir()
    }
    checked = {text.splitlines()[0] for text, _ in grown.plans}
    source = files("claimgraph.cypher").joinpath("store")
    missed = {
        name for name in names if (source / f"{name}.cypher").read_text().splitlines()[0] not in checked
    }
    assert missed == {"clear"}, "Add the others to every_operation. Only emptying a store may scan."


def scans(plan):
    return [name for name, _ in plan if "Scan" in name]


def test_no_plan_scans(grown):
    assert {text: scans(plan) for text, plan in grown.plans if scans(plan)} == {}
    (control,) = plans_of({statement("store/clear", label="Record"): {}}, grown.store).values()
    assert scans(control)


def test_a_walk_searches_breadth_first_and_lists_no_paths(grown):
    expansions = [
        (name, details)
        for _, plan in grown.plans
        for name, details in plan
        if re.search("VarLength|Repeat|ShortestPath", name) and not re.search(r"\*0(\.\.1)?\]", details)
    ]
    assert {name for name, _ in expansions} == {"VarLengthExpand(Pruning,BFS,All)"}


def hits(grown, sent):
    """What these statements cost. Their writes are rolled back."""

    def total(profile):
        return profile.get("dbHits", 0) + sum(map(total, profile.get("children", ())))

    assert sent.statements
    with connected(grown.store) as session, session.begin_transaction() as tx:
        costs = [total(tx.run(f"PROFILE {text}", given).consume().profile) for text, given in sent.statements]
        tx.rollback()
    return sum(costs)


PAGES = {
    "first": lambda graph, middle: graph.find(Note, limit=10),
    "later": lambda graph, middle: graph.find(Note, after=middle.id, limit=10),
    "past": lambda graph, middle: graph.find(Note, limit=10, known_at=SPOKES // 2),
    "two keys": lambda graph, middle: graph.find(Note, "shelf", ["top", "low"], after=middle.id, limit=10),
    "events": lambda graph, middle: graph.events(EventSearch(limit=10)),
    "later events": lambda graph, middle: graph.events(EventSearch(SPOKES // 2, 10, kinds=["note.added"])),
    "a record's events": lambda graph, middle: graph.events(EventSearch(limit=10, about=[middle.id])),
    "nearby events": lambda graph, middle: graph.events(EventSearch(kind_prefix="note.l", through=10)),
    "a time": lambda graph, middle: graph.sequence_at(clock.now()),
    "a spoke's sources": lambda graph, middle: graph.walk(Walk([middle.id], ["SUPPORTS"], "upstream")).edges,
}


@pytest.mark.parametrize("page", PAGES)
def test_a_page_costs_its_own_size(grown, page):
    with grown.org.reading() as graph, listening() as sent:
        assert PAGES[page](graph, grown.spokes[SPOKES // 2])
    assert hits(grown, sent) < FEW_HITS


def test_reading_everything_costs_more_than_that(grown):
    with grown.org.reading() as graph, listening() as sent:
        graph.count(Note)
    assert hits(grown, sent) > FEW_HITS


def test_ending_an_edge_at_a_hub_does_not_read_its_other_edges(grown):
    spoke = grown.spokes[SPOKES // 2]
    unlink = [Edge(grown.hub.id, "SUPPORTS", spoke.id), Edge(spoke.id, "QUALIFIES", grown.root.id)]
    with pytest.raises(InterruptedError), grown.org.writing() as tx, listening() as sent:  # noqa: PT012
        tx.emit("note.unlinked", spoke, unlink=unlink)
        tx.flush()
        raise InterruptedError
    assert hits(grown, sent) < FEW_HITS


def test_a_walk_with_a_limit_is_not_sent_all_that_it_could_reach(grown):
    with grown.org.reading() as graph, listening() as sent:
        found = graph.walk(Walk([grown.root.id], ["SUPPORTS"], "downstream", limit=5))
    assert list(found.nodes.values()) == [grown.root, grown.hub, *grown.spokes[:3]]
    with connected(grown.store) as session:
        assert sum(len(session.run(text, given).single()[0]) for text, given in sent.statements) < 50
