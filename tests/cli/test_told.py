from tests.client import data
from tests.context.packs import compiled


def test_told_finds_who_was_given_a_claim_that_later_fell(cli, owner):
    owner.claim(owner.observe())
    agent = owner.colleague()
    context = compiled(agent, run_id="firing-32")["context_id"]
    data(owner.post("/v1/retractions", source_ref="firing-log", reason="The probe was broken."))

    said = cli.text("told", "cone", "--run", "firing-32")
    assert f"{agent.principal_id}, in the run “firing-32”" in said
    assert "The kiln reaches cone 8.  now unsupported" in said
    assert "then active, asserted · now unsupported" in cli.text("told", context)
    assert "firing-32" in cli.text("impact", "--source", "firing-log")


def test_why_takes_words_in_place_of_an_id(cli, owner):
    owner.claim(owner.observe(), statement="The shelves have warped.")
    claim = owner.claim(owner.observe())
    assert cli.json("why", "reaching", "cones")["claim"]["claim_id"] == claim
    assert "No claim, memory or note matches" in cli.refusal("why", "porcelain")
