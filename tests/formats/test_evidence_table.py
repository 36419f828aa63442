import csv
import datetime
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimgraph.graph.errors import Invalid
from claimgraph.graph.formats.evidence_table import Columns, EvidenceRow, read_evidence, write_skipped
from claimgraph.graph.formats.spreadsheet import write_csv
from tests.formats.tables import HEADER, NAMES, json_line, workbook


@pytest.mark.parametrize(
    ("text", "number"),
    [
        (HEADER + 'Café,"Up, a lot",supports', 2),
        ("\ufeffClaim ; EVIDENCE;Label\r\nCafé;Up, a lot;Supports\r\n", 2),
        ("claim\tevidence\trelation\rCafé\tUp, a lot\tsupports\r", 2),
        ("sep=:\nclaim:evidence:label\nCafé:Up, a lot:supports\n", 3),
        ('"Checks, 2024\n\nclaim|evidence|label\n||\nCafé|Up, a lot|supports\n\n', 5),
        (',claim,,evidence,label,\n,Café,,"Up, a lot",supports\n', 2),
        (HEADER + 'Café,"Up, a lot",supports,\n', 2),
        (HEADER + ' Café\xa0, "Up, a lot" , supports \n\ufeff"claim",evidence,LABEL\n', 2),
        (HEADER + 'Cafe\u0301,"Up, a lot",supports.\n', 2),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, text, number):
    assert read(text) == [EvidenceRow(number, "Café", "Up, a lot", "supports", "t.csv", {})]


@pytest.mark.parametrize(
    ("label", "relation"),
    [
        ("Entailment", "supports"),
        ("REFUTED", "contradicts"),
        ("NOT_ENOUGH_INFO", "qualifies"),
        ("not-enough info", "qualifies"),
        ("1", "supports"),
        ("-1", "contradicts"),
        ("Neutral", "contradicts"),
    ],
)
def test_usual_and_given_labels_are_understood(read, label, relation):
    labels = {"1": "supports", "-1": "refutes", "neutral": "contradicts"}
    assert read(f"{HEADER}c,e,{label}", labels=labels)[0].relation == relation


def test_other_columns_are_kept_and_relation_wins_over_label(read):
    [row] = read("claim,evidence,label,relation,source,note,note,,blank\nc,e,x,refutes,Audit,a,b,7,\n")
    assert (row.relation, row.source) == ("contradicts", "Audit")
    assert row.extra == {"label": "x", "note": "a", "note (2)": "b", "unnamed": "7"}


def test_flags_name_other_columns(read):
    columns = Columns(claim="Hypothesis", evidence="premise", relation="gold", source="url")
    assert read("hypothesis,premise,gold,URL,claim\nh,p,nei,u,7\n", columns=columns) == [
        EvidenceRow(2, "h", "p", "qualifies", "u", {"claim": "7"})
    ]


def test_rows_are_numbered_by_the_line_where_they_start(read):
    rows = read(HEADER + 'c,"good, neutral, bad\r\nand, more",supports\nc,e,refutes\n')
    assert [(row.number, row.evidence) for row in rows] == [(2, "good, neutral, bad\nand, more"), (4, "e")]


def test_control_characters_stay_in_the_text(read):
    assert read(HEADER + "\x80c\x92\x85,e\u2028f,supports")[0][1:3] == ("\x80c\x92\x85", "e\u2028f")


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        (['"No," he said', '"Open', '"Whole"', '5" pipe'], None),
        (['"""No,"" he said"', '"a\nb"'], ['"No," he said', "a\nb"]),
    ],
)
def test_a_tsv_may_quote_its_cells_or_hold_bare_quotes(read, cells, texts):
    text = "claim\tevidence\tlabel\n" + "".join(f"c\t{cell}\tsupports\n" for cell in cells)
    assert [row.evidence for row in read(text, "t.tsv")] == (texts or cells)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "c,e,supports\n\nc,e,maybe", "'t.csv' line 4: the label 'maybe' is not known.*--label"),
        (HEADER + "c,e", "line 2: the label is blank"),
        (HEADER + " ,e,supports", "line 2: the claim is blank"),
        (HEADER + "c,,supports", "line 2: the evidence is blank"),
        (HEADER + "c,#N/A,supports", "line 2: the evidence is the spreadsheet error #N/A"),
        (HEADER + "c,e\0,supports", "line 2: the evidence .* holds a NUL"),
        (HEADER + 'c,"e,supports\nc,f,refutes\n', "line 2: a quote is not closed"),
        (HEADER + 'c,"e,supports\nc,"f",refutes\n', "line 2: a quote is not closed"),
        (HEADER + 'c,"e,supports\nc,5",refutes\n', "line 2: a quote is not closed until line 3"),
        (HEADER + 'c,"e, f,supports\nc,g, 5",refutes\n', "line 2: a quote is not closed until line 3"),
        (HEADER + "c,e,supports,more", "line 2: there are 4 cells, but the header has 3"),
        ("claim,label,evidence,source\nc,nei,one, two,\nc,nei,e,s", "line 2: there are 5 cells"),
        (
            "Title\nclaim,text,label\nc,e,nei",
            "no column 'evidence'; found 'claim', 'text'.*--evidence-column",
        ),
        ("claim,Claim,evidence,label\na,b,e,nei", "more than one column is called 'claim'"),
        ((HEADER + "Café,e,nei").encode("cp1252"), "not UTF-8 text.*--encoding"),
        ("\n", "is empty"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(Invalid, match=message):
        read(text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": Columns(source="url")}, "no column 'url'.*--source-column"),
        ({"labels": {"yes": "true"}}, "--label 'yes=true' must end in"),
        ({"encoding": "latin-99"}, "not a known encoding"),
        ({"sheet": "Data"}, "has no sheets"),
        ({"name": "t.pdf"}, "not a known kind of table"),
    ],
)
def test_a_faulty_option_is_refused_with_its_cause(read, options, message):
    with pytest.raises(Invalid, match=message):
        read(HEADER + "c,e,supports", **options)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(Invalid, match="cannot be read: No such file"):
        list(read_evidence(tmp_path / "absent.xlsx"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding_is_used(read, encoding):
    assert read((HEADER + "Café,e,nei").encode(encoding), encoding=encoding)[0].claim == "Café"


@pytest.mark.parametrize(
    ("column", "limit"), [("claim", 4_000), ("evidence", 32_000), ("source", 200), ("note", 15_989)]
)
def test_limits_count_code_points(read, column, limit):
    assert len(read(json_line(**{column: "🌍" * limit}), "t.jsonl")) == 1
    with pytest.raises(Invalid, match=f"line 1: .*{column}"):
        read(json_line(**{column: "🌍" * (limit + 1)}), "t.jsonl")


def test_json_rows_keep_their_own_keys_and_types(read):
    text = json_line(votes=[1, None], n=0, gap=float("nan")) + "\n" + json_line(claim=7, source="s", id=2**70)
    assert read(text, "t.jsonl") == [
        EvidenceRow(1, "c", "e", "supports", "t.jsonl", {"votes": [1, None], "n": 0}),
        EvidenceRow(3, "7", "e", "supports", "s", {"id": str(2**70)}),
    ]


def test_a_json_array_is_numbered_by_item(read):
    assert [row.number for row in read(f"\n\n[{json_line()},\n{json_line()}]", "t.json")] == [1, 2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"claim": "c",', "not valid JSON"),
        ('"text"', "must be a JSON object"),
        ('{"claim": "a", "claim": "b"}', "'claim' has two values"),
        ('{"claim": "c", "evidence": "e"}', "no column 'relation' or 'label'"),
        (json_line(evidence=["a", "b"]), "JSON array or object"),
        (json_line(claim="\ud800"), "surrogate"),
        (json_line(note="\ud800"), "surrogate"),
        (json_line(note={"deep": "\0"}), "NUL"),
    ],
)
def test_a_faulty_json_line_is_named(read, line, message):
    with pytest.raises(Invalid, match=f"line 2: .*{message}"):
        read(json_line() + line, "t.jsonl")


def test_a_workbook_gives_text_under_its_own_row_numbers(read):
    row = [None, "c", 42, "supports", datetime.date(2024, 3, 1), 0.1 + 0.2, True]
    book = workbook(
        Empty=[], Notes=[["Read me"]], Data=[[], ["Title"], [None, *NAMES, "on", "p", "ok"], [], row]
    )
    assert read(book) == [
        EvidenceRow(5, "c", "42", "supports", "t.xlsx", {"on": "2024-03-01", "p": "0.3", "ok": "TRUE"})
    ]


def test_a_merged_cell_belongs_to_each_of_its_rows(read):
    book = workbook(Data=[[], [None, *NAMES], [None, "c", "e", "supports"], [None, None, "f", "refutes"]])
    book["Data"].merge_cells("B3:B5")
    assert [row[:3] for row in read(book)] == [(3, "c", "e"), (4, "c", "f")]


def test_two_sheets_with_tables_need_a_choice(read):
    book = workbook(Old=[NAMES, ["old", "e", "nei"]], Template=[NAMES], New=[NAMES, ["new", "e", "nei"]])
    with pytest.raises(Invalid, match=r"sheets 'Old', 'New'\. Choose one with --sheet"):
        read(book)
    with pytest.raises(Invalid, match="no sheet 'Newer'"):
        read(book, sheet="Newer")
    assert read(book, sheet="old")[0].claim == "old"
    book["Old"].sheet_state = "hidden"
    book.active = 2
    assert read(book)[0].claim == "new"


def test_a_broken_workbook_is_refused(read):
    with pytest.raises(Invalid, match="not a readable workbook"):
        read(HEADER, "t.xlsx")


@given(st.lists(st.text('a"\n\t,;| é', min_size=1).map(str.strip).filter(bool)), st.sampled_from(",;\t|"))
def test_any_text_written_as_csv_reads_back(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter=separator).writerows([NAMES, *([text, text, "nei"] for text in texts)])
    assert [row[1:3] for row in read_evidence(path)] == [(text, text) for text in texts]


def test_skipped_rows_are_written_as_inert_text(tmp_path):
    path = tmp_path / "skipped.csv"
    write_skipped(path, [EvidenceRow(2, "=SUM(A1)", "Café", "qualifies", "@s", {})])
    assert path.read_text(encoding="utf-8").splitlines() == [
        '\ufeff"row","claim","evidence","relation","source"',
        '2,"\'=SUM(A1)","Café","qualifies","\'@s"',
    ]


def test_no_cell_starts_a_formula_under_any_separator():
    stream = io.StringIO()
    write_csv(stream, ["+h"], [[" =1", "\tx", "a;=1", "a\n-1", "a-b", -1]])
    assert stream.getvalue() == """"'+h"\r\n"' =1","'\tx","a;'=1","a\n'-1","a-b",-1\r\n"""


def test_climate_fever_loads_whole(real_data):
    rows = list(read_evidence(real_data / "climate-fever.csv"))
    assert len(rows) == 7_675
    assert len({row.claim for row in rows}) == 1_535
    assert len({(row.source, row.evidence) for row in rows}) == 5_240
    supported = {row.claim for row in rows if row.relation == "supports"}
    assert sum(any("\x80" <= letter <= "\x9f" for letter in claim) for claim in supported) == 3
