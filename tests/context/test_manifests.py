import json
import time
from hashlib import sha256

from claimgraph.graph import clock
from tests.client import data, observation, refusal
from tests.context.packs import asking, compiled, given


def told(client, **query):
    return [each["context_id"] for each in data(client.get("/v1/context", **query))["contexts"]]


def test_a_context_reads_back_as_it_was_given_beside_what_has_changed(owner):
    claim = owner.claim(owner.observe(trust="verified"))
    pack = compiled(owner)
    data(owner.post("/v1/retractions", source_ref="firing-log", reason="The probe was broken."))

    stored = data(owner.get(f"/v1/context/{pack['context_id']}"))
    assert {name: stored[name] for name in pack} == pack
    assert stored["versions"] == {claim: 1}
    assert [(each["id"], each["after"]["status"]) for each in stored["changes"]] == [(claim, "unsupported")]
    assert pack["hash"] == sha256(json.dumps(pack["items"], separators=(",", ":")).encode()).hexdigest()


def test_reading_back_uses_todays_access(owner):
    agent = owner.colleague()
    team = owner.workspace("Studio", agent)
    agent.claim(
        agent.observe(workspace_id=team, visibility="team"), workspace_id=team, statement="kiln secret"
    )
    pack = compiled(agent)
    owner.remove_member(team, agent)

    answer = agent.get(f"/v1/context/{pack['context_id']}")
    assert data(answer)["withheld_items"] == 1
    for text in (answer.text, agent.get("/v1/context").text):
        assert "secret" not in text
        assert given(pack)[0] not in text
    assert told(agent, q="secret") == []
    refusal(agent.post(f"/v1/context/{pack['context_id']}/feedback", outcome="used"), 404)


def test_a_manifest_is_private_except_to_the_auditor(owner):
    claim = owner.claim(owner.observe())
    context = compiled(owner.colleague())["context_id"]
    refusal(owner.get(f"/v1/context/{context}"), 404)
    assert told(owner) == told(owner, claim_id=claim) == []
    assert context not in owner.get(f"/v1/nodes/{claim}/impact").text
    assert told(owner, view="organization") == [context]


def test_a_preview_stores_nothing_and_lists_what_was_left_out(owner):
    source = owner.observe()
    claims = {owner.claim(source, statement=f"kiln {n}") for n in range(4)}
    preview = data(owner.post("/v1/context/preview", asking(run_id="trial")))
    assert {*given(preview["pack"]), *preview["omitted"]["kind_cap"]} == claims
    assert preview["pack"]["context_id"] is None
    assert data(owner.get("/v1/events", kind="context.compiled"))["events"] == []
    assert preview["pack"]["items"] == compiled(owner)["items"]


def test_explain_says_why_each_claim_was_in_or_out(owner):
    def claim(statement, **fields):
        subject = fields.get("subject_id", "kiln")
        return owner.claim(
            owner.observe("Logged.", ref=statement[:20], subject_id=subject), statement=statement, **fields
        )

    expected = {
        claim("kiln one", confidence=1): "selected",
        claim("kiln one", confidence=0.9): "duplicate",
        claim("kiln two"): "kind_cap",
        claim("kiln" + "." * 3000, kind="decision"): "budget",
        claim("kiln three", confidence=0.01): "top_k",
        claim("glaze"): "not_a_candidate",
        claim("kiln four", valid_from="2999-01-01"): "not_valid",
        claim("kiln five", subject_id="wheel"): "out_of_scope",
        (revoked := claim("kiln six")): "not_live",
    }
    data(owner.post(f"/v1/claims/{revoked}/revoke", expected_version=1))
    context = compiled(owner, max_tokens=600, max_per_kind=1, top_k=4)["context_id"]
    expected[claim("kiln seven")] = "not_yet_made"
    path = f"/v1/context/{context}/explain"
    assert {each: data(owner.get(path, claim_id=each))["reason"] for each in expected} == expected


def test_the_impact_of_a_source_reaches_manifests_and_their_runs(owner):
    source = owner.observe()
    owner.claim(source)
    for _ in range(2):
        compiled(owner, run_id="firing-32")
    reached = data(owner.get(f"/v1/nodes/{source}/impact"))
    assert [node["type"] for node in reached["nodes"]] == [
        "observation",
        "claim",
        "context",
        "context",
        "run",
    ]
    briefing = data(owner.get("/v1/impact", source_ref="firing-log"))
    assert [(each["run_id"], each["contexts"]) for each in briefing["told"]] == [("firing-32", 2)]


def test_a_label_is_each_principals_own_and_a_run_is_only_its_principals_to_name(owner):
    claim, agent = owner.claim(owner.observe()), owner.colleague()
    mine, theirs = (compiled(who, run_id="daily")["context_id"] for who in (owner, agent))
    nodes = data(owner.get(f"/v1/nodes/{claim}/impact", view="organization"))["nodes"]
    my_run, their_run = [node["id"] for node in nodes if node["type"] == "run"]

    refusal(owner.post("/v1/context/compile", asking(run_id=their_run)), 404)
    again = compiled(owner, run_id=my_run)["context_id"]
    assert told(owner, run_id=my_run) == told(owner, run_id="daily") == [mine, again]
    assert told(owner, run_id=their_run, view="organization") == [theirs]


def test_manifests_are_found_by_principal_claim_time_and_words(owner):
    glaze = owner.claim(owner.observe("Seen.", ref="a"), statement="The glaze crawls on porcelain.")
    owner.claim(owner.observe("Seen.", ref="b"), statement="The shelves have warped.")
    agent = owner.colleague()
    first = compiled(agent, "glaze faults")["context_id"]
    time.sleep(0.005)
    between = clock.now()
    time.sleep(0.005)
    second = compiled(owner, "shelves")["context_id"]

    def found(**query):
        return told(owner, view="organization", **query)

    assert found(principal_id=agent.principal_id) == found(claim_id=glaze) == found(until=between) == [first]
    assert found(q="porcelain crawling") == found(q="faults") == [first]
    assert found(since=between) == found(limit=1, cursor=first) == [second]


def test_manifests_are_found_by_another_form_of_a_word(owner):
    owner.claim(owner.observe(), statement="The kiln went out.")
    context = compiled(owner, "Who bought the kiln?")["context_id"]
    assert told(owner, q="kiln goes") == told(owner, q="buying") == [context]
    assert told(owner, q="kiln sold") == []


def test_feedback_moves_utility_from_its_third_entry(owner):
    source = owner.observe()
    liked, disliked = (owner.claim(source, statement=f"kiln {name}") for name in ("b", "a"))
    path = f"/v1/context/{compiled(owner)['context_id']}/feedback"
    for outcome in ("used", "useful", "harmful"):
        assert [item["score_components"]["utility"] for item in compiled(owner)["items"]] == [0.5, 0.5]
        data(owner.post(path, outcome=outcome, claim_id=liked), 201)
        data(owner.post(path, outcome="harmful"), 201)
    items = compiled(owner.colleague())["items"]
    assert [(i["claim_id"], i["score_components"]["utility"]) for i in items] == [
        (liked, 0.666667),
        (disliked, 0.5),
    ]
    assert data(owner.get(f"/v1/claims/{liked}"))["version"] == 1


def test_feedback_is_from_the_recipient_about_what_it_was_given_and_is_not_repeated(owner):
    owner.claim(owner.observe())
    path = f"/v1/context/{compiled(owner)['context_id']}/feedback"
    refusal(owner.colleague().post(path, outcome="used"), 404)
    refusal(owner.post(path, outcome="used", claim_id=owner.claim(owner.observe(), statement="Later")), 404)
    first = data(owner.post(path, outcome="used", client_mutation_id="m1"), 201)
    assert data(owner.post(path, outcome="harmful", client_mutation_id="m1"), 200) == first


def test_repeated_feedback_names_the_present_context_and_claim_as_titen_does(owner):
    claim = owner.claim(owner.observe())
    one, other = (compiled(owner)["context_id"] for _ in range(2))
    first = data(owner.post(f"/v1/context/{one}/feedback", outcome="used", client_mutation_id="m1"), 201)
    again = owner.post(
        f"/v1/context/{other}/feedback", outcome="harmful", claim_id=claim, client_mutation_id="m1"
    )
    assert data(again, 200) == first | {"context_id": other, "claim_id": claim}


def test_compiles_and_feedback_stay_out_of_the_default_events_and_of_others_sight(owner):
    claim, agent = owner.claim(owner.observe()), owner.colleague()
    before = data(agent.get("/v1/events"))["events"]
    data(agent.post(f"/v1/context/{compiled(agent)['context_id']}/feedback", outcome="used", claim_id=claim))
    assert data(agent.get("/v1/events"))["events"] == before
    for query in (
        {"visibility": "operator"},
        {"visibility": "internal"},
        {"kind": "context.utility_changed"},
    ):
        assert data(owner.get("/v1/events", **query))["events"] == []


def test_what_is_repeated_from_a_context_cannot_be_cited(owner):
    token = compiled(owner)["context_token"]
    repeated = owner.observe(context_token=token)
    assert data(owner.get(f"/v1/observations/{repeated}"))["source"]["type"] == "recalled"
    assert "recalled" in refusal(owner.consolidate(repeated), 400)
    assert "context_token" in refusal(
        owner.colleague().post("/v1/observations", observation(context_token=token)), 400
    )
