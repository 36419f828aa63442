"""What a body or a query may hold, and how a mistake in one is named."""

import json

import pytest

from tests.client import data, observation, refusal


def send(client, path, body):
    """As ASCII, which can spell a lone surrogate."""
    return client.request("POST", path, content=json.dumps(body))


def nested(levels):
    return [nested(levels - 1)] if levels else 0


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"null", b'"a"', b'{"name": "\xff"}', b"[" * 100_000])
def test_a_body_must_be_a_json_object(owner, body):
    assert "The body" in refusal(owner.request("POST", "/v1/workspaces", content=body), 400)


def test_a_body_is_json_whatever_its_content_type(owner):
    data(owner.request("POST", "/v1/workspaces", {"content-type": "text/csv"}, content='{"name": "Glaze"}'))


def test_a_body_may_nest_64_deep(owner):
    data(owner.post("/v1/observations", observation(metadata={"deep": nested(62)})))
    assert "64" in refusal(owner.post("/v1/observations", observation(metadata={"deep": nested(63)})), 400)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"content": None}, 'Field "content" is required.'),
        ({"source": {"type": "tool"}}, 'Field "source.ref" is required.'),
        ({"source": "log"}, 'Field "source" must be an object.'),
        ({"content": 5}, 'Field "content" must be a string.'),
        ({"content": " \t\n\u00a0"}, 'Field "content" must not be blank.'),
        ({"content": "a\0b"}, 'Field "content" must not hold a NUL character.'),
        ({"content": "a\ud800"}, 'Field "content" must not hold a lone surrogate.'),
        ({"content": "a" * 32_001}, 'Field "content" must be at most 32,000 characters.'),
        ({"subject_id": "a" * 20_000}, 'Field "subject_id" must be at most 200 characters.'),
        ({"ref": "a" * 20_000}, 'Field "source.ref" must be at most 200 characters.'),
        ({"source": {"type": "a" * 121, "ref": "a"}}, 'Field "source.type" must be at most 120 characters.'),
        ({"kind": "rumour"}, 'Field "kind" must be one of'),
        ({"occurred_at": "2026-03-04T05:06:07"}, 'Field "occurred_at" needs a time zone'),
        ({"metadata": []}, 'Field "metadata" must be an object.'),
        ({"metadata": {"a": float("nan")}}, 'Field "metadata" must be JSON with finite numbers'),
        ({"metadata": {"a": "a" * 16_000}}, 'Field "metadata" must be at most 16,000 characters'),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_stored(owner, fields, message):
    assert refusal(send(owner, "/v1/observations", observation(**fields)), 400).startswith(message)
    assert data(owner.get("/v1/observations"))["observations"] == []


def test_numbers_are_never_coerced_but_a_whole_float_is_an_integer(owner):
    path = f"/v1/claims/{owner.claim(owner.observe())}/revoke"
    for version in ("1", True, 1.5):
        message = refusal(owner.post(path, expected_version=version), 400)
        assert message == 'Field "expected_version" must be an integer.'
    refusal(owner.post(path, expected_version=1, dry_run=1), 400)
    data(owner.post(path, expected_version=1.0))


def test_null_counts_as_omitted(owner):
    made = data(owner.post("/v1/observations", observation(trust=None, visibility=None, metadata=None)))
    assert (made["trust"], made["visibility"]) == ("asserted", "private")


@pytest.mark.parametrize(
    "content",
    ["  padded\r\n", "bell\a\x1b[31m\x7f\u202e", "<script>=SUM(A1)'\"$x`", "窯 เตา فرن", "🔥" * 32_000],
    ids=["padded", "controls", "code", "scripts", "longest"],
)
def test_text_is_stored_as_sent(owner, content):
    assert data(owner.get(f"/v1/observations/{owner.observe(content)}"))["content"] == content


def test_nested_metadata_comes_back_as_sent(owner):
    metadata = {"z": [{"a": [[], {}, None]}], "big": -(10**40), "tiny": 5e-324, "": None, "1": 1.0, "b": True}
    source = owner.observe(metadata=metadata)
    for path in (f"/v1/observations/{source}", f"/v1/claims/{owner.claim(source, metadata=metadata)}"):
        assert json.dumps(data(owner.get(path))["metadata"]) == json.dumps(metadata)


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ("2026-03-04T05:06:07Z", "2026-03-04T05:06:07.000Z"),
        ("2026-03-04T07:06:07+02:00", "2026-03-04T05:06:07.000Z"),
        ("2026-03-03 23:36:07.000-05:30", "2026-03-04T05:06:07.000Z"),
        ("2026-03-04t05:06:07.123999999z", "2026-03-04T05:06:07.123Z"),
        ("2026-03-04", "2026-03-04T00:00:00.000Z"),
        ("0999-03-04", "0999-03-04T00:00:00.000Z"),
    ],
)
def test_times_come_back_in_utc_cut_to_milliseconds(owner, sent, stored):
    assert data(owner.post("/v1/observations", observation(occurred_at=sent)))["occurred_at"] == stored


@pytest.mark.parametrize(
    "sent",
    [
        *("yesterday", "2026-02-30", "12026-03-04", 1772600767, "0001-01-01T00:00:00+02:00"),
        *("9999-12-31T23:59:59-02:00", "2026-03-04\x0005:06:07Z", "2026-03-04T05.5Z", "2026-03-04-05:00Z"),
    ],
)
def test_a_time_that_could_be_misread_is_refused(owner, sent):
    assert '"occurred_at"' in refusal(owner.post("/v1/observations", observation(occurred_at=sent)), 400)


def test_an_unescaped_plus_in_a_query_is_explained(owner):
    assert "%2B" in refusal(owner.get("/v1/claims?at=2026-03-04T05:06:07+02:00"), 400)


def test_titens_routes_ignore_unknown_fields_and_name_them(owner, stranger):
    source = {"type": "tool", "ref": "log", "page": 4}
    body = observation(source=source, org_id=stranger.org_id, actor_id="someone")
    answer = owner.post("/v1/observations?trace=1", body).json()
    assert sorted(answer["meta"]["ignored_fields"]) == ["actor_id", "org_id", "source.page", "trace"]
    stored = data(owner.get(f"/v1/observations/{answer['data']['observation_id']}"))
    assert stored["actor_id"] == owner.principal_id


def test_other_routes_refuse_unknown_fields(owner):
    assert '"scope"' in refusal(owner.post("/v1/keys", label="a", scope=["*"]), 400)
    assert '"subject"' in refusal(owner.get("/v1/claims", subject="kiln"), 400)
    batch = owner.post("/v1/observations/batch", observations=[observation(colour="red")])
    assert '"observations[0].colour"' in refusal(batch, 400)


@pytest.mark.parametrize("name", ["dry_run", "known_at", "view"])
def test_a_field_that_changes_the_meaning_is_never_ignored(owner, name):
    for response in (
        owner.post("/v1/observations", observation(**{name: True})),
        owner.post(f"/v1/observations?{name}=true", observation()),
        owner.post(f"/v1/observations?{name}", observation()),
        owner.get(f"/v1/events?{name}=true"),
        owner.delete(f"/v1/keys/{owner.key_id}?{name}"),
    ):
        assert f'"{name}"' in refusal(response, 400)


def test_an_empty_filter_does_not_match_everything_but_an_empty_cursor_is_the_start(owner):
    assert '"subject_id"' in refusal(owner.get("/v1/claims?subject_id="), 400)
    data(owner.get("/v1/claims?cursor="))
    data(owner.get("/v1/events?after="))


def test_a_query_field_cannot_have_two_values(owner):
    assert '"kind"' in refusal(owner.get("/v1/claims?kind=decision&kind=preference"), 400)
