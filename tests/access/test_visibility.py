"""Who can see a record, on every route that could show it."""

import pytest

from tests.client import data, observation, refusal


def recorded(author, visibility="organization", **place):
    source = author.observe(visibility=visibility, **place)
    return source, author.claim(source, **place)


def sees(client, records, **view):
    """Whether the client can see an observation and its claim. All routes must agree."""
    source, claim = records
    single = [f"observations/{source}", *(f"claims/{claim}{part}" for part in ("", "/evidence", "/history"))]
    answers = {client.get(f"/v1/{path}", **view).status_code == 200 for path in single}
    for path, record_id in [
        ("observations", source),
        ("claims", claim),
        ("events", source),
        ("events", claim),
    ]:
        listing = client.get(f"/v1/{path}", **view)
        data(listing)
        answers.add(record_id in listing.text)
    (answer,) = answers
    return answer


@pytest.mark.parametrize(
    ("visibility", "expected"),
    [
        ("private", [True, False, False, False]),
        ("team", [True, True, False, False]),
        ("organization", [True, True, True, False]),
    ],
)
def test_visibility_decides_who_reads_even_for_a_root_key(owner, stranger, visibility, expected):
    author = owner.colleague()
    workspace_id = owner.workspace("Glaze", author)
    teammate = owner.colleague()
    owner.add_member(workspace_id, teammate, "reader")
    records = recorded(author, visibility, workspace_id=workspace_id)
    assert [sees(client, records) for client in (author, teammate, owner, stranger)] == expected


def test_ownership_follows_the_principal_and_not_the_key(owner):
    assert sees(owner.colleague(principal_id=owner.principal_id), recorded(owner, "private"))


def test_an_author_who_leaves_a_workspace_loses_its_team_records(owner):
    author = owner.colleague()
    workspace_id = owner.workspace("Glaze", author)
    records = recorded(author, "team", workspace_id=workspace_id)
    owner.remove_member(workspace_id, author)
    assert not sees(author, records)


@pytest.mark.parametrize("role", ["reader", None])
def test_writing_in_a_workspace_takes_more_than_reading_it(owner, role):
    other = owner.colleague()
    workspace_id = owner.workspace("Glaze", owner)
    if role:
        owner.add_member(workspace_id, other, role)
    source, claim = recorded(owner, workspace_id=workspace_id)
    refusal(other.post("/v1/observations", observation(workspace_id=workspace_id)), 404)
    refusal(other.consolidate(source, workspace_id=workspace_id), 404)
    refusal(other.post(f"/v1/claims/{claim}/revoke", expected_version=1), 404)


@pytest.mark.parametrize(("target", "open_place"), [("subject", 0), ("project", 1), ("no project", 2)])
def test_a_data_target_confines_reads_and_writes(owner, target, open_place):
    first, second = owner.project("a"), owner.project("b")
    places = [{"subject_id": "wheel", "project_id": first}, {"project_id": second}, {}]
    target_id = {"subject": "wheel", "project": second, "no project": None}[target]
    confined = owner.colleague(data_target_type=target.split()[-1], data_target_id=target_id)
    for n, place in enumerate(places):
        records = recorded(owner, **place)
        assert sees(confined, records) == sees(confined, records, view="organization") == (n == open_place)
        written = confined.post("/v1/observations", observation(**place))
        assert written.status_code == (201 if n == open_place else 404)


def test_absent_foreign_and_hidden_records_get_the_same_answers(owner, stranger):
    mine = owner.claim(owner.observe())

    def answers(source, claim, event):
        responses = [
            owner.get(f"/v1/observations/{source}"),
            owner.get("/v1/observations", cursor=source),
            owner.consolidate(source),
            *(owner.get(f"/v1/claims/{claim}{part}") for part in ("", "/evidence", "/history")),
            owner.get("/v1/claims", cursor=claim),
            owner.post(f"/v1/claims/{claim}/revoke", expected_version=9),
            owner.post(f"/v1/claims/{mine}/supersede", expected_version=1, superseded_by=claim),
            owner.get(f"/v1/events/{event}"),
            owner.get("/v1/events", after=event),
        ]
        return [(r.status_code, r.json()["error"], r.json()["meta"] | {"request_id": ""}) for r in responses]

    absent = answers("obs_" + "0" * 32, "claim_" + "0" * 32, "evt_" + "0" * 32)
    assert [status for status, *_ in absent] == [404, 400, 404, 404, 404, 404, 400, 404, 404, 404, 400]
    for other, visibility in [(stranger, "organization"), (owner.colleague(), "private")]:
        records = recorded(other, visibility)
        assert answers(*records, data(other.get("/v1/events"))["cursor"]) == absent


def test_hidden_records_leave_no_trace_in_paging(owner):
    other = owner.colleague()
    mine = owner.observe()
    other.observe(visibility="private")
    page = data(owner.get("/v1/observations", limit=1))
    assert ([each["observation_id"] for each in page["observations"]], page["cursor"]) == ([mine], None)


def test_the_auditors_view_reads_everything_in_the_organization_and_is_logged(owner, stranger):
    records = recorded(owner.colleague(), "private")
    assert not sees(stranger, records, view="organization")
    shown = data(owner.get(f"/v1/claims/{records[1]}/evidence", view="organization"))
    assert shown["view"] == "organization"
    logged = data(owner.get("/v1/events", kind="audit.viewed", view="organization"))["events"][0]
    assert (logged["actor_id"], logged["resource_id"]) == (owner.principal_id, owner.key_id)
    assert logged["payload"]["operation"] == "claims.evidence"
    assert sees(owner, records, view="organization")
    assert not sees(owner, records)


def test_the_auditors_view_takes_its_scope_and_is_only_for_reading(owner):
    reader = owner.colleague(["claims:read"])
    assert "audit:all" in refusal(reader.get("/v1/claims", view="organization"), 403)
    refusal(owner.get("/v1/claims", view="everything"), 400)
    _, claim = recorded(owner.colleague(), "private")
    refusal(owner.post(f"/v1/claims/{claim}/revoke?view=organization", expected_version=1), 400)
