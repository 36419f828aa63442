"""A proposal may repeat anything that its model was shown, and so goes with any of it."""

import pytest

from claimgraph.api.settings import Settings
from claimgraph.graph.access.organizations import system
from claimgraph.graph.erasure import purging, retention
from claimgraph.graph.evidence import observations
from claimgraph.graph.extraction import deciding, extracting
from claimgraph.graph.extraction.records import Proposal
from claimgraph.graph.extraction.selecting import NewExtraction
from claimgraph.graph.inputs import parse
from tests.client import data, observation, refusal
from tests.clocks import ahead
from tests.erasure.acts import delete, ids
from tests.erasure.traces import SECRET, files_holding, held, require_accounted_for, require_gone
from tests.extraction.models import accept, extract, proposals, proposed, reject, saying, suggestion
from tests.servers import run_command


@pytest.fixture
def secret(owner, model):
    """The model repeats it, and cites another observation."""
    owner.observe()
    model.reply = saying(suggestion(SECRET, attribute="Quillfeather", value="Marrowby"))
    return owner.observe(SECRET)


def test_a_purge_takes_a_proposal_that_repeats_it_without_citing_it(owner, graph, model, secret):
    owner.observe("We fire on Fridays.", kind="decision")
    made = extract(owner, key="once")
    by_rule, by_model = (each["id"] for each in made["proposals"])
    erased = ids(data(owner.delete(f"/v1/observations/{secret}"))["erased"])
    assert erased == {secret, made["extraction"]["id"], by_model}
    require_gone(graph, owner.org_id)
    assert "erased" in refusal(accept(owner, by_model), 409)
    refusal(owner.post("/v1/extractions", key="once"), 409)
    assert [each["id"] for each in proposals(owner, status="proposed")] == [by_rule]
    assert data(owner.get(f"/v1/proposals/{by_model}"))["model"] == "small-1"
    model.reply = saying(suggestion())
    assert len(extract(owner)["proposals"]) == 1


def test_a_purge_during_the_call_leaves_nothing_of_the_reply(owner, graph, model, secret):
    model.meanwhile = lambda: data(owner.delete(f"/v1/observations/{secret}"))
    made = extract(owner)
    assert (made["extraction"]["status"], made["proposals"], model.spent(owner)) == ("archived", [], (1, 70))
    require_gone(graph, owner.org_id)


def test_a_claim_that_only_may_quote_it_is_named_and_goes_with_its_proposal(owner, graph, secret):
    claim = data(accept(owner, proposed(owner), reason="Quillfeather said so."))["claim_id"]
    assert ids(data(owner.delete(f"/v1/observations/{secret}"))["may_quote"]) == {claim}
    assert owner.standing(claim)[0] == "active"
    data(delete(owner, claim))
    require_gone(graph, owner.org_id)


def test_erasing_a_claim_takes_its_proposal_and_leaves_the_evidence(owner, graph, model):
    owner.observe()
    model.reply = saying(suggestion(SECRET))
    proposal = proposed(owner)
    claim = data(accept(owner, proposal))["claim_id"]
    assert ids(data(delete(owner, claim))["erased"]) == {claim, proposal}
    require_gone(graph, owner.org_id)


@pytest.mark.parametrize("decide", [accept, reject])
def test_a_rules_proposal_goes_with_its_observation_once_decided(owner, graph, decide):
    said = owner.observe(SECRET, kind="decision")
    data(decide(owner, proposed(owner), reason="Ask Quillfeather."))
    data(owner.delete(f"/v1/observations/{said}"))
    require_gone(graph, owner.org_id)


def expire(graph, owner, **days):
    data(owner.patch("/v1/retention", days=days))
    later = ahead(graph, days=10)
    later.perform(system(owner.org_id), retention.chore)


def test_retention_takes_a_proposal_with_its_observation_and_spares_a_claim(owner, graph, model, secret):
    model.reply = saying(suggestion(), suggestion(SECRET))
    claim = data(accept(owner, extract(owner)["proposals"][0]["id"]))["claim_id"]
    expire(graph, owner, tool_output=1)
    require_gone(graph, owner.org_id)
    assert owner.standing(claim)[0] == "active"


def test_a_rejected_proposal_expires_and_a_waiting_one_does_not(owner, graph, model):
    owner.observe()
    model.reply = saying(suggestion(SECRET), suggestion("It is still waiting."))
    data(reject(owner, extract(owner)["proposals"][0]["id"]))
    expire(graph, owner, context=1)
    require_gone(graph, owner.org_id)
    assert "It is still waiting." in held(graph, owner.org_id)


def test_an_extracted_claim_can_be_bundled_and_exported(owner, model):
    space = owner.space()
    owner.observe(project_id=space)
    proposal = proposed(owner)
    claim = data(accept(owner, proposal))["claim_id"]
    assert proposal in owner.get(f"/v1/nodes/{claim}/bundle").text
    assert proposal in owner.get("/v1/audit/prov", lineage_of=claim).text
    assert "The kiln reaches cone 8." in owner.get(f"/v1/spaces/{space}/export").text


def test_a_restored_proposal_can_be_accepted_and_a_purge_clears_the_files(tmp_path):
    first, second = Settings(data=tmp_path / "first"), Settings(data=tmp_path / "second")
    with first.open_graph() as graph:
        caller = graph.operator(create=True)
        new = parse(observations.NewObservation, observation(content=SECRET, kind="decision"))
        said = graph.write(caller, observations.observe, new).observation_id
        (made,) = graph.perform(caller, extracting.extract, NewExtraction(rules_only=True)).proposals
    assert run_command(first, "backup", tmp_path / "backup").returncode == 0
    assert run_command(second, "restore", tmp_path / "backup").returncode == 0
    with second.open_graph() as graph:
        caller = graph.operator()
        assert graph.read(caller, lambda reader, _: reader.get(Proposal, made.id)) == made
        assert graph.write(caller, deciding.accept, made.id, deciding.Acceptance()).claim_id
        graph.perform(caller, purging.purge, said, purging.PurgeOptions())
        require_accounted_for(graph, caller.org_id)
        assert files_holding(second.folder, "Quillfeather") == []
