"""Imports and exports go a piece at a time, and where the pieces end must not show."""

import errno
import json
import tracemalloc
from collections import Counter, deque

import networkx
import pytest
import rdflib
from prov.model import ProvDocument
from rdflib.compare import isomorphic

from claimgraph.graph.errors import Invalid, TooLarge
from claimgraph.graph.formats import delimited, exports, json_rows, selection, workbook
from claimgraph.graph.formats.evidence_table import EvidenceRow, read_evidence
from claimgraph.graph.formats.row_spool import spooled
from claimgraph.graph.formats.selection import Extent, streamed
from claimgraph.graph.store.reader import Reader
from tests.client import data
from tests.context.packs import compiled
from tests.formats import tables
from tests.formats.tables import HEADER, NAMES, json_line
from tests.formats.titen_lines import claim, ids, imported, observation

pytestmark = pytest.mark.filterwarnings("ignore:Dataset.default_context")


def rows_of(*claims):
    return [EvidenceRow(n, c, "Secret", "supports", "s", {"n": [n, 0.5]}) for n, c in enumerate(claims)]


def test_claims_come_in_the_order_of_their_first_rows():
    rows = rows_of(*"zaqazqbz")
    with spooled(rows) as spool:
        assert list(spool.by_claim()) == [[row for row in rows if row.claim == claim] for claim in "zaqb"]
        spool.skip([rows[4], rows[1]])
        spool.skip([rows[2]])
        assert (len(spool), list(spool.skipped())) == (8, [rows[1], rows[2], rows[4]])


def test_rows_that_wait_on_disk_are_not_legible():
    with spooled(rows := rows_of("Secret claim")) as spool:
        spool.skip(rows)
        pages = spool._db.serialize("main")
    assert b"skipped" in pages
    assert b"Secret" not in pages


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("t.csv", HEADER, "c,{},nei\n"),
        ("t.tsv", HEADER.replace(",", "\t"), 'c\t"{}\tnei\n'),
        ("t.jsonl", "", json_line(evidence="{}")),
    ],
)
def test_a_table_is_not_held_in_memory(tmp_path, name, header, row):
    (path := tmp_path / name).write_text(header + row.replace("{}", "e" * 5000) * 2000)
    tracemalloc.start()
    try:
        with spooled(read_evidence(path)) as spool:
            assert len(spool) == 2000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("block", [1, 20, 1000])
def test_json_may_span_blocks_and_keeps_its_line_numbers(read, monkeypatch, block):
    monkeypatch.setattr(json_rows, "BLOCK", block)
    text = json_line() + "\n" + json.dumps(json.loads(json_line()), indent=1) + json_line()
    assert [row.number for row in read(text, "t.jsonl")] == [1, 3, 7]
    with pytest.raises(Invalid, match=r"line 8: .*line 9, column 4"):
        read(text + '{"a":\n 1 2}', "t.jsonl")


def test_what_must_be_held_whole_has_a_limit(read, monkeypatch):
    monkeypatch.setattr(json_rows, "LONGEST_VALUE", 500)
    monkeypatch.setattr(delimited, "LONGEST_ROW", 500)
    monkeypatch.setattr(workbook, "LARGEST_UNPACKED", 500)
    assert len(read(json_line() * 50, "t.jsonl")) == 50
    for indent in (None, 1):
        with pytest.raises(Invalid, match=r"line 2: .* over 500 characters.*one object on each line"):
            read(json_line() + json.dumps([json.loads(json_line())] * 50, indent=indent), "t.json")
    for cell in ("e" * 500, "e\n" * 250):
        with pytest.raises(Invalid, match="line 2: the row is over 500 characters"):
            read(f'{HEADER}c,"{cell}",nei')
    with pytest.raises(Invalid, match="Save the sheet as CSV"):
        read(tables.workbook(Data=[NAMES]))


def test_a_wrong_encoding_is_named_before_any_faulty_row(read):
    with pytest.raises(Invalid, match="not UTF-8"):
        read((HEADER + "c,e,maybe\n" + "c,e,nei\n" * 20_000 + "é,e,nei").encode("cp1252"))


@pytest.fixture
def story(owner):
    seen, doubt = owner.observe(), owner.observe("It read low.")
    old = last = owner.claim(seen, contradicts=[doubt])
    compiled(owner, run_id="daily")
    for n in range(4):
        last = owner.claim(last, owner.observe(f"Reading {n}", run_id="daily"), statement=f"Step {n}")
    new = owner.claim(seen, statement="The kiln reaches cone 9.")
    data(owner.post(f"/v1/claims/{old}/supersede", superseded_by=new, expected_version=1))
    return {"whole": {}, "lineage": {"lineage_of": last}, "impact": {"impact_of": seen}}


@pytest.mark.parametrize("extent", ["whole", "lineage", "impact"])
def test_an_export_is_the_same_in_batches_of_any_size(graph, operator, story, monkeypatch, tmp_path, extent):
    def exported(batch):
        monkeypatch.setattr(selection, "BATCH", batch)
        paths = {each: tmp_path / f"{batch}.{each}" for each in exports.WRITERS if each != "svg"}
        for notation, path in paths.items():
            graph.read(operator, exports.save, Extent(**story[extent]), notation, path)
        statements = Counter(ProvDocument.deserialize(paths["json"]).get_records())
        assert Counter(ProvDocument.deserialize(paths["provn"], format="provn").get_records()) == statements
        networks = (
            networkx.read_graphml(paths["graphml"], force_multigraph=True),
            networkx.node_link_graph(json.loads(paths["node-link"].read_text()), edges="edges"),
        )
        first, second = ((dict(n.nodes(data=True)), sorted(n.edges(data="relation"))) for n in networks)
        assert first == second
        triples = rdflib.Graph().parse(paths["turtle"], format="turtle")
        return triples, statements, first, sorted(paths["csv"].read_text().splitlines())

    whole, pieces = exported(1000), exported(2)
    assert len(whole[2][0]) > 6
    assert isomorphic(whole[0], pieces[0])
    assert whole[1:] == pieces[1:]


def test_a_hub_that_every_link_of_a_chain_rests_on_is_not_read_for_each(owner, graph, operator, monkeypatch):
    readings = [observation() for _ in range(100)]
    chain = [hub := claim(*readings), claim(hub)]
    for _ in range(100):
        chain.append(claim(chain[-1], hub))
    imported(owner, *readings, *chain)
    monkeypatch.setattr(selection, "BATCH", 50)
    walked, walk = [], Reader.walk
    monkeypatch.setattr(Reader, "walk", lambda *given: walked.append(walk(*given)) or walked[-1])
    chosen = graph.read(operator, selection.select, Extent(lineage_of=chain[-1]["id"]))
    assert sorted(each.id for each in chosen.records) == sorted(ids(readings + chain))
    assert sum(len(each.nodes) for each in walked) < 3 * len(chosen.records)


def test_an_export_shows_one_moment(graph, operator, owner):
    claim = owner.claim(seen := owner.observe())

    def interrupted(reader, caller):
        with streamed(reader, caller, Extent()) as chosen:
            first = next(chosen.records)
            owner.claim(seen, statement="Too late.")
            return [first.id, *(each.id for each in chosen.records)], [e.target for e in chosen.edges]

    assert graph.read(operator, interrupted) == ([seen, claim], [claim])


def test_a_failed_export_leaves_no_file(graph, operator, owner, monkeypatch, tmp_path):
    def fill_the_disk(chosen, notation, file):
        file.write(b"half")
        deque(chosen.records)
        raise OSError(errno.ENOSPC, "No space left on device")

    owner.claim(owner.observe())
    (folder := tmp_path / "out").mkdir()
    monkeypatch.setitem(exports.WRITERS, "csv", fill_the_disk)
    with pytest.raises(Invalid, match="No space left"):
        graph.read(operator, exports.save, Extent(), "csv", folder / "all.csv")
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(("notation", "other"), [("json", "Turtle"), ("svg", "GraphML")])
@pytest.mark.parametrize("most", [1, 2])
def test_a_format_that_is_built_whole_names_one_that_is_not(
    graph, operator, owner, monkeypatch, tmp_path, notation, other, most
):
    owner.claim(owner.observe())
    monkeypatch.setattr(selection, "MOST_SERVED", 0)
    monkeypatch.setitem(exports.BUILT_WHOLE, notation, (most, exports.BUILT_WHOLE[notation][1]))
    with pytest.raises(TooLarge, match=other):
        graph.read(operator, exports.save, Extent(), notation, tmp_path / "all")
    assert not (tmp_path / "all").exists()
