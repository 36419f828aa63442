"""Context for a Space or a session."""

import pytest

from tests.client import cited, data, refusal
from tests.context.packs import compiled, given
from tests.pages import page, run_python


def ask(client, task="kiln", **where):
    return data(
        client.post("/v1/context/compile", {"task": task, "max_tokens": 4000, "max_per_kind": 10} | where)
    )


def claim_in(client, space, statement, *refs, subject="kiln", trust="asserted", **fields):
    place = {"project_id": space, "subject_id": subject}
    sources = [client.observe("Logged.", ref=ref, trust=trust, **place) for ref in refs or [statement]]
    return client.claim(*sources, statement=statement, **place | fields)


def memory_in(client, space, statement, accept=True, **fields):
    source = client.observe("Logged.", ref=statement, project_id=space, subject_id=space)
    new = {
        "space_id": space,
        "category": "lesson",
        "statement": statement,
        "sources": cited(supports=[source]),
    }
    memory = data(client.post("/v1/memories", new | fields))["id"]
    if accept:
        data(client.post(f"/v1/memories/{memory}/accept"))
    return memory


def publish(client, space, *texts):
    entries = [{"role": "instructions", "text": text} for text in texts]
    return data(client.post(f"/v1/spaces/{space}/context-pack", entries=entries))["id"]


def test_the_how_to_page_runs_as_it_is_written(owner, notes, tmp_path):
    how_to = page("docs/how-to-notice-a-changed-source.md")
    run_python(how_to, tmp_path, KEY=owner.secret, NOTES=str(notes), CLAIMGRAPH_URL=str(owner.http.base_url))
    assert len(data(owner.get("/v1/retractions"))["retractions"]) == 1


def test_claims_accepted_memories_and_notes_share_one_manifest(owner, notes):
    space = owner.space()
    (notes / "firing.md").write_text("# Firing\n\nCandle the kiln overnight.\n")
    data(owner.post("/v1/knowledge/index", {"space_id": space, "folder": "notes"}))
    (note,) = [each["id"] for each in data(owner.get("/v1/knowledge", space_id=space))["items"]]
    expected = {claim_in(owner, space, "kiln a"), claim_in(owner, space, "kiln b", subject="wheel"), note}
    expected.add(memory := memory_in(owner, space, "kiln c"))
    memory_in(owner, space, "kiln d", accept=False)

    pack = ask(owner, space_id=space)
    assert set(given(pack)) == expected
    assert expected <= {
        node["id"] for node in data(owner.get(f"/v1/nodes/{pack['context_id']}/lineage"))["nodes"]
    }
    data(owner.post(f"/v1/context/{pack['context_id']}/feedback", outcome="used", claim_id=memory))

    data(owner.patch(f"/v1/memories/{memory}", expected_version=2, statement="glaze c"))
    stored = data(owner.get(f"/v1/context/{pack['context_id']}"))
    assert (stored["items"], stored["revised"]) == (pack["items"], [memory])
    assert given(ask(owner, "glaze", space_id=space)) == [memory]


def test_context_crosses_spaces_only_by_a_link_and_only_one_step(owner):
    far = owner.space()
    near = owner.space(draws_on=[far])
    home = owner.space()
    claims = {space: claim_in(owner, space, f"kiln {space}") for space in (far, near, home)}
    owner.claim(owner.observe())
    assert given(ask(owner, space_id=home)) == [claims[home]]
    data(owner.patch(f"/v1/spaces/{home}", expected_version=1, draws_on=[near]))
    assert set(given(ask(owner, space_id=home))) == {claims[home], claims[near]}
    confined = owner.colleague(data_target_type="project", data_target_id=home)
    assert given(ask(confined, space_id=home)) == [claims[home]]


def test_a_session_gets_its_own_pack_version_its_summary_and_the_callers_preferences(owner):
    space = owner.space()
    first = publish(owner, space, "Vent the room.")
    session = data(owner.post("/v1/sessions", space_id=space, type="execution", title="Friday"))["id"]
    publish(owner, space, "Wear gloves.")
    data(owner.post(f"/v1/sessions/{session}/messages", role="user", text="Begin."))
    data(owner.post(f"/v1/sessions/{session}/summaries", text="We began."))
    liking = data(
        owner.post("/v1/memories", layer="global_preference", category="units", statement="Use Celsius.")
    )
    data(owner.post(f"/v1/memories/{liking['id']}/accept"))

    pack = ask(owner, session_id=session)
    assert [each["text"] for each in pack["background"]] == [
        "instructions: Vent the room.",
        "We began.",
        "Use Celsius.",
    ]
    assert data(owner.get(f"/v1/context/{pack['context_id']}"))["background"] == pack["background"]
    assert session in owner.get(f"/v1/nodes/{first}/impact").text
    assert [each["text"] for each in ask(owner.colleague(), space_id=space)["background"]] == [
        "instructions: Wear gloves."
    ]


def test_background_leaves_room_for_the_task_and_says_what_did_not_fit(owner):
    space = owner.space()
    pack_id, claim = publish(owner, space, "x" * 1500, "Vent the room."), claim_in(owner, space, "kiln a")
    preview = data(owner.post("/v1/context/preview", space_id=space, task="kiln", max_tokens=700))
    assert [each["text"] for each in preview["pack"]["background"]] == ["instructions: Vent the room."]
    assert (given(preview["pack"]), preview["omitted"]) == ([claim], {"budget": [pack_id]})
    assert preview["pack"]["budget"]["used_tokens"] <= 700 - 114


def test_an_areas_evidence_policy_holds_however_its_context_is_asked_for(owner):
    policy = {"least_trust": "verified", "least_origins": 2, "allow_disputed": False}
    space = owner.space(area={"evidence_policy": policy})
    sound = claim_in(owner, space, "kiln a", "one", "two", trust="verified")
    doubt = owner.observe("Doubted.", project_id=space)
    kept_out = [
        claim_in(owner, space, "kiln b", "one", "two"),
        claim_in(owner, space, "kiln c", "one", "one", trust="verified"),
        claim_in(owner, space, "kiln d", "one", "two", trust="verified", contradicts=[doubt]),
    ]
    linking = owner.space(draws_on=[space])
    packs = [ask(owner, space_id=each) for each in (space, linking)]
    packs += [compiled(owner, project_id=space), compiled(owner, cross_project=True)]
    assert [given(pack) for pack in packs] == [[sound]] * 4
    explain = f"/v1/context/{packs[0]['context_id']}/explain"
    assert {data(owner.get(explain, claim_id=each))["reason"] for each in kept_out} == {"policy"}


def test_a_restricted_memory_is_given_only_where_the_policy_allows(owner):
    usual, lenient = owner.space(), owner.space(policy={"most_sensitive_context": "restricted"})
    memory_in(owner, usual, "kiln code", sensitivity="restricted")
    allowed = memory_in(owner, lenient, "kiln code", sensitivity="restricted")
    assert given(ask(owner, space_id=usual)) == []
    assert given(ask(owner, space_id=lenient)) == [allowed]
    assert given(ask(owner, space_id=owner.space(draws_on=[lenient]))) == []


@pytest.mark.parametrize("also", [{"subject_id": "kiln"}, {"cross_project": True}, {"session_id": "ses_1"}])
def test_a_space_is_asked_for_alone(owner, also):
    refusal(
        owner.post("/v1/context/compile", space_id=owner.space(), task="kiln", max_tokens=500, **also), 400
    )


def test_a_hidden_space_has_no_context(owner):
    hidden = owner.space(visibility="private")
    refusal(owner.colleague().post("/v1/context/compile", space_id=hidden, task="kiln", max_tokens=500), 404)


def stated(client, space, statement, verb="accept", **fields):
    memory = data(client.post("/v1/memories", space_id=space, statement=statement, **fields))["id"]
    return data(client.post(f"/v1/memories/{memory}/{verb}"))


def found(client, space, task):
    return [item["claim_id"] for item in ask(client, task, space_id=space)["items"]]


def test_words_that_were_rejected_or_replaced_find_nothing(owner, notes):
    space = owner.space()
    stated(owner, space, "Ostrich feathers.", "reject")
    memory = stated(owner, space, "Cat hair.")["id"]
    (notes / "a.md").write_text("Walrus tusk.")
    (note,) = data(owner.post("/v1/knowledge/index", space_id=space, folder="notes"))["added"]
    words = ("ostrich", "cat", "dog", "walrus", "heron")
    assert [found(owner, space, word) for word in words] == [[], [memory], [], [note], []]
    data(owner.patch(f"/v1/memories/{memory}", expected_version=2, statement="Dog hair."))
    (notes / "a.md").write_text("Heron beak.")
    data(owner.post("/v1/knowledge/index", space_id=space, folder="notes"))
    assert [found(owner, space, word) for word in words] == [[], [], [memory], [], [note]]


def test_restricted_words_find_a_claim_that_cites_them_only_where_the_policy_allows(owner, notes):
    space = owner.space()
    (notes / "pay.md").write_text("---\nsensitivity: restricted\n---\nSalary of a yak.")
    (note,) = data(owner.post("/v1/knowledge/index", space_id=space, folder="notes"))["added"]
    memory = stated(owner, space, "Bonus of a zebra.")
    sources = data(owner.get(f"/v1/knowledge/{note}"))["observation_id"], memory["stated_in"]
    place = {"subject_id": space, "project_id": space, "visibility": "private"}
    claim = owner.claim(*sources, statement="Pay was reviewed.", **place)
    assert claim in found(owner, space, "zebra")
    data(owner.patch(f"/v1/memories/{memory['id']}", expected_version=2, sensitivity="restricted"))
    assert [found(owner, space, word) for word in ("yak", "zebra", "reviewed")] == [[], [], [claim]]
    data(
        owner.patch(
            f"/v1/spaces/{space}", expected_version=1, policy={"most_sensitive_context": "restricted"}
        )
    )
    assert set(found(owner, space, "yak")) == {note, claim}


def test_a_short_budget_keeps_the_entries_that_matter_most_and_names_the_rest(owner):
    space = owner.space()
    texts = {
        "background": "b " * 200,
        "glossary": "g",
        "instructions": "Vent.",
        "constraints": "Never. " * 60,
    }
    entries = [{"role": role, "text": text} for role, text in texts.items()]
    pack_id = data(owner.post(f"/v1/spaces/{space}/context-pack", entries=entries))["id"]

    def roles(max_tokens):
        pack = ask(owner, space_id=space, max_tokens=max_tokens)
        stored = data(owner.get(f"/v1/context/{pack['context_id']}"))
        assert all(stored[part] == pack[part] for part in ("background", "background_omitted"))
        return [each["text"].partition(":")[0] for each in pack["background"]], pack["background_omitted"]

    assert roles(600) == (
        ["constraints", "instructions", "glossary"],
        [{"id": pack_id, "entries": {"background": [1]}}],
    )
    everything = {role: [n] for n, role in enumerate(texts, 1)}
    assert roles(300) == ([], [{"id": pack_id, "entries": everything}])
