import pytest

from tests.client import cited, data, refusal
from tests.evidence.acts import retract
from tests.formats.titen_lines import exported, imported, renamed
from tests.work.asking import agent_of, person_of

APPROVED = ("active", "policy_approved")


@pytest.fixture
def agent(owner):
    return agent_of(owner)


def asking(client, claim):
    return client.post("/v1/approvals/claims", claim_id=claim, consequence="It goes in the handbook.")


def approve(agent, person, claim):
    path = f"/v1/approvals/{data(asking(agent, claim))['id']}/decide"
    return data(person.post(path, decision="approve", reason="Seen it myself."))


def test_an_approval_lifts_one_claim_and_revoking_takes_that_back(owner, agent):
    claim = agent.claim(agent.observe(trust="verified"), trust="asserted")
    derived = agent.claim(claim, statement="Stoneware can be fired.")
    approval = approve(agent, owner, claim)
    assert (agent.standing(claim), agent.standing(derived)) == (APPROVED, ("active", "verified"))
    assert approval["grant"]["observation_id"] in agent.get(f"/v1/claims/{claim}/explain").text
    refusal(asking(agent, claim), 409)

    refusal(agent.post(f"/v1/approvals/{approval['id']}/revoke"), 403)
    data(owner.post(f"/v1/approvals/{approval['id']}/revoke"))
    assert agent.standing(claim) == agent.standing(derived) == ("active", "asserted")
    approve(agent, owner, claim)
    assert agent.standing(claim) == APPROVED


def test_the_approvals_observation_supports_nothing_else(owner, agent):
    claim, other = (agent.claim(agent.observe(), statement=text) for text in ("One.", "Two."))
    record = approve(agent, owner, claim)["grant"]["observation_id"]
    assert data(owner.get(f"/v1/observations/{record}"))["trust"] == "policy_approved"
    refusal(owner.consolidate(record), 400)
    assert "approval" in refusal(owner.consolidate(record, trust="verified"), 400)
    attaching = owner.post(f"/v1/claims/{other}/sources", sources=cited(supports=[record]))
    assert "approval" in refusal(attaching, 400)


def test_an_approved_claim_falls_and_returns_with_its_evidence(owner, agent):
    claim = agent.claim(evidence := agent.observe())
    approve(agent, owner, claim)
    retraction = data(retract(agent, evidence))
    assert agent.standing(claim) == ("unsupported", "unverified")
    data(agent.get(f"/v1/claims/{claim}/explain"))
    data(owner.post(f"/v1/retractions/{retraction['retraction_id']}/undo", reason="It was right."))
    assert agent.standing(claim) == APPROVED


def test_an_approval_does_not_pass_to_weaker_evidence(owner, agent):
    claim = agent.claim(good := agent.observe(trust="verified"), agent.observe(trust="unverified"))
    approve(agent, owner, claim)
    data(retract(agent, good))
    assert agent.standing(claim) == ("active", "unverified")


def test_an_approval_hides_no_dispute_beneath_the_claim(owner, agent):
    base = agent.claim(agent.observe())
    approve(agent, owner, claim := agent.claim(base, statement="Stoneware can be fired."))
    data(agent.post(f"/v1/claims/{base}/sources", sources=cited(contradicts=[agent.observe("It did not.")])))
    assert agent.standing(claim) == ("disputed", "policy_approved")
    assert base in str(data(agent.get(f"/v1/claims/{claim}/explain")))


def test_approving_takes_the_top_ceiling_and_a_live_shared_claim(owner, agent, stranger):
    claim = agent.claim(evidence := agent.observe())
    path = f"/v1/approvals/{data(asking(agent, claim))['id']}/decide"
    assert "ceiling" in refusal(person_of(owner).post(path, decision="approve"), 403)
    refusal(asking(stranger, claim), 404)
    private = agent.claim(evidence, visibility="private")
    assert "private" in refusal(asking(agent, private), 400)
    refusal(asking(owner, private), 404)
    data(retract(agent, evidence))
    assert "unsupported" in refusal(owner.post(path, decision="approve"), 409)


def test_revoking_the_approval_of_an_ended_claim_keeps_why_it_ended(owner, agent):
    approval = approve(agent, owner, claim := agent.claim(agent.observe()))
    data(owner.post(f"/v1/claims/{claim}/revoke", expected_version=1, reason="The wrong kiln."))
    data(owner.post(f"/v1/approvals/{approval['id']}/revoke", reason="Tidying."))
    assert agent.standing(claim) == ("revoked", "asserted")
    assert "The wrong kiln." in agent.get(f"/v1/claims/{claim}/explain").text


def test_an_approved_claim_moves_with_the_trust_of_its_evidence(owner, agent, stranger):
    place = {"project_id": owner.space()}
    claim = agent.claim(agent.observe(**place), **place)
    agent.claim(claim, statement="Stoneware can be fired.", **place)
    approve(agent, owner, claim)

    imported(
        stranger,
        *renamed([line for kind in ("projects", "observations", "claims") for line in exported(owner, kind)]),
    )
    document = data(owner.get(f"/v1/spaces/{place['project_id']}/export"))
    data(stranger.post("/v1/spaces/import", document=document))
    assert [each["trust"] for each in data(stranger.get("/v1/claims"))["claims"]] == ["asserted"] * 4
