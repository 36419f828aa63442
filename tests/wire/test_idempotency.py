import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.client import cited, data, observation, refusal

PATH = "/v1/observations"


def test_32_concurrent_retries_make_one_record_and_31_replays(owner):
    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(lambda _: owner.post(PATH, observation(), key="once"), range(32)))
    outcomes = sorted((answer.status_code, answer.json()["meta"]["replayed"]) for answer in answers)
    assert outcomes == [(200, True)] * 31 + [(201, False)]
    assert all(data(answer) == data(answers[0]) for answer in answers)
    assert len({answer.headers["x-request-id"] for answer in answers}) == 32
    assert len(data(owner.get(PATH))["observations"]) == len(data(owner.get("/v1/events"))["events"]) == 1


def test_a_key_cannot_be_reused_for_another_request(owner):
    data(owner.post(PATH, observation(), key="once"))
    refusal(owner.post(PATH, observation(content="Another."), key="once"), 409)
    refusal(owner.post(PATH, observation(unknown=1), key="once"), 409)
    refusal(owner.post(f"{PATH}?trace=1", observation(), key="once"), 409)
    refusal(owner.post("/v1/workspaces", name="Glaze", key="once"), 409)
    assert len(data(owner.get(PATH))["observations"]) == 1
    assert data(owner.get("/v1/workspaces"))["workspaces"] == []


def test_spacing_and_key_order_do_not_make_another_request(owner):
    first = data(owner.post(PATH, observation(), key="once"))
    respelt = json.dumps(observation(), sort_keys=True, indent=2)
    assert data(owner.request("POST", PATH, {"idempotency-key": "once"}, content=respelt), 200) == first


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [("a" * 200 + "b", "a" * 200 + "c", 200), ("a", "A", 201), ("", "", 201), (b"\xe9", b"\xe8", 201)],
    ids=["cut to 200", "case", "blank", "latin-1"],
)
def test_which_keys_are_the_same(owner, first, second, status):
    data(owner.request("POST", PATH, {"idempotency-key": first}, json=observation()), 201)
    data(owner.request("POST", PATH, {"idempotency-key": second}, json=observation()), status)


def test_a_key_belongs_to_the_principal_and_survives_rotation(owner, stranger):
    first = data(owner.post(PATH, observation(), key="once"))
    rotated = owner.colleague(principal_id=owner.principal_id)
    assert data(rotated.post(PATH, observation(), key="once"), 200) == first
    for other in (owner.colleague(), stranger):
        data(other.post(PATH, observation(), key="once"), 201)


def test_only_successes_are_remembered(owner):
    refusal(owner.post(PATH, observation(project_id="project_none"), key="once"), 404)
    data(owner.post(PATH, observation(), key="once"), 201)


def test_validation_and_access_are_checked_before_a_replay(owner):
    body = observation(trust="verified")
    data(owner.post(PATH, body, key="once"))
    weaker = owner.colleague(principal_id=owner.principal_id, max_trust="asserted")
    elsewhere = owner.colleague(
        principal_id=owner.principal_id, data_target_type="subject", data_target_id="wheel"
    )
    refusal(weaker.post(PATH, body, key="once"), 403)
    refusal(elsewhere.post(PATH, body, key="once"), 404)
    refusal(owner.post(PATH, observation(visibility="team"), key="once"), 400)


def test_a_known_source_id_is_recognized_before_the_key(owner):
    body = observation(source={"type": "tool", "ref": "log", "id": "7"})
    first = data(owner.post(PATH, body))
    data(owner.post(PATH, observation(), key="once"))
    assert data(owner.post(PATH, body, key="once"), 200) == first


def test_every_kind_of_mutation_replays_its_first_answer(owner):
    source = owner.observe()
    claim = {"kind": "decision", "statement": "Fire it.", "sources": cited(supports=[source])}
    joining = {"principal_id": "ada", "principal_kind": "human", "role": "member"}
    membership_id = data(owner.post("/v1/memberships", joining))["membership_id"]
    for method, path, body in [
        ("POST", "/v1/consolidations", {"subject_id": "kiln", "claims": [claim]}),
        ("POST", "/v1/observations/batch", {"observations": [observation()]}),
        ("POST", f"/v1/claims/{owner.claim(source)}/revoke", {"expected_version": 1}),
        ("POST", "/v1/projects/resolve", {"reference": "acme/kiln", "create": True}),
        ("POST", "/v1/workspaces", {"name": "Glaze"}),
        ("DELETE", f"/v1/memberships/{membership_id}", None),
        ("POST", "/v1/memberships", joining),
    ]:
        first, again = (owner.request(method, path, {"idempotency-key": path}, json=body) for _ in range(2))
        assert data(again, 200) == data(first)
        assert (first.json()["meta"]["replayed"], again.json()["meta"]["replayed"]) == (False, True)


def test_a_replay_does_not_show_a_new_keys_secret_again(owner):
    first, again = (data(owner.post("/v1/keys", label="a", scopes=["*"], key="once")) for _ in range(2))
    assert first["api_key"]
    assert again == first | {"api_key": None}
