import re
from hashlib import sha256

import pytest

from tests.client import data, observation

PATH, BATCH = "/v1/observations", "/v1/observations/batch"
IDENTIFIED = {"type": "tool", "ref": "log", "id": "7"}


def listed(client, **query):
    return [each["observation_id"] for each in data(client.get(PATH, **query))["observations"]]


def test_a_receipt_has_the_defaults_and_a_hash_but_not_the_content(owner):
    response = owner.post(PATH, observation(content="Cône 8", visibility=None))
    receipt = data(response, 201)
    assert re.fullmatch("obs_[0-9a-f]{32}", receipt["observation_id"])
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", receipt["ingested_at"])
    assert receipt == receipt | {
        "trust": "asserted",
        "visibility": "private",
        "content_hash": sha256("Cône 8".encode()).hexdigest(),
        **dict.fromkeys(["project_id", "workspace_id", "agent_id", "run_id", "occurred_at"]),
    }
    assert not {"content", "source"} & set(receipt)
    assert response.json()["meta"]["replayed"] is False


@pytest.mark.parametrize(
    "kind", ["user_statement", "tool_result", "imported_source", "decision", "system_event"]
)
def test_an_observation_reads_back_as_sent_and_marked_untrusted(owner, kind):
    sent = observation(kind=kind, trust="verified", agent_id="glazer", run_id="firing-12")
    stored = data(owner.get(f"{PATH}/{data(owner.post(PATH, sent))['observation_id']}"))
    assert stored == stored | sent | {"untrusted": True}


@pytest.mark.parametrize(
    ("ceiling", "trust", "status"),
    [
        ("unverified", "unverified", 201),
        ("unverified", None, 403),
        ("asserted", "verified", 403),
        ("verified", "policy_approved", 403),
        ("policy_approved", "policy_approved", 400),
    ],
)
def test_trust_is_capped_by_the_key_and_cannot_be_an_approval(owner, ceiling, trust, status):
    assert owner.colleague(max_trust=ceiling).post(PATH, observation(trust=trust)).status_code == status


def test_a_source_id_makes_an_exact_repeat_harmless(owner):
    first = data(owner.post(PATH, observation(source=IDENTIFIED, occurred_at="2026-03-04")), 201)
    again = owner.post(PATH, observation(source=IDENTIFIED, occurred_at="2026-03-04T02:00:00+02:00"))
    assert (data(again, 200), again.json()["meta"]["replayed"]) == (first, True)


def test_any_difference_or_no_source_id_makes_a_new_record(owner):
    differences = [{}, {"content": "Hot."}, {"trust": "verified"}, {"run_id": "a"}, {"metadata": {}}]
    made = [owner.observe(source=IDENTIFIED, **fields) for fields in differences]
    made += [owner.colleague().observe(source=IDENTIFIED), owner.observe(), owner.observe()]
    assert listed(owner) == made


def test_a_batch_answers_in_order_and_collapses_repeats(owner):
    known = owner.observe(source=IDENTIFIED)
    new = observation(source=IDENTIFIED, content="Hot.")
    receipts = data(owner.post(BATCH, observations=[new, observation(source=IDENTIFIED), new]), 201)
    first, second, third = (receipt["observation_id"] for receipt in receipts["observations"])
    assert (second, third, listed(owner)) == (known, first, [known, first])
    data(owner.post(BATCH, observations=[new]), 200)


@pytest.mark.parametrize(
    ("fields", "status", "field"),
    [
        ({"content": " "}, 400, "content"),
        ({"source": {"type": "recalled", "ref": "a"}}, 400, "source.type"),
        ({"visibility": "team"}, 400, "workspace_id"),
        ({"trust": "policy_approved"}, 400, "trust"),
        ({"project_id": "project_none"}, 404, None),
        ({"workspace_id": "ws_none"}, 404, None),
    ],
)
def test_one_bad_observation_stops_its_whole_batch(owner, fields, status, field):
    alone = owner.post(PATH, observation(**fields))
    batch = owner.post(BATCH, observations=[observation()] * 49 + [observation(**fields)])
    assert (alone.status_code, alone.json()["meta"].get("field")) == (status, field)
    assert (batch.status_code, batch.json()["meta"].get("field")) == (
        status,
        field and f"observations[49].{field}",
    )
    assert listed(owner) == []


@pytest.mark.parametrize(("size", "status"), [(0, 400), (1000, 201), (1001, 400)])
def test_a_batch_holds_1_to_1000(owner, size, status):
    assert owner.post(BATCH, observations=[observation()] * size).status_code == status


def test_observations_are_filtered_and_paged_oldest_first(owner):
    a, b, c = owner.observe(), owner.observe(subject_id="wheel"), owner.observe(kind="decision", ref="memo")
    assert listed(owner, subject_id="kiln") == [a, c]
    assert listed(owner, source_ref="firing-log") == [a, b]
    assert listed(owner, source_ref="firing-log", subject_id="wheel") == [b]
    assert listed(owner, kind="decision") == [c]
    assert listed(owner, known_at="2001-01-01") == []
    assert listed(owner, cursor=data(owner.get(PATH, limit=2))["cursor"]) == [c]
