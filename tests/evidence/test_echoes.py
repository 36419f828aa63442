import pytest

from tests.client import cited, data, observation
from tests.context.packs import compiled
from tests.formats.titen_lines import exported, imported, renamed


def said(client, run="daily", kind="user_statement", **fields):
    return client.observe(
        "The kiln reaches cone 8.", run_id=run, kind=kind, trust="verified", ref="agent", **fields
    )


def attach(client, claim, *supports):
    return data(client.post(f"/v1/claims/{claim}/sources", sources=cited(supports=supports)))


def test_a_hundred_echoes_leave_one_origin_and_the_same_trust(owner):
    claim = owner.claim(owner.observe())
    compiled(owner, run_id="daily")
    repeats = [
        observation(kind="user_statement", run_id="daily", trust="verified", ref=f"note-{n}")
        for n in range(100)
    ]
    ids = [
        each["observation_id"]
        for each in data(owner.post("/v1/observations/batch", observations=repeats))["observations"]
    ]
    for start in range(0, 100, 20):
        assert attach(owner, claim, *ids[start : start + 20])["echoes"] == ids[start : start + 20]

    explained = data(owner.get(f"/v1/claims/{claim}/explain"))
    assert (explained["independent_origins"], explained["claim"]["trust"], len(explained["echoes"])) == (
        1,
        "asserted",
        100,
    )
    supporting = data(owner.get(f"/v1/claims/{claim}/evidence"))["evidence"]["supporting"]
    assert [each["echo"] for each in supporting] == [False] + [True] * 100
    assert not data(owner.get(f"/v1/nodes/{claim}/lineage"))["truncated"]

    data(owner.post("/v1/retractions", source_ref="firing-log", reason="The probe was broken."))
    assert owner.standing(claim) == ("unsupported", "unverified")


@pytest.mark.parametrize("how", ["before it was told", "in another run", "from a tool"])
def test_what_a_run_could_not_have_been_repeating_is_real_support(owner, how):
    claim = owner.claim(owner.observe())
    earlier = said(owner)
    compiled(owner, run_id="daily")
    support = {
        "before it was told": earlier,
        "in another run": said(owner, "nightly"),
        "from a tool": said(owner, kind="tool_result"),
    }
    assert attach(owner, claim, support[how])["trust"] == "verified"


def test_being_told_a_conclusion_cannot_confirm_its_premise(owner):
    premise = owner.claim(owner.observe("Logged.", ref="a"), statement="The elements are new.")
    owner.claim(premise, statement="Stoneware will mature.")
    assert premise not in [item["claim_id"] for item in compiled(owner, "stoneware", run_id="daily")["items"]]
    assert attach(owner, premise, echo := said(owner))["echoes"] == [echo]


def test_an_echo_cannot_be_laundered_through_another_claim_but_can_support_it(owner):
    claim = owner.claim(owner.observe())
    compiled(owner, run_id="daily")
    between = owner.claim(said(owner), statement="It gets hot enough.")
    assert owner.standing(between) == ("active", "verified")
    revised = attach(owner, claim, between)
    assert (revised["echoes"], revised["trust"]) == ([between], "asserted")


def test_an_echo_is_attached_once_can_be_withdrawn_and_stays_one_when_it_moves(owner, stranger):
    claim = owner.claim(owner.observe())
    compiled(owner, run_id="daily")
    echo = said(owner)
    assert [attach(owner, claim, echo)["echoes"] for _ in range(2)] == [[echo], []]
    imported(stranger, *renamed(exported(owner, "observations") + exported(owner, "claims")))
    assert [each["trust"] for each in data(stranger.get("/v1/claims"))["claims"]] == ["asserted"]
    data(owner.post(f"/v1/claims/{claim}/sources/withdraw", sources=cited(supports=[echo]), reason="Noise."))
    assert data(owner.get(f"/v1/claims/{claim}/explain"))["echoes"] == []


def test_the_impact_of_a_source_goes_on_through_a_run_to_what_it_observed(owner):
    source = owner.observe()
    owner.claim(source)
    compiled(owner, run_id="daily")
    later = said(owner)
    assert data(owner.get(f"/v1/nodes/{source}/impact"))["nodes"][-1]["id"] == later


def test_an_echo_stays_one_when_its_space_moves(owner):
    place = {"project_id": owner.space()}
    claim = owner.claim(owner.observe(**place), **place)
    compiled(owner, run_id="daily", **place)
    attach(owner, claim, said(owner, **place))
    data(
        owner.post("/v1/spaces/import", document=data(owner.get(f"/v1/spaces/{place['project_id']}/export")))
    )
    assert [each["trust"] for each in data(owner.get("/v1/claims"))["claims"]] == ["asserted"] * 2
