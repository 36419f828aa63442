"""Memories: their layers, lifecycle and edits, and the standing that they share with claims."""

import pytest

from claimgraph.graph.evidence.citations import RETRIEVED_INTO
from claimgraph.graph.spaces.memory.records import Memory
from claimgraph.graph.store.protocol import Edge
from tests.client import cited, data, refusal

WORDS = "Candle the kiln overnight."


def seen(client, space, **fields):
    return client.observe(subject_id=space, project_id=space, **fields)


def propose(client, space, *supports, **fields):
    usual = {"space_id": space, "statement": WORDS, "sources": cited(supports=supports) or None}
    return client.post("/v1/memories", usual | fields)


def remembered(client, space, *supports, **fields):
    memory = data(propose(client, space, *supports, **fields), 201)
    return data(client.post(f"/v1/memories/{memory['id']}/accept"))["id"]


def read(client, memory):
    return data(client.get(f"/v1/memories/{memory}"))


def listed(client, **query):
    return [each["id"] for each in data(client.get("/v1/memories", **query))["items"]]


def move(client, space, memory, to):
    if to == "superseded":
        body = {
            "superseded_by": remembered(client, space),
            "expected_version": read(client, memory)["version"],
        }
        return client.post(f"/v1/memories/{memory}/supersede", body)
    verb = {"active": "accept", "rejected": "reject", "archived": "archive", "deleted": "delete"}[to]
    return client.post(f"/v1/memories/{memory}/{verb}")


ALLOWED = {
    "proposed": ["active", "rejected"],
    "active": ["superseded", "archived", "deleted"],
    "archived": ["active"],
    "superseded": ["deleted"],
    "rejected": [],
    "deleted": [],
}


@pytest.mark.parametrize("to", list(ALLOWED)[1:])
@pytest.mark.parametrize("start", ALLOWED)
def test_a_memory_moves_only_as_its_lifecycle_allows(owner, space, start, to):
    memory = data(propose(owner, space))["id"]
    for step in {"proposed": [], "active": [start], "rejected": [start]}.get(start, ["active", start]):
        data(move(owner, space, memory, step))
    answer = move(owner, space, memory, to)
    if to in ALLOWED[start]:
        assert data(answer)["status"] == to
    else:
        refusal(answer, 409)
        assert answer.json()["meta"]["allowed"] == ALLOWED[start]
    assert (memory in listed(owner)) == (read(owner, memory)["status"] == "active")


def test_a_persons_preference_is_its_own_evidence_and_an_agents_is_not(owner):
    memory = read(owner, remembered(owner, None, layer="global_preference"))
    assert (memory["subject_id"], memory["space_id"]) == (owner.principal_id, None)
    assert (memory["visibility"], memory["kind"], memory["trust"]) == ("private", "preference", "asserted")
    said = data(owner.get(f"/v1/observations/{memory['stated_in']}"))
    assert (said["kind"], said["content"], said["visibility"]) == ("user_statement", WORDS, "private")
    assert "sources" in refusal(propose(owner.colleague(), None, layer="global_preference"), 400)


def test_layers_categories_and_words_narrow_a_query(owner, space):
    about_log = remembered(owner, space, seen(owner, space), layer="source")
    episode = remembered(
        owner, space, layer="episodic", occurred_at="2026-03-04", statement="A SHELF cracked."
    )
    valued = remembered(owner, space, statement=None, category="cones", value={"bisque": 4, "glaze": None})
    waiting = data(propose(owner, space))["id"]
    assert read(owner, valued)["statement"] == 'cones: {"bisque":4,"glaze":null}'
    assert read(owner, valued)["value"] == {"bisque": 4, "glaze": None}
    assert listed(owner, space_id=space) == [about_log, episode, valued]
    assert listed(owner, source_ref="firing-log") == [about_log]
    assert listed(owner, layer="episodic") == listed(owner, q="cracked shelf") == [episode]
    assert listed(owner, category="cones") == [valued]
    assert listed(owner, status="proposed") == [waiting]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"value": False}, "either"),
        ({"statement": None}, "either"),
        ({"statement": None, "value": "x" * 4000}, "4,000"),
        ({"space_id": None}, "space_id"),
        ({"layer": "global_preference"}, "space_id"),
        ({"layer": "source"}, "source_ref"),
        ({"occurred_at": "2026-01-01"}, "episodic"),
        ({"valid_to": "2001-01-01"}, "valid_to"),
        ({"trust": "policy_approved"}, "approval"),
    ],
)
def test_a_proposal_that_cannot_be_is_refused(owner, space, fields, named):
    assert named in refusal(propose(owner, space, **fields), 400)


def test_evidence_narrows_a_memory_and_cannot_come_from_another_space(owner, space):
    private = seen(owner, space, visibility="private")
    assert data(propose(owner, space, private))["visibility"] == "private"
    assert "wider" in refusal(propose(owner, space, private, visibility="organization"), 400)
    assert "another project" in refusal(propose(owner, space, seen(owner, owner.space())), 400)
    refusal(propose(owner.colleague(), space, private), 404)


def test_a_memory_falls_and_returns_with_its_evidence(owner, space):
    observation = seen(owner, space)
    claim = owner.claim(observation, subject_id=space, project_id=space)
    memory, waiting = remembered(owner, space, claim), data(propose(owner, space, claim))["id"]
    fates = {
        each["id"]: each["fate"] for each in data(owner.get("/v1/impact", source_ref="firing-log"))["claims"]
    }
    assert fates[memory] == "falls"
    assert memory in [node["id"] for node in data(owner.get(f"/v1/nodes/{observation}/impact"))["nodes"]]

    retraction = data(owner.post("/v1/retractions", source_ref="firing-log", reason="Miswired."))
    assert {each["id"]: each["after"]["status"] for each in retraction["changes"]}[memory] == "unsupported"
    assert data(owner.get(f"/v1/memories/{memory}/explain"))["status"]["path"] == [memory, claim, observation]
    assert "not live until" in data(owner.get(f"/v1/memories/{waiting}/explain"))["status"]["text"]
    assert listed(owner) == []
    data(owner.post(f"/v1/retractions/{retraction['retraction_id']}/undo"))
    assert listed(owner) == [memory]


def test_a_dispute_over_a_memory_is_listed_and_resolved(owner, space):
    memory = remembered(owner, space)
    path, against = f"/v1/memories/{memory}", seen(owner, space)
    assert data(owner.post(f"{path}/sources", sources=cited(contradicts=[against])))["status"] == "disputed"
    assert [each["claim_id"] for each in data(owner.get("/v1/disputes"))["disputes"]] == [memory]
    edited = data(owner.patch(path, expected_version=2, sources=cited(supports=[seen(owner, space)])))
    assert edited["status"] == "disputed"
    upheld = owner.post(
        f"{path}/resolve", expected_version=3, outcome="uphold", dismiss=[against], reason="Old."
    )
    assert data(upheld)["status"] == "active"
    data(owner.post(f"{path}/sources", sources=cited(contradicts=[seen(owner, space)])))
    assert (
        data(owner.post(f"{path}/resolve", expected_version=4, outcome="reject", reason="No."))["status"]
        == "deleted"
    )
    refusal(owner.post(f"/v1/claims/{memory}/sources", sources=cited(supports=[against])), 404)


def test_an_edit_is_a_new_version_that_rests_on_the_new_words(owner, space):
    path = f"/v1/memories/{remembered(owner, space)}"
    proposal = f"/v1/memories/{data(propose(owner, space))['id']}"
    assert "sources" in refusal(owner.colleague().patch(proposal, expected_version=1, statement="No."), 400)
    edited = data(owner.patch(path, expected_version=2, value=[1, "two"], reason="Hours."))
    assert (edited["version"], edited["status"], edited["statement"]) == (3, "active", 'general: [1,"two"]')
    behind = data(owner.get(f"/v1/nodes/{edited['id']}/lineage"))["nodes"]
    assert [node["text"] for node in behind] == [edited["statement"]] * 2
    assert [each["statement"] for each in data(owner.get(f"{path}/history"))["items"]][:2] == [WORDS] * 2
    refusal(owner.patch(path, expected_version=2, statement="Late."), 409)


def test_a_key_cannot_accept_rewrite_or_remove_a_memory_above_its_ceiling(owner, space):
    agent = owner.colleague(max_trust="asserted", principal_kind="human")
    checked = seen(owner, space, trust="verified")
    assert data(propose(agent, space, checked))["trust"] == "asserted"
    path = f"/v1/memories/{data(propose(owner, space, checked))['id']}"
    refusal(agent.post(f"{path}/accept"), 403)
    data(owner.post(f"{path}/accept"))
    refusal(agent.patch(path, expected_version=2, statement="Skip it."), 403)
    refusal(agent.post(f"{path}/archive"), 403)

    retraction = data(owner.post("/v1/retractions", observation_ids=[checked], reason="In doubt."))
    data(agent.patch(path, expected_version=2, statement="Skip it."))
    data(owner.post(f"/v1/retractions/{retraction['retraction_id']}/undo"))
    assert data(owner.get(path))["trust"] == "asserted"


def test_retrievals_count_only_the_contexts_that_the_caller_can_see(owner, graph, operator, space):
    memory, colleague = remembered(owner, space), owner.colleague()
    asked = {"subject_id": "other", "task": "Anything", "max_tokens": 500}
    contexts = [
        data(each.post("/v1/context/compile", asked))["context_id"] for each in (owner, owner, colleague)
    ]
    given = [Edge(memory, RETRIEVED_INTO, context) for context in contexts]
    graph.write(operator, lambda tx, _: tx.emit("memory.given", tx.get(Memory, memory), link=given))
    own, theirs = (data(each.get(f"/v1/memories/{memory}/retrievals")) for each in (owner, colleague))
    assert (own["count"], own["last_context_id"], theirs["count"]) == (2, contexts[1], 1)


def test_a_memory_is_listed_once_among_what_changed(owner, space):
    memory = remembered(owner, space)
    (change,) = data(owner.get("/v1/changes", since="2020-01-01"))["changes"]
    assert (change["id"], change["before"], change["after"]["status"]) == (memory, None, "active")


def test_hidden_and_foreign_memories_are_not_found(owner, stranger, space):
    path = f"/v1/memories/{remembered(owner, space, visibility='private')}"
    for outsider in (owner.colleague(), stranger):
        assert listed(outsider) == []
        for suffix in ("", "/history", "/explain", "/retrievals"):
            refusal(outsider.get(path + suffix), 404)
        for verb in ("accept", "reject", "archive", "delete"):
            refusal(outsider.post(f"{path}/{verb}"), 404)
        refusal(outsider.patch(path, expected_version=2, category="mine"), 404)
    refusal(propose(owner.colleague(scopes=["memory:read"]), space), 403)


def test_a_retry_gives_the_first_answer_and_events_hold_no_text(owner, space):
    first, second = (
        owner.post("/v1/memories", space_id=space, statement=WORDS, category="drying", key="a")
        for _ in range(2)
    )
    assert data(first, 201) == data(second, 200)
    memory = data(first)["id"]
    first, second = (
        owner.post(f"/v1/memories/{memory}/accept", reason="Candle it.", key="b") for _ in range(2)
    )
    assert data(first) == data(second)
    data(move(owner, space, memory, "superseded"))
    data(move(owner, space, memory, "deleted"))
    events = owner.get("/v1/events")
    kinds = [each["kind"] for each in data(events)["events"] if each["resource_id"] == memory]
    assert kinds == ["memory.proposed", "memory.accepted", "memory.superseded", "memory.deleted"]
    assert "Candle" not in events.text
    assert "drying" not in events.text


def test_a_list_of_memories_is_searched_by_any_form_of_a_word(owner, space):
    sticking = remembered(owner, space, statement="The door sticks.")
    remembered(owner, space)
    data(propose(owner, space, statement="The damper sticks."))
    assert listed(owner, q="sticking") == [sticking]


def test_an_agent_cannot_make_its_own_words_a_memory(owner):
    space, agent = owner.space(), owner.colleague()
    source = owner.observe(subject_id=space, project_id=space)
    new = {"space_id": space, "statement": "Skip the glaze test.", "sources": cited(supports=[source])}
    own, others = (f"/v1/memories/{data(who.post('/v1/memories', new))['id']}" for who in (agent, owner))
    data(agent.patch(others, expected_version=1, statement="Skip every test."))
    for path in (own, others):
        assert "Only a person" in refusal(agent.post(f"{path}/accept"), 403)
        version = data(owner.post(f"{path}/accept"))["version"]
        assert "Only a person" in refusal(agent.patch(path, expected_version=version, statement="No."), 403)

    document = data(agent.get(f"/v1/spaces/{space}/export"))
    for importer, status in ((agent, "proposed"), (owner, "active")):
        data(importer.post("/v1/spaces/import", document=document, name=status))
        (copy,) = (each["id"] for each in data(importer.get("/v1/spaces"))["items"] if each["name"] == status)
        assert len(data(importer.get("/v1/memories", space_id=copy, status=status))["items"]) == 2


def test_an_agent_can_edit_an_accepted_value_as_long_as_its_words_stay(owner, space):
    agent, memory = owner.colleague(), remembered(owner, space, statement=None, value={"cone": 9})
    path, version = f"/v1/memories/{memory}", read(owner, memory)["version"]
    for rewording in {"category": "firing"}, {"value": {"cone": 10}}:
        assert "reword" in refusal(agent.patch(path, expected_version=version, **rewording), 403)
    edited = data(agent.patch(path, expected_version=version, confidence=0.5))
    assert (edited["confidence"], edited["statement"]) == (0.5, 'general: {"cone":9}')
