from tests.cli.in_process import ESCAPED, HOSTILE
from tests.client import data


def test_why_draws_the_evidence_and_marks_what_set_trust_and_visibility(cli, owner):
    strong = owner.observe("Cone 8 bent over.", trust="verified", ref="Cone pack")
    private = owner.observe("The glaze is underfired.", visibility="private", ref="Notebook")
    lines = cli.text("why", owner.claim(owner.observe(), strong, contradicts=[private])).splitlines()

    def line_with(words):
        return next(line for line in lines if words in line)

    assert "disputed · verified · private" in lines[1]
    assert "contradicts" in line_with("The glaze is underfired.")
    assert "source: Cone pack" in line_with("sets the trust")
    assert "source: Notebook" in line_with("sets the visibility")
    assert private in line_with("Disputed: it is contradicted by")


def test_the_operator_sees_other_principals_private_disputes(cli, owner):
    agent = owner.colleague()
    claim = agent.claim(agent.observe(), contradicts=[agent.observe(visibility="private")])
    assert [dispute["claim_id"] for dispute in cli.json("disputes")["disputes"]] == [claim]


def test_stored_text_cannot_drive_the_terminal(cli, owner):
    source = owner.observe(HOSTILE, ref=HOSTILE)
    claim = owner.claim(source, contradicts=[source], statement=HOSTILE)
    for shown in (cli.text("why", claim), cli.text("disputes")):
        assert ESCAPED in shown
        assert not set(shown) & set("\x1b\x9b\r\u202e")
    assert cli.json("why", claim)["claim"]["claim"] == HOSTILE


def test_asking_a_store_that_holds_nothing_says_so(fresh_cli):
    assert "store" in fresh_cli.refusal("disputes")


def test_why_explains_memories_and_notes_by_words_or_id(cli, owner, notes):
    space = owner.space()
    (notes / "iron.md").write_text("Tenmoku wants a slow cool.")
    (note,) = data(owner.post("/v1/knowledge/index", space_id=space, folder="notes"))["added"]
    memory = data(owner.post("/v1/memories", space_id=space, statement="The door sticks."))["id"]
    for asked, found in (("tenmoku", note), (note, note), ("sticking", memory), (memory, memory)):
        assert cli.json("why", asked)["claim"]["claim_id"] == found
