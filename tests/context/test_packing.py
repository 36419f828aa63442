import json
from datetime import UTC, datetime, timedelta
from math import ceil

import pytest
from hypothesis import given as for_all
from hypothesis import settings
from hypothesis import strategies as st

from claimgraph.graph.evidence.records import ClaimKind
from tests.client import data, refusal
from tests.context.packs import asking, compiled, given

KINDS = ClaimKind.__args__


def tokens(item):
    return ceil(len(json.dumps(item, ensure_ascii=False, separators=(",", ":")).encode()) / 3)


def claims(client, count, source=None, **fields):
    """Equal matches, ranked in this order by their confidence."""
    source = source or client.observe("Logged.")
    return [
        client.claim(source, statement=f"kiln note{n}", confidence=1 - n / 100, **fields)
        for n in range(count)
    ]


def test_a_pack_is_never_over_budget_and_never_cuts_an_item(owner):
    source = owner.observe("Logged.")
    statements = {}
    for n in range(24):
        statement = f"kiln {n} " + '窯 "é" \n' * (n * n)
        statements[owner.claim(source, statement=statement, kind=KINDS[n % 4])] = statement

    @for_all(st.integers(128, 6000), st.integers(1, 8))
    @settings(max_examples=30)
    def check(max_tokens, max_per_kind):
        pack = compiled(owner, max_tokens=max_tokens, max_per_kind=max_per_kind)
        budget, kinds = pack["budget"], [item["kind"] for item in pack["items"]]
        assert budget["used_tokens"] == sum(map(tokens, pack["items"])) <= max_tokens - 114
        assert all(item["claim"] == statements[item["claim_id"]] for item in pack["items"])
        assert all(kinds.count(kind) <= max_per_kind for kind in kinds)
        assert budget["selected_items"] + budget["omitted_items"] == 24

    check()


def test_an_item_that_fits_exactly_is_taken(owner):
    claims(owner, 1)
    exact = compiled(owner)["budget"]["used_tokens"] + 114
    assert len(compiled(owner, max_tokens=exact)["items"]) == 1
    short = compiled(owner, max_tokens=exact - 1)
    assert (short["items"], short["budget"]["budget_exhausted"]) == ([], True)


def test_at_most_three_of_a_kind_unless_asked_otherwise(owner):
    ranked = claims(owner, 5)
    pack = compiled(owner)
    assert given(pack) == ranked[:3]
    assert (pack["budget"]["omitted_by_kind_cap"], pack["budget"]["budget_exhausted"]) == (2, False)
    assert given(compiled(owner, max_per_kind=1000)) == ranked
    assert given(compiled(owner, max_per_kind=1000, top_k=4)) == ranked[:4]


def test_when_room_is_short_each_kind_gets_a_place_first(owner):
    facts = claims(owner, 3)
    rule = owner.claim(owner.observe("Logged."), statement="kiln rule", kind="procedural", confidence=0.1)
    assert given(compiled(owner)) == [*facts, rule]
    assert given(compiled(owner, max_tokens=620)) == [facts[0], rule, facts[1]]


def test_equal_statements_are_merged_unless_they_are_disputed(owner):
    doubt = owner.observe("Doubted.")
    for contradicts in ([], [], [doubt], [doubt]):
        owner.claim(owner.observe(), contradicts=contradicts)
    pack = compiled(owner, max_per_kind=10)
    assert sorted(item["status"] for item in pack["items"]) == ["active", "disputed", "disputed"]
    assert pack["budget"]["deduplicated_items"] == 1


def test_a_disputed_claim_arrives_as_disputed_with_its_reason(owner):
    support, doubt = owner.observe(), owner.observe("Doubted.")
    direct = owner.claim(support, contradicts=[doubt])
    inherited = owner.claim(direct, statement="The kiln suits stoneware.")
    pack = compiled(owner)
    assert {(i["status"], i["score_components"]["conflict"], i["untrusted"]) for i in pack["items"]} == {
        ("disputed", 1, True)
    }
    assert {c["claim_id"]: (c["reason"], c["evidence_ids"]) for c in pack["conflicts"]} == {
        direct: ("contradicting_evidence", sorted([support, doubt])),
        inherited: ("disputed_support", [direct]),
    }
    assert "untrusted reference data" in pack["instructions"]


def test_the_score_is_the_weighted_sum_of_six_components(owner):
    owner.claim(owner.observe(trust="verified"), confidence=0.9)
    later = (datetime.now(UTC) + timedelta(days=180, hours=1)).isoformat()
    (item,) = compiled(owner, at=later)["items"]
    parts = item["score_components"]
    relevance = parts.pop("relevance")
    assert 0 < relevance <= 1
    assert parts == {"trust": 0.666667, "recency": 0.25, "utility": 0.5, "conflict": 0, "confidence": 0.9}
    assert item["score"] == pytest.approx(0.4 * relevance + 0.1333334 + 0.0375 + 0.05 + 0.05 + 0.09, abs=1e-6)


def test_only_live_claims_that_were_true_at_the_time_are_given(owner):
    source, shaky = owner.observe(), owner.observe(ref="rumour")
    winter = owner.claim(source, statement="kiln in winter", valid_from="2020-01-01", valid_to="2020-03-01")
    since = owner.claim(source, statement="kiln since spring", valid_from="2020-03-01")
    revoked = owner.claim(source, statement="kiln, wrongly", valid_from="2020-01-01")
    owner.claim(shaky, statement="kiln, by rumour", valid_from="2020-01-01")
    data(owner.post(f"/v1/claims/{revoked}/revoke", expected_version=1))
    data(owner.post("/v1/retractions", source_ref="rumour", reason="Made up."))
    assert given(compiled(owner)) == given(compiled(owner, at="2020-03-01")) == [since]
    assert given(compiled(owner, at="2020-02-01")) == [winter]


def test_a_project_is_chosen_or_crossed_explicitly(owner):
    project = owner.project("studio/kiln")
    loose = owner.claim(owner.observe(), statement="kiln, loose")
    filed = owner.claim(owner.observe(project_id=project), project_id=project)
    assert given(compiled(owner)) == [loose]
    assert given(compiled(owner, project_id=project)) == [filed]
    both = compiled(owner, cross_project=True)
    assert (set(given(both)), both["scope"]["project_mode"]) == ({loose, filed}, "cross_project")

    path = "/v1/context/compile"
    refusal(owner.post(path, asking(project_id=project, cross_project=True)), 400)
    refusal(owner.post(path, asking(project_id="project_none")), 404)
    assert "context:compile:all" in refusal(
        owner.colleague(["context:compile"]).post(path, asking(cross_project=True)), 403
    )


def test_unconsolidated_observations_are_counted_from_what_the_caller_sees(owner):
    shared = [owner.observe(f"Reading {n}") for n in range(3)]
    colleague = owner.colleague()
    colleague.observe(visibility="private")
    colleague.claim(shared[0], visibility="private")
    owner.claim(shared[1])
    assert [compiled(who)["budget"]["unconsolidated_observations"] for who in (owner, colleague)] == [2, 2]
    owner.claim(shared[2])
    assert [compiled(who)["budget"]["unconsolidated_observations"] for who in (owner, colleague)] == [1, 1]


def test_a_task_with_no_words_gives_an_empty_pack(owner):
    claims(owner, 1)
    answer = owner.post("/v1/context/compile", asking("?! *")).json()
    assert (answer["data"]["items"], answer["meta"]["degraded"]["lexical"]) == ([], "no_terms")


@pytest.mark.parametrize(
    "field",
    [
        {"max_tokens": 127},
        {"max_tokens": "200"},
        {"top_k": None},
        {"max_candidates": None},
        {"max_per_kind": 0},
        {"known_at": "2020-01-01"},
    ],
)
def test_a_bad_field_is_named(owner, field):
    assert f'"{next(iter(field))}"' in refusal(owner.post("/v1/context/compile", asking(**field)), 400)
