import pytest

from claimgraph.graph.agents.connection import SCOPES
from tests.client import data
from tests.mcp_server.agents import claim_in, observation_in


def test_another_key_neither_sees_nor_alters_private_memories(connect, owner, stranger, agent):
    said = {
        "statement": "The code is xyzzy.",
        "evidence": "It's xyzzy.",
        "attribute": "code",
        "value": "xyzzy",
    }
    answer = agent.call("remember", **said, source="diary")
    claim = claim_in(answer)
    agent.call("cite", claim_id=claim, relation="contradicts", evidence="Not xyzzy.")
    for other in (connect(owner), connect(stranger)):
        seen = [other.call("recall", query="code"), other.call("recall"), other.call("disputes")]
        seen.append(
            other.call("remember", statement="The code is 1.", evidence="1", attribute="code", value=1)
        )
        assert "xyzzy" not in "".join(seen)
        assert "Near" not in other.refusal("impact", source="Diary")
        absent = other.refusal("why", id="claim_0")
        for hidden in (claim, observation_in(answer)):
            assert other.refusal("why", id=hidden) == other.refusal("impact", id=hidden) == absent
            assert other.refusal("retract", id=hidden, reason="No.") == absent
        assert "names no claim" in other.refusal("cite", claim_id=claim, relation="supports", evidence="Yes.")


def test_even_a_key_with_every_scope_ends_only_its_own_records_and_only_asserts(connect, owner):
    reading = owner.observe()
    theirs, powerful = owner.claim(reading), owner.colleague()
    agent = connect(powerful)
    own = agent.remember("It reaches cone 9.", subject="kiln", visibility="organization")
    assert powerful.standing(own) == ("active", "asserted")
    for tool, arguments in [
        ("retract", {"id": theirs, "reason": "No."}),
        ("retract", {"id": reading, "reason": "No."}),
        ("retract", {"source": "firing-log", "reason": "No."}),
        ("supersede", {"claim_id": theirs, "replacement_id": own}),
        ("remember", {"statement": "Cone 10.", "evidence": "Ten.", "supersedes": theirs}),
    ]:
        assert "only your own" in agent.refusal(tool, **arguments)
    assert owner.standing(theirs)[0] == "active"


def test_retracting_a_shared_source_leaves_what_others_have_recorded_from_it_or_will(owner, agent, key):
    before, own = owner.claim(owner.observe()), agent.remember("It was hot.", source="firing-log")
    assert "another principal's: 1 observation" in agent.call(
        "retract", source="firing-log", reason="Smudged."
    )
    after = owner.claim(owner.observe("Later."))
    assert [key.standing(each)[0] for each in (before, own, after)] == ["active", "unsupported", "active"]


def test_a_low_ceiling_holds(connect, owner):
    key = owner.colleague(SCOPES, "unverified")
    agent, verified = connect(key), owner.claim(owner.observe(trust="verified"))
    assert key.standing(agent.remember("It rains."))[1] == "unverified"
    assert key.standing(agent.remember("So it is hot.", based_on=[verified]))[1] == "unverified"


@pytest.mark.sqlite_only
def test_each_tool_needs_the_scopes_of_the_routes_that_do_the_same(connect, owner):
    agent, said = connect(owner.colleague(["keys:manage"])), {"statement": "It rains.", "evidence": "Rain!"}
    for tool, arguments, scope in [
        ("remember", said, "claims:write"),
        ("recall", {"query": "rain"}, "context:compile"),
        ("why", {"id": "claim_0"}, "evidence:read"),
        ("impact", {"id": "claim_0"}, "evidence:read"),
        ("disputes", {}, "claims:read"),
        ("cite", {"claim_id": "claim_0", "relation": "supports", "evidence": "Rain!"}, "claims:write"),
        ("supersede", {"claim_id": "claim_0", "replacement_id": "claim_1"}, "claims:write"),
        ("retract", {"id": "claim_0", "reason": "No."}, "evidence:write"),
    ]:
        assert f'lacks the scope "{scope}' in agent.refusal(tool, **arguments)
    assert "observations:write" in connect(owner.colleague(["claims:write"])).refusal("remember", **said)


def test_a_key_that_only_writes_is_shown_no_one_elses_claims(connect, owner):
    theirs = owner.claim(owner.observe())
    agent = connect(owner.colleague(["claims:write", "observations:write"]))
    assert theirs not in agent.call(
        "remember", statement="The kiln reaches cone 9.", evidence="9", subject="kiln"
    )


@pytest.mark.parametrize("target", ["subject", "project"])
def test_a_confined_key_works_within_its_target_without_naming_it(connect, owner, target):
    target_id, outside = "glaze" if target == "subject" else owner.space(), owner.claim(owner.observe())
    key = owner.colleague(SCOPES, data_target_type=target, data_target_id=target_id)
    agent = connect(key)
    claim = agent.remember("The kiln suits celadon.")
    assert data(key.get(f"/v1/claims/{claim}"))[f"{target}_id"] == target_id
    recalled = agent.call("recall", query="kiln") + agent.call("recall")
    assert recalled.count(claim) == 2
    assert outside not in recalled
    assert len(data(key.get("/v1/context"))["contexts"]) == 3
    elsewhere = {"subject" if target == "subject" else "space_id": "kiln"}
    assert "confined" in agent.refusal("recall", query="kiln", **elsewhere)


def test_the_url_sets_the_subject_and_visibility_of_calls_that_name_none(connect, owner, key):
    claim = connect(key, "?subject=kiln&visibility=organization").remember("It is electric.")
    assert data(owner.get(f"/v1/claims/{claim}"))["subject_id"] == "kiln"
