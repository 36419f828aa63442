"""From SQLite to Neo4j and back."""

from collections import Counter

import pytest

from claimgraph.graph import clock
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.formats.backup import archive, restoring
from claimgraph.graph.store.neo4j.engine import Neo4jStore
from tests.cli.installed import CommandLine
from tests.client import Client, data, http_to
from tests.formats.backups import everything, folder, restore
from tests.neo4j.servers import connected
from tests.servers import serving_in_thread


def answers(settings, issued, earlier):
    with serving_in_thread(settings) as url, http_to(url) as http:
        owner = Client(http, issued)
        said = {
            "disputes": data(owner.get("/v1/disputes", limit=1000)),
            "briefing": data(owner.get("/v1/impact", source_ref="Greenhouse gas")),
            "changes": data(owner.get("/v1/changes", since=earlier)),
            "retractions": data(owner.get("/v1/retractions")),
        }
        for when, query in {"now": {}, "earlier": {"known_at": earlier}}.items():
            said[when] = data(owner.get("/v1/claims", limit=1000, **query))["claims"]
            for claim in said[when][::40]:
                for route in ("claims/{}/explain", "claims/{}/evidence", "nodes/{}/lineage"):
                    path = f"/v1/{route.format(claim['claim_id'])}"
                    said[when, path] = data(owner.get(path, **query))
        return said


def test_climate_fever_survives_the_trip_to_neo4j_and_back(real_data, empty_neo4j, tmp_path):
    first, last = folder(tmp_path / "first"), folder(tmp_path / "last")
    before, there, back = map(CommandLine, (first, empty_neo4j, last))
    issued = before.json("org", "create", "Climate")
    before.text("import", real_data / "climate-fever.csv")
    earlier = clock.now()
    before.text("retract", "--source", "Global warming", "--reason", "Withdrawn")

    reports = [before.json("backup", tmp_path / "out.gz"), there.json("restore", tmp_path / "out.gz")]
    reports += [there.json("backup", tmp_path / "home.gz"), back.json("restore", tmp_path / "home.gz")]
    # The second backup also holds the note of the first, which its store was restored from.
    (held,) = reports[0]["organizations"]
    noted = held | {"records": held["records"] + 1}
    assert [report["organizations"] for report in reports] == [[held], [held], [noted], [noted]]
    assert everything(first) == everything(empty_neo4j) == everything(last)

    expected = answers(first, issued, earlier)
    assert Counter(claim["status"] for claim in expected["earlier"]) == {"active": 654, "disputed": 154}
    assert Counter(claim["status"] for claim in expected["now"])["unsupported"] == 49
    assert answers(empty_neo4j, issued, earlier) == expected
    assert answers(last, issued, earlier) == expected


def test_climate_fever_gives_its_known_figures_when_imported_on_neo4j(real_data, empty_neo4j):
    cli = CommandLine(empty_neo4j)
    report = cli.json("import", real_data / "climate-fever.csv")
    assert (report["claims"], report["disputed"]) == (808, 154)
    names = ("open_disputes", "single_origin", "audit_trust", "audit_visibility")
    assert [len(cli.json("cypher", name)["rows"]) for name in names] == [154, 401, 0, 0]
    resting = cli.json("cypher", "rests_on_source", "--param", "source_ref=Global warming")["rows"]
    assert sum(row["would_fall"] for row in resting) == 49


@pytest.fixture
def cut_short(empty_neo4j, tmp_path, monkeypatch):
    """A store whose restore into Neo4j has just been interrupted, and its backup."""
    cli, file = CommandLine(source := folder(tmp_path / "source")), tmp_path / "b.gz"
    cli.text("org", "create", "Kiln")
    cli.text("backup", file)
    monkeypatch.setattr(restoring, "ENTRIES_PER_COMMIT", 2)
    monkeypatch.setattr(archive, "LINES_BETWEEN_REPORTS", 1)
    reports = iter(range(100))

    def interrupt(done, total):
        if next(reports) == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        restore(empty_neo4j, file, interrupt)
    return source, file


def test_starting_afresh_leaves_another_programs_nodes_alone(empty_neo4j, cut_short):
    source, file = cut_short
    with connected(empty_neo4j) as session:
        session.run(
            """CREATE (:Record {id: 'LP-1', org_id: 'shop', theirs: true})-[:SOLD_IN]->
                      (:Ledger {org_id: 'shop', theirs: true}),
                      (:Claim:PastVersion {theirs: true}), (:LedgerEvent {org_id: 'shop', theirs: true})"""
        ).consume()
        restore(empty_neo4j, file)
        assert session.run(
            "MATCH (n {theirs: true}) RETURN count(n), COUNT { ()-[:SOLD_IN]->() }"
        ).values() == [[4, 1]]
    assert everything(empty_neo4j) == everything(source)


@pytest.mark.parametrize("label", ["LedgerEvent", "Record"])
def test_a_restore_that_dies_while_clearing_still_keeps_everyone_out(
    empty_neo4j, cut_short, monkeypatch, label
):
    source, file = cut_short
    query = Neo4jStore.query

    def dying(store, text, **parameters):
        rows = query(store, text, **parameters)
        if f"(n:{label})" in text and "DELETE" in text:
            raise KeyboardInterrupt
        return rows

    with monkeypatch.context() as patch:
        patch.setattr(Neo4jStore, "query", dying)
        with pytest.raises(KeyboardInterrupt):
            restore(empty_neo4j, file)
    with pytest.raises(Unavailable, match="only part of a backup"):
        empty_neo4j.open_graph()
    restore(empty_neo4j, file)
    assert everything(empty_neo4j) == everything(source)
