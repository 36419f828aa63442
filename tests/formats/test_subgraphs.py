import csv
from io import StringIO
from xml.etree import ElementTree

import networkx
import pytest

from tests.cli.in_process import InProcess
from tests.client import refusal

PATH = "/v1/analysis/subgraph"
HOSTILE = '=1+1 ]]></data><script>"&amp;\r\n\x1b 陶'
READERS = {
    "graphml": lambda response: networkx.parse_graphml(response.content),
    "node-link": lambda response: networkx.node_link_graph(response.json(), edges="edges"),
}


def loaded(client, format="node-link", **query):
    return READERS[format](client.get(PATH, format=format, **query))


@pytest.mark.parametrize("format", READERS)
def test_an_export_loads_back_in_networkx_with_its_text_whole(owner, format):
    text = HOSTILE + "long" * 400
    seen, doubt = owner.observe(text), owner.observe("It read low.")
    claim = owner.claim(seen, contradicts=[doubt])
    network = loaded(owner, format)
    assert set(network.edges(data="relation")) == {(seen, claim, "supports"), (doubt, claim, "contradicts")}
    assert network.nodes[claim]["status"] == "disputed"
    assert network.nodes[seen]["source_ref"] == "firing-log"
    assert network.nodes[seen]["text"] == (text.replace("\x1b", r"\u001b") if format == "graphml" else text)


def test_csv_has_every_record_and_edge_and_no_formula(owner):
    claim = owner.claim(seen := owner.observe(HOSTILE, ref="@cmd"))
    table = owner.get(PATH, format="csv").content.decode("utf-8-sig")
    *records, edge = csv.DictReader(StringIO(table, newline=""))
    by_id = {row["id"]: row for row in records}
    assert by_id.keys() == {seen, claim}
    assert (by_id[seen]["text"], by_id[seen]["source_ref"]) == (f"'{HOSTILE}", "'@cmd")
    assert (edge["from"], edge["relation"], edge["to"]) == (seen, "supports", claim)


def test_a_picture_shows_every_record_and_runs_nothing(owner):
    seen = [owner.observe(f"{HOSTILE} {number}") for number in range(10)]
    response = owner.get(PATH, format="svg", lineage_of=(claim := owner.claim(*seen)))
    picture = ElementTree.fromstring(response.content)
    assert response.headers["content-type"].startswith("image/svg+xml")
    assert {box.get("data-id") for box in picture.findall("*[@data-id]")} == {claim, *seen}
    assert picture.find(".//{*}script") is None


def test_lineage_and_impact_go_opposite_ways(owner):
    middle = owner.claim(seen := owner.observe())
    last = owner.claim(middle, statement="The glaze will melt.")
    assert set(loaded(owner, lineage_of=middle)) == {seen, middle}
    assert set(loaded(owner, impact_of=middle)) == {middle, last}
    assert "only one" in refusal(owner.get(PATH, lineage_of=middle, impact_of=middle), 400)


@pytest.mark.parametrize("format", ["graphml", "node-link", "csv", "svg"])
def test_hidden_records_are_left_out(owner, stranger, format):
    colleague, seen = owner.colleague(), owner.observe()
    secret = owner.claim(seen, visibility="private")
    for query in ({}, {"impact_of": seen}):
        assert secret in owner.get(PATH, format=format, **query).text
        shown = colleague.get(PATH, format=format, **query).text
        assert (seen in shown, secret in shown) == (True, False)
    refusal(colleague.get(PATH, format=format, lineage_of=secret), 404)
    empty = stranger.get(PATH, format=format)
    assert (empty.status_code, seen in empty.text) == (200, False)
    refusal(owner.colleague(scopes=["evidence:read"]).get(PATH, format=format), 403)


def test_the_command_takes_the_format_from_the_name_or_the_flag(owner, shared_store, tmp_path):
    cli, claim = InProcess(shared_store), owner.claim(seen := owner.observe())
    cli.text("export", tmp_path / "a.GraphML", "--impact-of", seen)
    assert list(networkx.read_graphml(tmp_path / "a.GraphML").edges()) == [(seen, claim)]
    cli.text("export", tmp_path / "a.json", "--impact-of", seen, "--format", "node-link")
    assert '"multigraph"' in (tmp_path / "a.json").read_text()
    assert "graphml" in cli.refusal("export", tmp_path / "b.json", "--format", "gexf")
