"""Erasing evidence that someone else has cited in private."""

import pytest

from claimgraph.graph.context import compiler
from claimgraph.graph.spaces.context import setting_for
from tests.client import cited, data
from tests.erasure.acts import delete, ids, remembered, told
from tests.erasure.traces import SECRET, held, require_accounted_for, require_gone
from tests.formats.titen_lines import exported, imported, renamed

PRIVATE = {"visibility": "private"}
WAYS = {
    "purge": lambda client, record_id: client.delete(f"/v1/observations/{record_id}"),
    "secure deletion": delete,
}


@pytest.fixture
def agent(owner):
    """Has the scopes that erase, and is no admin."""
    scopes = ["observations:write", "observations:purge", "deletions:write", "deletions:erase"]
    return owner.colleague(scopes, max_trust="asserted")


def read(client, claim_id):
    return data(client.get(f"/v1/claims/{claim_id}"))


@pytest.mark.parametrize("erase", WAYS.values(), ids=WAYS)
def test_a_hidden_claim_keeps_its_own_words_and_its_other_evidence(owner, agent, graph, erase):
    secret, own = agent.observe(SECRET), owner.observe(trust="verified", **PRIVATE)
    statement = "Lend no more: QUILLFEATHER owed 4217 crowns to the miller."
    hidden = owner.claim(secret, own, statement=statement, metadata={"of": "Marrowby"}, **PRIVATE)
    unrelated = owner.claim(secret, statement="Credit is to be refused.", metadata={"by": "me"}, **PRIVATE)
    assert data(owner.get("/v1/claims", q="Quillfeather"))["claims"]

    answer = data(erase(agent, secret))

    assert (ids(answer["erased"]), ids(answer["may_quote"]), answer["changes"]) == ({secret}, set(), [])
    assert read(owner, hidden)["claim"] == "Lend no more: [redacted] to the miller."
    assert owner.standing(hidden)[:2] == ("active", "verified")
    assert read(owner, unrelated)["claim"] == "Credit is to be refused."
    assert owner.standing(unrelated)[0] == "unsupported"
    assert '\\"by\\":\\"me\\"' in held(graph, owner.org_id)
    assert data(owner.get("/v1/claims", q="Quillfeather"))["claims"] == []
    for word in ("Quillfeather", "Marrowby"):
        require_gone(graph, owner.org_id, word=word)


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("The key is {}.", "k" * 300),
        ("金庫の番号は{}です", "七三九"),
        ("To be or {}", "to be"),
        ("{}", "🔑🔑"),
    ],
)
def test_what_a_search_would_pass_over_goes_too(owner, agent, text, quoted):
    secret = agent.observe(text.format(quoted))
    hidden = owner.claim(secret, statement=f"Noted: {quoted}.", **PRIVATE)
    data(delete(agent, secret))
    assert read(owner, hidden)["claim"] == "Noted: [redacted]"


@pytest.mark.parametrize(
    ("text", "quoted"),
    [("Steals", "stolen"), ("Stole", "stealing"), ("4217", "4,217"), ("4,217", "4217")],
)
def test_another_form_of_a_word_or_a_number_goes_too(owner, agent, text, quoted):
    secret = agent.observe(text)
    hidden = owner.claim(secret, statement=f"Noted: {quoted}.", **PRIVATE)
    data(delete(agent, secret))
    assert read(owner, hidden)["claim"] == "Noted: [redacted]"


@pytest.mark.parametrize("layer", ["space", "global_preference"], ids=["item", "background"])
def test_a_context_that_was_chosen_before_the_cut_is_stored_without_the_words(
    owner, agent, graph, operator, layer
):
    space = owner.space(visibility="organization")
    place = {"subject_id": space, "project_id": space} if layer == "space" else {"subject_id": "owner"}
    secret, own = agent.observe(SECRET, **place), owner.observe(**place, **PRIVATE)
    fields = {"statement": "Avoid Quillfeather at market.", "sources": cited(supports=[secret, own])}
    memory = data(owner.post("/v1/memories", layer=layer, space_id=place.get("project_id"), **fields))
    data(owner.post(f"/v1/memories/{memory['id']}/accept"))
    request = compiler.ContextRequest(space_id=space, task="market", max_tokens=2000)
    setting = graph.read(operator, setting_for, request)
    choice = graph.read(operator, compiler.choose, graph.index, request, setting)

    data(delete(agent, secret))

    pack = graph.write(operator, compiler.record, choice)
    given = [each.text for each in pack.background] + [each.claim for each in pack.items]
    assert given == ["Avoid [redacted] at market."]
    assert choice.pack.hash not in held(graph, owner.org_id)


def test_a_borrowed_value_goes_and_rivals_are_compared_again(owner, agent, graph):
    secret, other = agent.observe(SECRET), owner.observe()
    owner.claim(secret, other, statement="Also so.", attribute="creditor", value="Marrowby", **PRIVATE)
    second = owner.claim(
        secret, other, statement="Or so.", attribute="creditor", value="Quillfeather", **PRIVATE
    )
    assert owner.standing(second)[0] == "disputed"
    data(delete(agent, secret))
    assert owner.standing(second)[0] == "active"
    require_gone(graph, owner.org_id)


def test_a_hidden_memory_is_still_given_to_its_author(owner, agent, graph):
    space = owner.space(visibility="organization")
    place = {"subject_id": space, "project_id": space}
    secret, own = agent.observe(SECRET, **place), owner.observe(**place, **PRIVATE)
    remembered(owner, space, "Avoid Quillfeather at market.", secret, own)
    before = told(owner, space, "market")
    data(delete(agent, secret))
    assert [item["claim"] for item in told(owner, space, "market")["items"]] == [
        "Avoid [redacted] at market."
    ]
    assert before["hash"] not in held(graph, owner.org_id)
    require_gone(graph, owner.org_id)


def test_what_a_hidden_memory_was_stated_in_loses_the_words_too(owner, agent, graph):
    space = owner.space(visibility="organization")
    secret = agent.observe(SECRET, subject_id=space, project_id=space)
    stated = {"space_id": space, "statement": "Avoid Quillfeather at market.", "sensitivity": "sensitive"}
    memory = data(owner.post("/v1/memories", **stated, **PRIVATE))
    data(owner.post(f"/v1/memories/{memory['id']}/accept", {}))
    data(owner.post(f"/v1/memories/{memory['id']}/sources", sources=cited(supports=[secret])))
    assert data(owner.get("/v1/memories", q="Quillfeather"))["items"]

    data(delete(agent, secret))

    said = data(owner.get(f"/v1/observations/{memory['stated_in']}"))
    assert said["content"] == "Avoid [redacted] at market."
    assert data(owner.get(f"/v1/memories/{memory['id']}"))["status"] == "active"
    assert data(owner.get("/v1/memories", q="Quillfeather"))["items"] == []
    assert [each["content"] for each in data(owner.get("/v1/observations", q="market"))["observations"]] == [
        said["content"]
    ]
    require_gone(graph, owner.org_id)


def test_every_text_of_a_hidden_note_loses_the_words_and_keeps_its_lines(owner, agent, graph, notes):
    space = owner.space(visibility="organization")
    secret = agent.observe(SECRET, subject_id=space, project_id=space)
    folder = {"space_id": space, "folder": "notes", **PRIVATE}
    for text in ("# Market\n\nAsk Quillfeather\n", "# Market\n\n- Avoid Quillfeather\n  - for now\n"):
        (notes / "market.md").write_text(text)
        data(owner.post("/v1/knowledge/index", **folder))
    [note] = data(owner.get("/v1/knowledge"))["items"]
    route = f"/v1/knowledge/{note['id']}"
    revision = {"text": "Forgive Quillfeather", "reason": "Quillfeather paid."}
    data(owner.post(f"{route}/revisions", expected_version=note["version"], **revision))
    data(owner.post(f"{route}/sources", sources=cited(supports=[secret])))

    data(delete(agent, secret))

    assert data(owner.get(f"{route}/text"))["text"] == "# Market\n\n- Avoid [redacted]\n  - for now\n"
    assert data(owner.get(route))["status"] == "active"
    data(owner.post("/v1/knowledge/index", **folder))
    require_gone(graph, owner.org_id)
    assert (notes / "market.md").read_text() == text


def test_a_spared_claim_can_still_be_moved(owner, agent, stranger):
    secret = agent.observe(SECRET)
    owner.claim(secret, owner.observe(), statement="Quillfeather is broke.", **PRIVATE)
    owner.claim(secret, statement="Quillfeather is ruined.", **PRIVATE)
    data(delete(agent, secret))
    lines = renamed(exported(owner, "observations") + exported(owner, "claims"))
    assert imported(stranger, *lines)["claim"] == 2
    assert [line["status"] for line in exported(stranger, "claims")] == ["active", "unsupported"]


def test_an_owner_erases_a_hidden_claim_whole_and_is_not_told(owner, agent, graph):
    secret, colleague = agent.observe(SECRET), owner.colleague()
    hidden = colleague.claim(secret, statement="Quillfeather is broke.", **PRIVATE)
    data(delete(agent, secret))
    assert read(colleague, hidden)["claim"] == "[redacted] is broke."

    answer = data(owner.delete(f"/v1/observations/{secret}"))

    assert (answer["dependent_claims_redacted"], hidden in str(answer)) == (0, False)
    assert read(colleague, hidden)["claim"] == "[redacted: purged evidence]"
    require_accounted_for(graph, owner.org_id)
