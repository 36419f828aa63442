from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.client import data
from tests.evidence.acts import retract, undo
from tests.mcp_server.agents import claim_in, line_of, observation_in

OSLO = {"statement": "The user lives in Oslo.", "attribute": "user.city", "value": "Oslo"}
BERGEN = {"statement": "The user lives in Bergen.", "attribute": "user.city", "value": "Bergen"}


def stored(client, what):
    return data(client.get(f"/v1/{what}"))[what]


def test_a_correction_ends_the_old_claim_and_what_rested_on_it(agent, key):
    oslo = agent.remember(**OSLO, kind="preference", subject="ada")
    tram = agent.remember("The user can take the tram.", based_on=[oslo])
    answer = agent.call(
        "remember", statement="Home is now Bergen.", evidence="I moved.", value="Bergen", supersedes=oslo
    )
    assert 'subject "ada", "user.city"="Bergen"]' in line_of(claim_in(answer), answer)
    assert "UNSUPPORTED" in line_of(tram, answer)
    assert [key.standing(each)[0] for each in (oslo, claim_in(answer))] == ["superseded", "active"]


def test_another_value_is_a_dispute_until_one_supersedes_the_other(agent, key):
    oslo = agent.remember(**OSLO)
    answer = agent.call("remember", **BERGEN | {"statement": "Home: Bergen."}, evidence="I moved.")
    bergen = claim_in(answer)
    assert "DISPUTED, rival_claim" in line_of(oslo, answer)
    assert "Rivals:" in agent.call("why", id=oslo)
    assert "[active" in line_of(bergen, agent.call("supersede", claim_id=oslo, replacement_id=bergen))
    assert agent.call("disputes") == "0 disputed claims."


def test_similar_claims_are_shown_live_or_fallen_and_unlike_ones_are_not(agent):
    fallen, live = agent.remember("The user drinks coffee."), agent.remember("The user drinks green tea.")
    unlike = agent.remember("The user owns a bicycle.")
    agent.call("retract", id=fallen, reason="That was her brother.")
    answer = agent.call("remember", statement="The user drinks coffee", evidence="Coffee, please.")
    assert 'because "That was her brother."' in line_of(fallen, answer)
    assert "The closest one has fallen" in answer
    assert live in answer
    assert unlike not in answer


def test_a_similar_claim_is_shown_once_as_it_falls_and_rises(agent, key):
    coffee = agent.remember("The user drinks coffee.", evidence="Coffee, please.", source="chat-1")

    def shown(n):
        answer = agent.call("remember", statement=f"The user drinks coffee {n}", evidence=f"Cup {n}.")
        return [line for line in answer.splitlines() if coffee in line and "user drinks" in line]

    for n in (1, 3):
        assert ["UNSUPPORTED" in line for line in shown(n)] == [False]
        retraction = data(retract(key, source_ref="chat-1"))
        assert ["UNSUPPORTED" in line for line in shown(n + 1)] == [True]
        undo(key, retraction)


def test_the_same_evidence_in_a_later_run_does_not_revive_a_corrected_claim(connect, agent, key):
    oslo = agent.remember(**OSLO)
    agent.remember(**BERGEN, supersedes=oslo)
    assert connect(key).remember(**OSLO) == oslo
    assert [each["status"] for each in stored(key, "claims")] == ["superseded", "active"]


def test_a_change_of_mind_can_be_changed_back(agent, key):
    back = agent.remember(**OSLO, supersedes=agent.remember(**BERGEN, supersedes=agent.remember(**OSLO)))
    assert [each["claim_id"] for each in stored(key, "claims") if each["status"] == "active"] == [back]


def test_each_call_can_be_repeated_without_a_duplicate(agent, key):
    oslo = agent.remember(**OSLO)
    assert agent.remember(**OSLO) == oslo
    bergen, again = (agent.remember(**BERGEN, supersedes=oslo) for _ in range(2))
    assert again == bergen
    assert len({agent.remember("It rains a lot.", based_on=[bergen]) for _ in range(2)}) == 1
    for _ in range(2):
        agent.call("cite", claim_id=bergen, relation="qualifies", evidence="Only in summer.")
        agent.call("supersede", claim_id=oslo, replacement_id=bergen)
    for _ in range(2):
        agent.call("retract", id=bergen, reason="No.")
    assert (len(stored(key, "claims")), len(stored(key, "observations"))) == (3, 3)


def test_equal_calls_at_once_make_one_claim(agent, key):
    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(lambda _: agent.remember(**OSLO), range(8)))) == 1
    assert (len(stored(key, "claims")), len(stored(key, "observations"))) == (1, 1)


def test_facts_for_different_times_are_no_rivals_and_are_recalled_by_date(agent):
    oslo = agent.remember(**OSLO, valid_from="2020-01-01", valid_to="2024-03-01")
    bergen = agent.remember(**BERGEN, valid_from="2024-03-01")
    assert claim_in(agent.call("recall", query="lives", at="2022-06-01")) == oslo
    assert "[active" in line_of(bergen, agent.call("recall", query="lives"))


def test_new_evidence_for_a_known_statement_joins_that_claim(agent):
    claim = agent.remember("The kiln reaches cone 8.")
    log = {"evidence": "Cone 8 bent.", "evidence_kind": "tool_result", "source": "firing log"}
    assert agent.remember("The kiln reaches cone 8.", **log) == claim
    assert "2 independent origins" in agent.call("why", id=claim)


def test_a_refused_call_stores_nothing(agent, key):
    oslo = agent.remember(**OSLO)
    message = agent.refusal("remember", **BERGEN, evidence="I moved.", based_on=[oslo], supersedes=oslo)
    assert "rests on the claim that it would replace" in message
    assert (len(stored(key, "claims")), len(stored(key, "observations"))) == (1, 1)


def test_what_comes_from_a_retracted_source_is_said_to_be_unsupported(agent, key):
    data(key.post("/v1/retractions", source_ref="gossip", reason="Unreliable."))
    answer = agent.call("remember", statement="It will snow.", evidence="Snow!", source="gossip")
    assert "recall will not give it" in answer


def test_retracting_one_observation_leaves_the_claim_its_other_support(agent, key):
    answer = agent.call("remember", statement="It rains.", evidence="Rain!")
    log = {"evidence": "4 mm", "evidence_kind": "tool_result", "source": "gauge"}
    agent.call("cite", claim_id=claim_in(answer), relation="supports", **log)
    assert "1 claim would stay as now" in agent.call("impact", id=observation_in(answer))
    assert "Retracted 1 observation." in agent.call("retract", id=observation_in(answer), reason="A joke.")
    assert key.standing(claim_in(answer))[0] == "active"


@pytest.mark.sqlite_only
def test_a_refusal_names_what_to_change_in_the_terms_of_the_call(agent):
    private, said = agent.remember("It is a secret."), {"statement": "It rains.", "evidence": "Rain!"}
    other = agent.remember("Tea is best.", kind="preference")
    for tool, arguments, expected in [
        ("remember", {"statement": "It rains."}, '"evidence" is required'),
        ("remember", {"text": "It rains."}, "The fields are: statement, evidence"),
        ("remember", said | {"value": 3}, 'both "attribute" and "value"'),
        ("remember", said | {"kind": "fact"}, "must be one of 'semantic_fact'"),
        ("remember", said | {"evidence_kind": "tool_result"}, '"source" is required'),
        ("remember", said | {"valid_to": "2001-01-01"}, 'Field "valid_to" must be later'),
        ("remember", said | {"based_on": ["claim_1"]}, '"based_on[0]" names no claim'),
        (
            "remember",
            said | {"based_on": [private], "visibility": "organization"},
            'Field "visibility" may not',
        ),
        ("remember", said | {"supersedes": private, "subject": "other"}, '"subject" must be left out'),
        ("remember", said | {"statement": "a\0"}, "NUL"),
        ("remember", said | {"statement": "a" * 4001}, "at most 4,000"),
        ("remember", said | {"space_id": "space_1"}, '"space_id" names no Space'),
        ("recall", {"query": "rain", "space_id": "space_1"}, '"space_id" names no Space'),
        ("cite", {"claim_id": private, "relation": "supports"}, 'either "evidence" or "evidence_id"'),
        ("cite", {"claim_id": private, "relation": "supports", "evidence_id": private}, "cannot cite itself"),
        (
            "supersede",
            {"claim_id": private, "replacement_id": other},
            '"replacement_id" must have the same kind',
        ),
        ("retract", {"id": private}, '"reason" is required'),
        ("impact", {"source": "User"}, 'Near spellings: "user"'),
        ("impact", {}, 'either "id" or "source"'),
        ("forget", {}, "These exist: remember, recall"),
    ]:
        assert expected in agent.refusal(tool, **arguments)


def test_a_refused_support_is_named_by_its_place_although_another_is_given_twice(agent):
    lit = agent.remember("The kiln is lit.")
    elsewhere = observation_in(
        agent.call("remember", statement="It is shut.", evidence="Bang.", subject="door")
    )
    refusal = agent.refusal("remember", statement="It is firing.", based_on=[lit, lit, elsewhere])
    assert '"based_on[2]" is about another subject' in refusal
