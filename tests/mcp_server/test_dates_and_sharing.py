"""What an agent means by a date, an id or a visibility is what happens, or it is told why not."""

import re

from tests.client import data
from tests.mcp_server.agents import claim_in, observation_in

LATER = "2999-03-01"


def test_a_change_that_is_still_to_come_does_not_end_what_holds_today(agent):
    today = agent.remember("The rent is 900.", attribute="rent", value=900)
    rise = {"statement": "The rent is 950.", "evidence": "950 from March.", "value": 950, "valid_from": LATER}
    assert "nothing would be recalled" in agent.refusal("remember", **rise, supersedes=today)

    until = agent.remember("The rent is 900.", value=900, supersedes=today, valid_to=LATER)
    answer = agent.call("remember", **rise, attribute="rent")
    assert "It is not valid now" in answer
    assert "DISPUTED" not in answer
    assert "nothing would be recalled" in agent.refusal(
        "supersede", claim_id=until, replacement_id=claim_in(answer)
    )
    assert re.findall(r"claim_\w+", agent.call("recall", query="rent")) == [until]
    assert re.findall(r"claim_\w+", agent.call("recall", query="rent", at=LATER)) == [claim_in(answer)]


def test_a_listing_counts_the_claims_of_other_dates(agent):
    past = agent.remember("The kiln was cold.", valid_from="2020-01-01", valid_to="2021-01-01")
    agent.remember("The kiln will be new.", valid_from=LATER)
    assert agent.call("recall").endswith('valid now.\nValid only on other dates: 2 (give "at").')
    assert re.findall(r"claim_\w+", agent.call("recall", at="2020-01-01")) == [past]
    assert "claim_" not in agent.call("recall", at="2021-01-01")


def test_a_private_claim_can_be_shared_by_the_run_that_made_it(owner, agent):
    private = agent.remember("The kiln is free.")
    shared = agent.remember("The kiln is free.", visibility="organization")
    assert shared != private
    assert data(owner.get(f"/v1/claims/{shared}"))["status"] == "active"
    assert agent.remember("The kiln is free.", visibility="organization") == shared


def test_the_claims_id_comes_first_and_an_observations_is_refused_by_name(owner, agent):
    answer = agent.call("remember", statement="The kiln is hot.", evidence="It is hot.")
    assert answer.index(claim_in(answer)) < answer.index(seen := observation_in(answer))
    correction = {"statement": "The kiln is cold.", "evidence": "It is cold."}
    assert "that observation is no claim" in agent.refusal("remember", **correction, supersedes=seen)
    hidden, absent = (
        agent.refusal("remember", **correction, supersedes=each)
        for each in (owner.observe(visibility="private"), "obs_0")
    )
    assert hidden == absent
