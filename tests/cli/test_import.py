import csv

from tests.client import data

TABLE = """claim,evidence,label,source,page
The bridge is safe,No cracks were found,SUPPORTS,Survey,4
The bridge is safe,Two bearings have rusted,REFUTES,Dive log,1
=SUM(A1) is the toll,Nobody knows,NOT ENOUGH INFO,Survey,9
"""


def table(tmp_path, text=TABLE):
    path = tmp_path / "bridge.csv"
    path.write_text(text)
    return path


def test_an_import_says_what_it_stored_and_as_whom(cli, tmp_path):
    said = cli.text("import", table(tmp_path), "--skipped", tmp_path / "skipped.csv")
    assert "Stored 1 claim and 2 observations. Disputed: 1." in said
    assert (
        'principal "owner", under the subject "bridge", with organization visibility and asserted trust'
        in said
    )
    with (tmp_path / "skipped.csv").open(encoding="utf-8-sig") as skipped:
        assert [(row["row"], row["claim"]) for row in csv.DictReader(skipped)] == [
            ("4", "'=SUM(A1) is the toll")
        ]


def test_an_unknown_label_names_its_row_and_nothing_is_stored(cli, owner, tmp_path):
    assert "line 5" in cli.refusal(
        "import", table(tmp_path, TABLE + "It is old,Built in 1974,maybe,Plaque,2\n")
    )
    assert data(owner.get("/v1/observations"))["observations"] == []


def test_the_skipped_file_cannot_replace_the_table(cli, tmp_path):
    path = table(tmp_path)
    assert "overwrite" in cli.refusal("import", path, "--skipped", path)
    assert path.read_text() == TABLE


def test_climate_fever_disputes_exactly_the_claims_that_its_annotators_did(cli, owner, real_data):
    path = real_data / "climate-fever.csv"
    counts = cli.json("import", path)
    assert (counts["claims"], counts["skipped"], counts["disputed"]) == (808, 727, 154)

    with path.open(encoding="utf-8", newline="") as rows:
        labelled = {row["claim"].strip() for row in csv.DictReader(rows) if row["verdict"] == "DISPUTED"}
    disputes = data(owner.get("/v1/disputes", limit=1000))["disputes"]
    assert {dispute["claim"]["claim"] for dispute in disputes} == labelled

    again = cli.json("import", path)
    assert (again["observations"], again["claims"], again["attached"]) == (0, 0, 0)


def test_a_titen_export_loads_whole_and_only_once(fresh_cli, real_data):
    counts = fresh_cli.json("import", real_data / "titen-export.jsonl")
    assert [counts[name] for name in ("observations", "claims", "disputed", "keys")] == [14, 10, 1, 2]
    assert "Stored 0 claims" in fresh_cli.text("import", real_data / "titen-export.jsonl")
    assert "flow meter" in fresh_cli.text("why", "pump", "two")
