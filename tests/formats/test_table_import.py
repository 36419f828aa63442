import pytest

from claimgraph.graph.errors import Invalid
from claimgraph.graph.formats import table_import
from claimgraph.graph.formats.evidence_table import EvidenceRow
from claimgraph.graph.formats.row_spool import spooled
from claimgraph.graph.formats.table_import import Placement, import_table
from tests.client import data
from tests.heads import head_of

SAFE = ("Safe", "No cracks", "supports", "Survey")
RUST = ("Safe", "Rust", "contradicts", "Dive log")


@pytest.fixture
def load(graph, operator):
    def load(*rows, progress=lambda done, total: None, **placement):
        numbered = [EvidenceRow(n, *row[:4], dict(*row[4:])) for n, row in enumerate(rows, 2)]
        with spooled(numbered) as spool:
            report = import_table(graph, operator, spool, Placement(subject="bridge", **placement), progress)
            load.skipped = [row.number for row in spool.skipped()]
        return report

    return load


def claims(client):
    return {claim["claim"]: claim for claim in data(client.get("/v1/claims", limit=1000))["claims"]}


def evidence(client, statement):
    return data(client.get(f"/v1/claims/{claims(client)[statement]['claim_id']}/evidence"))["evidence"]


def test_the_same_evidence_from_the_same_source_is_one_observation(load):
    report = load(SAFE, SAFE, ("Old", *SAFE[1:]), ("Old", "No cracks", "supports", "Another survey"))
    assert (report.claims, report.observations) == (2, 2)


def test_each_claim_keeps_its_own_rows_other_columns(load, owner):
    load((*SAFE, {"page": "4"}), ("Old", *SAFE[1:], {"page": "7"}))
    assert [evidence(owner, name)["supporting"][0]["metadata"]["page"] for name in ("Safe", "Old")] == [
        "4",
        "7",
    ]


def test_a_claim_may_have_more_than_twenty_rows(load, owner):
    load(*[("Safe", f"Reading {n}", "supports", "Gauge") for n in range(45)])
    assert len(evidence(owner, "Safe")["supporting"]) == 45


def test_a_claim_with_no_support_is_skipped_with_its_evidence(load):
    report = load(RUST)
    assert (report.claims, report.observations, report.skipped) == (0, 0, 1)
    assert load.skipped == [2]


def test_importing_again_writes_nothing(load, graph, operator):
    load(SAFE, RUST)
    head = head_of(graph, operator.org_id)
    assert load(RUST, SAFE).already_stored == 1
    assert head_of(graph, operator.org_id) == head


def test_new_rows_attach_to_the_claims_already_there(load, owner):
    load(SAFE)
    report = load(RUST)
    assert (report.claims, report.attached, report.skipped) == (0, 1, 0)
    assert claims(owner)["Safe"]["status"] == "disputed"


def test_a_changed_label_is_reported_and_applied_only_on_request(load, owner):
    load(SAFE, RUST)
    edited = SAFE, ("Safe", "Rust", "qualifies", "Dive log")
    (change,) = load(*edited).changed_labels
    assert (change.row, change.stored, change.table, change.applied) == (
        3,
        ["contradicts"],
        "qualifies",
        False,
    )
    assert claims(owner)["Safe"]["status"] == "disputed"

    load(*edited, relabel=True)
    assert claims(owner)["Safe"]["status"] == "active"
    assert load(*edited).changed_labels == []


def test_an_import_that_was_cut_short_is_finished_by_running_it_again(load, owner, monkeypatch):
    monkeypatch.setattr(table_import, "ROWS_PER_COMMIT", 4)
    rows = [(f"Claim {n}", f"Reading {n % 7}", "supports", "Gauge") for n in range(10)]

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(*rows, progress=interrupt)
    assert load(*rows).claims == 6
    assert len(data(owner.get("/v1/observations"))["observations"]) == 7


def test_flags_choose_trust_and_visibility(load, owner):
    load(SAFE, trust="verified", visibility="private")
    assert claims(owner)["Safe"]["trust"] == "verified"
    assert claims(owner.colleague()) == {}


@pytest.mark.parametrize(
    "placement", [{"visibility": "team"}, {"workspace": "ws_x"}, {"trust": "policy_approved"}]
)
def test_a_place_that_cannot_be_is_refused(load, placement):
    with pytest.raises(Invalid, match=r"workspace|trust"):
        load(SAFE, **placement)
