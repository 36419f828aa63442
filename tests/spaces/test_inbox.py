import pytest

from tests.client import data, refusal


def captured(client, text):
    return f"/v1/inbox/{data(client.post('/v1/inbox', text=text), 201)['id']}"


def proposed(client, text):
    return data(client.post(f"{captured(client, text)}/propose-route"))["route"]


@pytest.mark.parametrize(
    ("text", "space", "kind", "why"),
    [
        ("Fix the door of the kilns", "kiln", "execution", '"kilns" in its name'),
        ("Watch the tomatoes", "garden", "monitoring", '"tomatoes" in its description'),
        ("Compare compost bins", "garden", "research", '"compost" in its context pack'),
        ("Thoughts on the thermocouple", "kiln", "discussion", '"thermocouple" in its claims'),
        ("Review my passport", None, "review", "No Space"),
    ],
)
def test_a_proposal_names_a_space_and_a_type_and_says_why(owner, text, space, kind, why):
    spaces = {"kiln": owner.space(), "garden": owner.space(name="Garden", description="One tomato bed.")}
    data(
        owner.post(
            f"/v1/spaces/{spaces['garden']}/context-pack", entries=[{"role": "purpose", "text": "Compost."}]
        )
    )
    place = {"project_id": spaces["kiln"]}
    owner.claim(owner.observe(**place), statement="The thermocouple drifts.", **place)
    route = proposed(owner, text)
    assert (route["space_id"], route["session_type"]) == (spaces.get(space), kind)
    assert why in route["reason"]


def test_a_hidden_or_archived_space_is_never_proposed(owner):
    owner.colleague().space(visibility="private")
    data(owner.post(f"/v1/spaces/{owner.space()}/archive"))
    assert proposed(owner, "The kiln")["space_id"] is None


def test_a_corrected_item_starts_one_session_as_its_first_message(owner):
    owner.space()
    garden, path = owner.space(name="Garden"), captured(owner, "Fix the kiln shed SECRET\nIt leaks.")
    assert data(owner.post(f"{path}/propose-route", key="p")) == data(
        owner.post(f"{path}/propose-route", key="p")
    )
    data(owner.post(f"{path}/correct", space_id=garden))
    item = data(owner.post(f"{path}/dispatch", key="once"))
    assert data(owner.post(f"{path}/dispatch", key="once")) == item
    assert "final" in refusal(owner.post(f"{path}/dispatch"), 409)
    (session,) = data(owner.get("/v1/sessions"))["items"]
    assert (session["id"], session["space_id"], session["type"]) == (item["session_id"], garden, "execution")
    (message,) = data(owner.get(f"/v1/sessions/{session['id']}/messages"))["items"]
    assert message["text"] == item["text"]
    lineage = f"/v1/nodes/{message['id']}/lineage"
    assert item["id"] in owner.get(lineage).text
    assert item["id"] not in owner.colleague().get(lineage).text
    events = owner.get("/v1/events")
    kinds = [each["kind"] for each in data(events)["events"] if each["resource_id"] == item["id"]]
    assert kinds == ["inbox.captured", "inbox.route_proposed", "inbox.route_corrected", "inbox.routed"]
    assert "SECRET" not in events.text


def test_a_kept_item_stays_until_it_has_somewhere_to_go(owner):
    path = captured(owner, "A thought")
    data(owner.post(f"{path}/keep"))
    assert len(data(owner.get("/v1/inbox", status="kept"))["items"]) == 1
    assert "no Space" in refusal(owner.post(f"{path}/dispatch"), 409)
    refusal(owner.post(f"{path}/correct", space_id=owner.colleague().space(visibility="private")), 404)
    assert data(owner.post(f"{path}/dispatch", space_id=owner.space()))["status"] == "routed"


def test_an_item_is_its_owners_alone(owner, stranger):
    path = captured(owner, "A thought")
    for outsider in owner.colleague(), stranger:
        assert data(outsider.get("/v1/inbox"))["items"] == []
        for act in "propose-route", "correct", "keep", "dispatch":
            refusal(outsider.post(f"{path}/{act}"), 404)


def test_an_item_of_only_control_characters_gets_a_title(owner):
    item = data(owner.post("/v1/inbox", text="\x1c"))["id"]
    session = data(owner.post(f"/v1/inbox/{item}/dispatch", space_id=owner.space()))["session_id"]
    assert data(owner.get(f"/v1/sessions/{session}"))["title"] == "Untitled"
