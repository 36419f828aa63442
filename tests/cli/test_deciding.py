import re

import pytest

from tests.cli.in_process import ESCAPED, HOSTILE, InProcess


@pytest.fixture
def cli(cli):
    return InProcess(cli.settings)


def test_a_source_is_previewed_retracted_and_restored(cli, owner):
    agent = owner.colleague()
    claim = agent.claim(agent.observe(ref="March survey", visibility="private"))
    owner.observe(ref="march survey")
    preview = cli.text("retract", "--source", "March survey", "--dry-run")
    assert "Would change 1 claim: 1 active -> unsupported." in preview
    assert "not covered: “march survey”" in preview
    assert agent.standing(claim)[0] == "active"

    done = cli.text("retract", "--source", "March survey", "--reason", "Forged.")
    assert agent.standing(claim)[0] == "unsupported"
    undoing = re.search(r"To undo it: claimgraph (.+)", done)[1].split()
    assert "--subject" in cli.refusal(*undoing, "--subject", "glaze")
    assert "Restored 1 observation." in cli.text(*undoing)
    assert agent.standing(claim)[0] == "active"


def test_a_misspelt_source_or_a_missing_reason_retracts_nothing(cli, owner):
    source = owner.observe(ref="March survey")
    assert "Did you mean “March survey”" in cli.refusal(
        "retract", "--source", "Mrach survey", "--reason", "x"
    )
    assert "reason" in cli.refusal("retract", source)
    assert owner.get("/v1/retractions").json()["data"]["retractions"] == []


def test_evidence_is_cited_dismissed_and_withdrawn(cli, owner):
    claim, against = owner.claim(support := owner.observe()), owner.claim(owner.observe())
    assert f"{claim} is disputed" in cli.text("cite", claim, "--contradicts", against)
    assert "--dismiss" in cli.refusal("resolve", claim, "--reason", "Wrong kiln.")
    upheld = cli.json("resolve", claim, "--dismiss", against, "--reason", "Wrong kiln.")
    assert (upheld["status"], upheld["version"]) == ("active", 2)
    assert "is unsupported" in cli.text("withdraw", claim, "--supports", support, "--reason", "A slip.")
    assert f"upheld ({against}) by owner: Wrong kiln." in cli.text("history", claim)


def test_claims_are_ended_and_what_rested_on_them_is_listed(cli, owner):
    old, new = owner.claim(owner.observe()), owner.claim(owner.observe(), contradicts=[owner.observe()])
    dependant = owner.claim(old)
    preview = cli.text("revoke", old, "--dry-run")
    assert f"{dependant}  active -> unsupported" in preview
    assert f"{old} would be revoked" in preview
    assert "version 1" in cli.refusal("expire", old, "--expected-version", 2)
    assert cli.json("supersede", old, "--by", new)["superseded_by"] == new
    assert cli.json("resolve", new, "--reject", "--reason", "Wrong.")["status"] == "revoked"


def test_statements_sources_and_reasons_cannot_drive_the_terminal(cli, owner):
    claim = owner.claim(owner.observe(ref=HOSTILE), statement=HOSTILE)
    for shown in (
        cli.refusal("retract", "--source", HOSTILE.upper(), "--dry-run"),
        cli.text("retract", "--source", HOSTILE, "--reason", HOSTILE),
        cli.text("retractions"),
        cli.text("why", claim),
    ):
        assert ESCAPED in shown
        assert not set(shown) & set("\x1b\x9b\r\u202e")
