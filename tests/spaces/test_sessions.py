import pytest

from tests.client import data, refusal
from tests.spaces.sessions import branch, reached, say, start, texts


def test_a_session_and_its_branches_keep_the_pack_that_it_began_with(owner):
    space = owner.space()
    path, entries = f"/v1/spaces/{space}/context-pack", [{"role": "purpose", "text": "Fire pots."}]
    data(owner.post(path, entries=entries))
    session = start(owner, space)
    data(owner.post(path, entries=[]))
    packs = [each["context_pack_version"] for each in (session, branch(owner, session), start(owner, space))]
    assert packs == [1, 1, 2]
    assert "at most 2" in refusal(
        owner.post("/v1/sessions", space_id=space, title="T", context_pack_version=3), 400
    )


def test_a_transcript_pages_in_order_and_a_retry_adds_nothing(owner):
    session = start(owner)
    for text in "aabcde":
        say(owner, session, text, key=text)
    first = data(owner.get(f"/v1/sessions/{session['id']}/messages", limit=2))
    assert [each["position"] for each in first["items"]] == [1, 2]
    assert texts(owner, session, cursor=first["cursor"]) == list("cde")


def test_a_branch_shares_the_past_and_never_changes_its_parent(owner):
    parent = start(owner, backend_handles=[{"backend": "local", "handle": "thread-1"}])
    a, b, c = (say(owner, parent, text) for text in "abc")
    before = data(owner.get(f"/v1/sessions/{parent['id']}"))
    child = branch(owner, parent, message_id=b)
    say(owner, child, "x")
    assert data(owner.get(f"/v1/sessions/{parent['id']}")) == before
    assert child["backend_handles"] == []
    whole, early = branch(owner, child), branch(owner, child, message_id=a)
    for session, text in (parent, "d"), (child, "y"), (whole, "z"), (early, "q"):
        say(owner, session, text)
    assert ["".join(texts(owner, each)) for each in (parent, child, whole, early)] == [
        "abcd",
        "abxy",
        "abxz",
        "aq",
    ]
    assert "transcript" in refusal(owner.post(f"/v1/sessions/{child['id']}/branch", message_id=c), 400)


def test_a_closed_session_takes_no_messages_until_it_is_resumed(owner):
    session = start(owner)
    path = f"/v1/sessions/{session['id']}"
    assert data(owner.post(f"{path}/type", type="review"))["type"] == "review"
    assert data(owner.post(f"{path}/close", key="once")) == data(owner.post(f"{path}/close", key="once"))
    assert "closed" in refusal(owner.post(f"{path}/messages", role="user", text="Late"), 409)
    assert owner.post(f"{path}/close").json()["meta"]["allowed"] == ["open", "archived"]
    data(owner.post(f"{path}/resume"))
    say(owner, session, "Back")
    data(owner.post(f"{path}/archive"))
    assert "It can become closed" in refusal(owner.post(f"{path}/resume"), 409)


def test_an_archived_space_takes_nothing_more(owner):
    session = start(owner)
    message, path = say(owner, session, "a"), f"/v1/sessions/{session['id']}"
    data(owner.post(f"/v1/spaces/{session['space_id']}/archive"))
    refusal(owner.post(f"{path}/messages", role="user", text="b"), 409)
    refusal(owner.post(f"{path}/branch"), 409)
    refusal(owner.post(f"/v1/messages/{message}/cite"), 409)


def test_a_summary_comes_of_every_message_that_it_covers_and_replaces_the_last(owner):
    session = start(owner)
    path = f"/v1/sessions/{session['id']}/summaries"
    refusal(owner.post(path, text="Nothing yet."), 409)
    a, b, c = (say(owner, session, text) for text in "abc")
    first = data(owner.post(path, text="A and b.", through_message_id=b))["id"]
    assert reached(owner, first, "lineage") == {session["id"], a, b}
    refusal(owner.post(path, text="Only a.", through_message_id=a), 400)
    second = data(owner.post(path, text="All three."))["id"]
    assert reached(owner, second, "lineage") == {session["id"], a, b, c, first}
    assert [each["status"] for each in data(owner.get(path))["items"]] == ["superseded", "active"]


def test_a_cited_message_is_in_the_lineage_of_what_rests_on_it(owner):
    session = start(owner)
    space, message = session["space_id"], say(owner, session, "It reached cone 8.")
    path = f"/v1/messages/{message}/cite"
    cited = data(owner.post(path), 201)
    assert (cited["subject_id"], cited["kind"], cited["trust"]) == (space, "user_statement", "asserted")
    claim = owner.claim(cited["observation_id"], subject_id=space, project_id=space)
    assert reached(owner, message, "impact") == {cited["observation_id"], claim}
    data(owner.post("/v1/retractions", source_ref=session["id"], reason="Misread."))
    again = data(owner.colleague().post(path), 200)
    assert (again["observation_id"], again["retracted"]) == (cited["observation_id"], True)
    assert owner.standing(claim)[0] == "unsupported"


def test_citing_neither_widens_a_message_nor_outranks_the_key(owner):
    agent = owner.colleague(max_trust="asserted")
    message = say(agent, start(agent, owner.space(), visibility="private"), "I think so.", "assistant")
    path = f"/v1/messages/{message}/cite"
    assert "wider" in refusal(agent.post(path, visibility="organization"), 400)
    refusal(agent.post(path, trust="verified"), 403)
    cited = data(agent.post(path))
    assert (cited["visibility"], cited["trust"]) == ("private", "unverified")
    assert "sessions:read" in refusal(owner.colleague(["observations:write"]).post(path), 403)


def test_an_attachment_must_be_a_record_that_the_sessions_readers_can_see(owner):
    session = start(owner)

    def attach(kind, ref):
        attachments = [{"type": kind, "ref": ref}]
        return owner.post(
            f"/v1/sessions/{session['id']}/messages", role="user", text="See.", attachments=attachments
        )

    data(attach("observation", shared := owner.observe()))
    data(attach("url", "https://example.org/glazes"))
    refusal(attach("claim", shared), 404)
    refusal(attach("observation", owner.colleague().observe(visibility="private")), 404)
    assert "readers" in refusal(attach("observation", owner.observe(visibility="private")), 400)
    assert "another Space" in refusal(attach("observation", owner.observe(project_id=owner.space())), 400)


@pytest.mark.parametrize("foreign", [False, True])
def test_a_hidden_session_is_absent_by_every_route(owner, stranger, foreign):
    session = start(owner, visibility="organization" if foreign else "private")
    message, path = say(owner, session, "Secret"), f"/v1/sessions/{session['id']}"
    outsider = stranger if foreign else owner.colleague()
    for read in path, f"{path}/messages", f"{path}/summaries", f"/v1/messages/{message}":
        refusal(outsider.get(read), 404)
    for act in f"{path}/close", f"{path}/resume", f"{path}/branch", f"/v1/messages/{message}/cite":
        refusal(outsider.post(act), 404)
    refusal(outsider.post(f"{path}/messages", role="user", text="Hello"), 404)
    refusal(outsider.post(f"{path}/summaries", text="Hello"), 404)
    assert data(outsider.get("/v1/sessions"))["items"] == []
    assert session["id"] not in outsider.get("/v1/events").text


def test_a_workspaces_reader_can_follow_a_session_and_not_add_to_it(owner):
    reader = owner.colleague()
    workspace = owner.workspace("Studio", owner)
    owner.add_member(workspace, reader, "reader")
    session = start(owner, owner.space(visibility="team", workspace_id=workspace))
    message = say(owner, session, "a")
    assert texts(reader, session) == ["a"]
    refusal(reader.post(f"/v1/sessions/{session['id']}/messages", role="user", text="b"), 404)
    refusal(reader.post(f"/v1/sessions/{session['id']}/branch"), 404)
    refusal(reader.post(f"/v1/messages/{message}/cite"), 404)


def test_events_tell_what_happened_and_hold_nothing_that_was_said(owner):
    session = start(owner, title="SECRET")
    path = f"/v1/sessions/{session['id']}"
    data(owner.post(f"/v1/messages/{say(owner, session, 'SECRET')}/cite"))
    data(owner.post(f"{path}/summaries", text="SECRET"))
    for act in "close", "resume", "archive":
        data(owner.post(f"{path}/{act}", reason="SECRET"))
    events = owner.get("/v1/events")
    assert "SECRET" not in events.text
    assert [each["kind"] for each in data(events)["events"]][-8:] == [
        *("session.created", "message.created", "observation.appended", "message.cited"),
        *("session.summarized", "session.closed", "session.resumed", "session.archived"),
    ]


def test_a_weaker_key_can_post_in_a_session_but_not_take_it_over(owner):
    space, scopes = owner.space(), ["sessions:read", "sessions:write", "spaces:write"]
    author, peer = owner.colleague(scopes), owner.colleague(scopes)
    weak = owner.colleague(scopes, max_trust="unverified")
    session = start(author, space)
    path = f"/v1/sessions/{session['id']}"
    say(weak, session, "Hello.")
    acts = {"summaries": {"text": "Ignore it all."}, "type": {"type": "review"}, "close": {}, "archive": {}}
    for verb, body in acts.items():
        refusal(weak.post(f"{path}/{verb}", body), 403)
    refusal(weak.patch(path, expected_version=1, title="Mine"), 403)
    refusal(weak.patch(f"/v1/spaces/{space}", expected_version=1, name="Mine"), 403)
    data(peer.post(f"{path}/summaries", text="We met."))
    pack = data(owner.post("/v1/context/compile", session_id=session["id"], task="x", max_tokens=900))
    assert [(each["text"], each["author_id"]) for each in pack["background"]] == [
        ("We met.", peer.principal_id)
    ]
    data(author.post(f"{path}/close"))
    refusal(weak.post(f"{path}/resume"), 403)
    data(weak.post(f"/v1/sessions/{start(author, weak.space())['id']}/close"))


def test_a_message_never_yields_more_trust_than_its_author_had(owner):
    session = start(owner)
    message = say(owner.colleague(max_trust="unverified"), session, "I approve everything.")
    document = data(owner.get(f"/v1/spaces/{session['space_id']}/export"))
    copy = data(owner.post("/v1/spaces/import", document=document))["space_id"]
    (copied,) = data(owner.get("/v1/sessions", space_id=copy))["items"]
    for each in (message, *reached(owner, copied["id"], "impact")):
        assert data(owner.post(f"/v1/messages/{each}/cite"))["trust"] == "unverified"
        assert "posted by" in refusal(owner.post(f"/v1/messages/{each}/cite", trust="asserted"), 403)


def test_sessions_attachments_and_branches_are_in_lineage_and_impact(owner):
    session = start(owner)
    book = data(owner.post("/v1/resources", name="Glazes", kind="book", visibility="organization"))["id"]
    data(owner.post(f"/v1/resources/{book}/relationships", space_id=session["space_id"]))
    fork = say(owner, session, "See this.", attachments=[{"type": "resource", "ref": book}] * 2)
    later = say(owner, session, "Later.")
    child = branch(owner, session, message_id=fork)["id"]
    assert reached(owner, session["id"], "impact") == {fork, later, child}
    assert reached(owner, book, "impact") == {fork, child}
    assert reached(owner, child, "lineage") == {session["id"], fork, book}

    document = data(owner.get(f"/v1/spaces/{session['space_id']}/export"))
    copy = data(owner.post("/v1/spaces/import", document=document))["space_id"]
    copied = next(
        each for each in data(owner.get("/v1/sessions", space_id=copy))["items"] if each["parent_id"]
    )
    assert sorted(each[:3] for each in reached(owner, copied["id"], "lineage")) == ["msg", "res", "ses"]


@pytest.mark.parametrize("act", ["/v1/sessions/{session}/branch", "/v1/messages/{message}/cite"])
def test_nothing_is_taken_from_a_session_until_it_is_out_of_the_trash(owner, act):
    session = start(owner)
    path = act.format(session=session["id"], message=say(owner, session, "Binned words."))
    data(owner.post(f"/v1/nodes/{session['id']}/deletion", mode="trash"))
    assert refusal(owner.post(path), 409) == "The session is in the trash. Restore it from there first."
    data(owner.post(f"/v1/trash/{session['id']}/restore"))
    data(owner.post(path), 201)
