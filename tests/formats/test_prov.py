import csv
from collections import Counter
from datetime import datetime
from urllib.parse import unquote

import pytest
import rdflib
from prov.model import ProvDocument, ProvElement, ProvInfluence, ProvRelation

from claimgraph.graph.errors import TooLarge
from claimgraph.graph.formats.prov import ProvQuery
from claimgraph.graph.formats.selection import select
from tests.cli.in_process import InProcess
from tests.client import cited, data, refusal
from tests.clocks import this_moment
from tests.context.packs import compiled
from tests.evidence.acts import retract
from tests.work import running

PATH = "/v1/audit/prov"
READERS = {
    "json": {"format": "json"},
    "provn": {"format": "provn"},
    "turtle": {"format": "rdf", "rdf_format": "turtle"},
}
HOSTILE = [
    '"]) entity(record:forged) entity(record:x, [prov:label="',
    '""" . <urn:a> <urn:b> """\nendDocument\n"',
    "back\\",
    'line\r\nbreak\\"',
    "\x1b[2J\x7f\x85\u2028\u202e 陶 😀\t",
    "prov:Person",
    "2026-03-04T05:06:07Z",
    '1" %% xsd:int // /* */',
    "  spaced\n",
]

# The prov library uses a name that rdflib has deprecated, once for each triple.
pytestmark = pytest.mark.filterwarnings("ignore:Dataset.default_context")


def exported(client, notation="json", **query):
    response = client.get(PATH, format=notation, **query)
    assert response.status_code == 200, response.text
    return ProvDocument.deserialize(content=response.content.decode(), **READERS[notation])


def short(name):
    return unquote(str(name.uri).rpartition(":")[2])


def one(record, attribute):
    return next(iter(record.get_attribute(attribute)), None)


def records(document):
    elements = document.get_records(ProvElement)
    return {short(each.identifier): each for each in elements if ":record:" in each.identifier.uri}


def relations(document):
    def kind(relation):
        return (one(relation, "prov:type") or relation.get_type()).localpart

    return [(kind(each), *map(short, each.args[:2])) for each in document.get_records(ProvRelation)]


@pytest.mark.parametrize("notation", READERS)
def test_each_edge_is_mapped_as_documented(owner, notation):
    seen, against, but = (owner.observe(ref=ref) for ref in ("log", "doubter", "manual"))
    old = owner.claim(seen, contradicts=[against], qualifies=[but])
    context = compiled(owner, run_id="daily")["context_id"]
    echo = owner.observe("The kiln reaches cone 8.", run_id="daily", kind="user_statement", ref="log")
    data(owner.post(f"/v1/claims/{old}/sources", sources=cited(supports=[echo])))
    new = owner.claim(seen, statement="The kiln reaches cone 9.")
    data(owner.post(f"/v1/claims/{old}/supersede", superseded_by=new, expected_version=1))

    document = exported(owner, notation)
    (run,) = (name for name in records(document) if name.startswith("run_"))
    said = relations(document)
    assert sorted(each for each in said if each[0] not in ("Attribution", "PrimarySource")) == sorted(
        [
            ("Support", old, seen),
            ("Support", new, seen),
            ("Contradiction", old, against),
            ("Qualification", old, but),
            ("Echo", old, echo),
            ("Membership", context, old),
            ("Usage", run, context),
            ("Generation", echo, run),
            ("Association", run, "owner"),
            ("Revision", new, old),
        ]
    )
    sources = {later: earlier for kind, later, earlier in said if kind == "PrimarySource"}
    assert (len(sources), len(set(sources.values())), sources[echo]) == (4, 3, sources[seen])
    assert one(records(document)[old], "cg:status") == "superseded"


@pytest.mark.parametrize("notation", READERS)
def test_hostile_text_stays_text(owner, notation):
    written = {}
    for text in HOSTILE:
        author = owner.colleague(principal_id=text)
        written[author.observe(text, ref=text, subject_id=text)] = text
    document = exported(owner, notation)
    assert {name: one(each, "prov:label") for name, each in records(document).items()} == written
    assert {name: one(each, "cg:subject_id") for name, each in records(document).items()} == written
    assert {what: who for kind, what, who in relations(document) if kind == "Attribution"} == written
    assert len(document.get_records()) == 5 * len(HOSTILE) + 1


def test_an_export_holds_what_was_asked_for_and_is_in_sight(owner, stranger):
    space, other = owner.space(), owner.colleague()
    inside = owner.observe("Inside.", project_id=space)
    claim, outside = owner.claim(inside, project_id=space), owner.observe("Outside.")
    secret = other.observe("Secret.", project_id=space, visibility="private")
    assert set(records(exported(owner))) == {inside, claim, outside}
    assert set(records(exported(owner, space_id=space))) == {inside, claim}
    assert set(records(exported(owner, lineage_of=inside))) == {inside}
    assert set(records(exported(owner, lineage_of=claim))) == {inside, claim}
    assert other.principal_id not in owner.get(PATH).text
    audited = exported(owner, space_id=space, view="organization")
    assert set(records(audited)) == {inside, claim, secret}
    assert one(audited.get_record("export:this")[0], "cg:view") == "organization"
    for client, query in ((owner, {"lineage_of": secret}), (stranger, {"space_id": space})):
        refusal(client.get(PATH, **query), 404)
    assert "only one" in refusal(owner.get(PATH, lineage_of=claim, space_id=space), 400)


def test_the_past_is_exported_as_it_was_known(owner):
    claim = owner.claim(seen := owner.observe())
    then = this_moment()
    data(retract(owner, source_ref="firing-log"))
    owner.observe("Later.", ref="letter")
    statuses = {
        name: one(each, "cg:status") for name, each in records(exported(owner, known_at=then)).items()
    }
    assert statuses == {seen: "live", claim: "active"}


def test_an_export_is_refused_sooner_than_cut(owner, graph, operator):
    claim = owner.claim(owner.observe())
    for query in (ProvQuery(), ProvQuery(lineage_of=claim)):
        assert len(graph.read(operator, select, query, 3).records) == 2
        with pytest.raises(TooLarge, match="claimgraph export"):
            graph.read(operator, select, query, 2)


def test_a_run_has_its_times_and_a_dismissal_is_marked(owner):
    run = running.started(owner, running.new_task(owner))
    claim = owner.claim(owner.observe(), contradicts=[doubt := owner.observe("It read low.")])
    resolution = {"outcome": "uphold", "dismiss": [doubt], "reason": "Misread.", "expected_version": 1}
    data(owner.post(f"/v1/claims/{claim}/resolve", resolution))
    began = datetime.fromisoformat(running.read(owner, "runs", run)["started_at"])
    for notation in READERS:
        document = exported(owner, notation)
        assert records(document)[run].get_startTime() == began
        assert [one(each, "cg:dismissed") for each in document.get_records(ProvInfluence)] == [True]


def test_the_command_replaces_no_file_and_guesses_no_notation(owner, shared_store, tmp_path):
    cli, claim = InProcess(shared_store), owner.claim(owner.observe())
    assert cli.json("export", file := tmp_path / "why.PROVN", "--lineage-of", claim)["records"] == 2
    assert (file.read_text()[:8], file.stat().st_mode & 0o777) == ("document", 0o600)
    assert "already exists" in cli.refusal("export", file, "--lineage-of", claim)
    assert "--format" in cli.refusal("export", tmp_path / "why.txt", "--lineage-of", claim)


def test_climate_fever_loads_in_prov_and_rdflib(owners_store, real_data, tmp_path):
    cli, table = InProcess(owners_store), real_data / "climate-fever.csv"
    cli.text("import", table)
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    supported = {row["claim_id"] for row in rows if row["label"] == "SUPPORTS"}
    cited_as = Counter(row["label"] for row in rows if row["claim_id"] in supported)
    for name in ("all.json", "all.ttl"):
        cli.text("export", tmp_path / name)
    document = ProvDocument.deserialize(str(tmp_path / "all.json"))
    kinds = Counter(
        one(each, "prov:type").localpart for each in document.get_records() if one(each, "prov:type")
    )
    triples = rdflib.Graph().parse(tmp_path / "all.ttl")
    assert kinds == {
        "Export": 1,
        "Claim": 808,
        "Observation": 2944,
        "PrimarySource": 2944,
        "Source": len({row["source"] for row in rows if row["claim_id"] in supported}),
        "Support": cited_as["SUPPORTS"],
        "Contradiction": cited_as["REFUTES"],
        "Qualification": cited_as["NOT_ENOUGH_INFO"],
    }
    types = Counter(
        str(kind).replace("#", ":").rpartition(":")[2] for kind in triples.objects(None, rdflib.RDF.type)
    )
    assert {kind: types[kind] for kind in kinds} == kinds
