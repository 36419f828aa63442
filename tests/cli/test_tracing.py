import csv
import re

import pytest

from tests.cli.in_process import ESCAPED, HOSTILE, InProcess
from tests.client import data
from tests.clocks import this_moment
from tests.evidence.acts import ids, retract


@pytest.fixture
def cli(cli):
    return InProcess(cli.settings)


def test_a_cut_walk_says_how_to_go_on(cli, owner):
    source = owner.observe()
    claim = owner.claim(middle := owner.claim(source))
    first = cli.text("impact", source, "--limit", 2)
    assert re.findall(r"^(?:obs|claim)_\w+", first, re.MULTILINE) == [source, middle]
    assert ids(cli.json("impact", source, "--cursor", re.search(r"--cursor (\S+)", first)[1])["nodes"]) == [
        claim
    ]
    assert "more beyond this --depth" in cli.text("lineage", claim, "--depth", 1)


def test_two_sources_of_one_claim_are_not_called_unconnected(cli, owner):
    sources = owner.observe(), owner.observe()
    owner.claim(*sources)
    assert "share no source" in cli.text("path", *sources)


def test_a_briefing_groups_claims_by_fate(cli, owner):
    doubted, other = owner.observe(ref="survey"), owner.observe(ref="manual")
    owner.claim(other, contradicts=[doubted], statement="Freed.")
    owner.claim(doubted, other, statement="Weaker.")
    owner.claim(doubted, statement="Fallen.")
    shown = cli.text("impact", "--source", "survey")
    assert re.findall(r"^(.+) \(1\)\n  (.+)\n.*origins left: (.+)", shown, re.MULTILINE) == [
        ("Falls", "Fallen.", "none"),
        ("Weakens", "Weaker.", "“manual”"),
        ("Is no longer disputed", "Freed.", "“manual”"),
    ]
    assert "Did you mean “survey”" in cli.refusal("impact", "--source", "Survey")
    assert "--source" in cli.refusal("impact", "--source", "survey", "--known-at", "2001-01-01")


def test_a_briefing_as_csv_keeps_text_whole_and_holds_no_formula(cli, owner, tmp_path):
    statements = ["=SUM(A1)", "+1", "-1", "@x", "a;=1", "a\r\n=1", 'Ünï, "quoted"\nline']
    sources = owner.observe(ref="survey"), owner.observe(ref="=HYPERLINK(1)")
    for statement in statements:
        owner.claim(*sources, statement=statement)
    assert "Wrote 7 claims" in cli.text("impact", "--source", "survey", "--csv", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as table:
        rows = list(csv.DictReader(table))
    assert [row["claim"] for row in rows] == [
        "'=SUM(A1)",
        "'+1",
        "'-1",
        "'@x",
        "a;'=1",
        "a\r\n'=1",
        statements[-1],
    ]
    assert {(row["fate"], row["remaining_origins"]) for row in rows} == {("weakens", "'=HYPERLINK(1)")}
    assert cli.text("impact", "--source", "survey", "--csv", "-").startswith('"fate","claim_id"')
    assert "cannot be written" in cli.refusal("impact", "--source", "survey", "--csv", tmp_path)


def test_the_past_and_what_changed_since_can_be_asked(cli, owner):
    source = owner.observe()
    claim, then = owner.claim(source), this_moment()
    data(retract(owner, source))
    assert f"{claim}  active" in cli.text("claims", "--known-at", then)
    assert f"{claim}  active, asserted -> unsupported, unverified" in cli.text("changes", "--since", then)


def test_stored_text_cannot_drive_the_terminal(cli, owner):
    source = owner.observe(HOSTILE, ref=HOSTILE)
    claim = owner.claim(source, statement=HOSTILE)
    for command in (
        ("path", source, claim),
        ("impact", "--source", HOSTILE),
        ("changes", "--since", "2001-01-01"),
        ("claims",),
    ):
        shown = cli.text(*command)
        assert ESCAPED in shown
        assert not set(shown) & set("\x1b\x9b\r\u202e")
