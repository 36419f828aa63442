"""Importing a whole export file, as the operator."""

import json

import pytest

from claimgraph.graph.errors import Conflict, Invalid, UnresolvedReference
from claimgraph.graph.evidence.records import Claim
from claimgraph.graph.formats.titen.archive import import_file, is_titen_export
from tests.formats.titen_lines import (
    as_text,
    claim,
    exported,
    fresh,
    ids,
    imported,
    key,
    membership,
    observation,
    page,
    replaced,
    source,
    workspace,
)


@pytest.fixture(autouse=True)
def small_commits(monkeypatch):
    monkeypatch.setattr("claimgraph.graph.formats.titen.archive.RECORDS_PER_COMMIT", 3)


@pytest.fixture
def load(graph, operator, tmp_path):
    def load(content, progress=lambda done, total: None):
        path = tmp_path / "export.jsonl"
        path.write_bytes(content if isinstance(content, bytes) else as_text(content).encode())
        return import_file(graph, operator, path, progress)

    return load


@pytest.fixture
def export():
    """Pages in the order of their dependencies."""
    team = workspace()
    theirs = {"actor_id": "potter", "visibility": "team", "workspace_id": team["id"]}
    good, bad = observation(**theirs), observation(**theirs)
    return [
        page("keys", key(fresh("secret"))),
        page("workspaces", team),
        page(
            "memberships",
            membership("owner", "owner"),
            membership("potter", "member", workspace_id=team["id"]),
        ),
        page("observations", good, complete=False),
        page("observations", bad),
        page("claims", claim(good, **theirs), claim(good, contradicts=[bad], **theirs)),
    ]


def joined(pages):
    return [line for each in pages for line in each]


def headline(counts):
    return counts.keys, counts.observations, counts.claims, counts.disputed, counts.skipped


def test_a_real_export_loads_as_titen_had_it(empty_store, real_data):
    path = real_data / "titen-export.jsonl"
    claims = [line for line in map(json.loads, path.read_bytes().splitlines()) if line["type"] == "claim"]
    assert is_titen_export(path)
    with empty_store.open_graph() as graph:
        operator = graph.operator(create=True)
        assert headline(import_file(graph, operator, path, lambda *_: None)) == (2, 14, 10, 1, 1)
        assert headline(import_file(graph, operator, path, lambda *_: None)) == (0, 0, 0, 0, 31)
        stored = graph.read(operator, lambda reader, _: reader.get_many(Claim, ids(claims)))
    for line in claims:
        assert (stored[line["id"]].status, stored[line["id"]].actor_id) == (line["status"], line["actor_id"])


def test_authors_keep_their_ids_and_a_second_run_adds_nothing(owner, load, export):
    steps = []
    counts = load(joined(export), lambda *step: steps.append(step))
    assert (headline(counts), counts.absent_types) == ((1, 2, 2, 1, 1), ["projects"])
    assert steps == [(0, 8), (3, 8), (6, 8), (8, 8)]
    assert {line["actor_id"] for line in exported(owner, "claims", all=True)} == {"potter"}
    assert headline(load(joined(export))) == (0, 0, 0, 0, 8)


def test_pages_may_come_in_any_order_and_as_windows_saves_them(load, export):
    saved = ["\ufeff" + as_text(each).replace("\n", "\r\n\r\n") for each in reversed(export)]
    assert headline(load("".join(saved).rstrip().encode())) == (1, 2, 2, 1, 1)


def test_a_run_that_is_interrupted_can_be_run_again(load, export):
    def interrupt(done, total):
        if done == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(joined(export), interrupt)
    assert headline(load(joined(export))) == (0, 0, 2, 1, 6)


def test_claims_wait_for_those_they_need_across_commits(owner, load):
    seen = observation()
    ring = [claim(seen) for _ in range(8)]
    for each, other in zip(ring, [*ring[1:], ring[0]], strict=True):
        each["sources"].append(source(other, "contradicts"))
    rivals = [claim(seen, attribute="cone", value=value) for value in (8, 9)]
    lines = [rivals[0], replaced(claim(seen), by=rivals[1]), *ring, rivals[1]]
    assert headline(load(page("observations", seen) + page("claims", *lines))) == (0, 1, 11, 10, 0)


def test_a_claim_that_titen_approved_gets_the_trust_of_its_evidence(owner, load):
    seen = observation()
    lines = page("observations", seen) + page("claims", approved := claim(seen, trust="policy_approved"))
    load(lines)
    assert owner.standing(approved["id"]) == ("active", "asserted")
    assert load(lines).skipped == 2


def test_a_malformed_or_truncated_file_stores_nothing(owner, load, export):
    lines = joined(export)
    for content, words in [
        ([*lines[:-1], lines[-1] | {"confidence": 2}], 'Line 14: Field "confidence" must be at most 1'),
        (lines[:-1], r"Line 12: This header announces 2 record\(s\), but 1 follow"),
        (lines[:9], "Line 8: More observations follow this page"),
        (as_text(lines).encode()[:-40], "Line 14: .* ends in mid-line"),
        (as_text(lines).encode().replace(b"cone", b"c\xf4ne"), "Line 13: .*utf-8"),
        (b"\n", "empty"),
    ]:
        with pytest.raises(Invalid, match=words):
            load(content)
    assert exported(owner, "workspaces", all=True) == []


def test_a_missing_dependency_and_a_foreign_id_name_their_lines(stranger, load):
    with pytest.raises(UnresolvedReference, match="Line 2: The claim"):
        load(page("claims", claim(claim())))
    imported(stranger, taken := observation())
    with pytest.raises(Conflict, match=f"Line 3: .* another organization, {stranger.org_id}"):
        load(page("observations", observation(), taken))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('\ufeff\r\n{"count": 0, "type": "titen.export.header"}', True),
        ('{"type": "claim", "claim": "titen.export.header", "evidence": "x", "label": "supports"}', False),
        ("claim,evidence,label\n", False),
        ("", False),
    ],
)
def test_an_export_is_known_by_its_first_line(tmp_path, content, expected):
    (path := tmp_path / "file").write_text(content, "utf-8")
    assert is_titen_export(path) is expected


def test_an_export_that_is_not_a_record_to_a_line_is_told_so(load, monkeypatch):
    lines = page("observations", observation())
    for text in (json.dumps(lines, indent=1), json.dumps(lines) + "\n", as_text(lines).replace("\n", "\r")):
        with pytest.raises(Invalid, match=r"Line 1: .*one record on each line"):
            load(text.encode())
    monkeypatch.setattr("claimgraph.graph.formats.titen.survey.LONGEST_LINE", 200)
    with pytest.raises(Invalid, match="over 200 bytes"):
        load(lines)
