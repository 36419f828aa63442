import pytest

from tests.client import data, refusal


def listed(client, **query):
    return [claim["claim_id"] for claim in data(client.get("/v1/claims", **query))["claims"]]


def test_evidence_is_grouped_by_relation_in_order_of_arrival_and_marked_untrusted(owner):
    a, b, c, d = (owner.observe(content, ref=f"page {content}") for content in "abcd")
    claim = owner.claim(b, a, contradicts=[c], qualifies=[d, a], observer_id="ada")
    answer = data(owner.get(f"/v1/claims/{claim}/evidence"))
    sides = {side: [each["content"] for each in found] for side, found in answer["evidence"].items()}
    assert sides == {"supporting": ["a", "b"], "contradicting": ["c"], "qualifying": ["a", "d"]}
    (against,) = answer["evidence"]["contradicting"]
    source = {"type": "tool", "ref": "page c"}
    assert against == against | {"observation_id": c, "source": source, "untrusted": True}
    assert answer["claim"] == data(owner.get(f"/v1/claims/{claim}")) | {
        "claim": "The kiln reaches cone 8.",
        "status": "disputed",
        "dispute_reasons": ["contradicting_evidence"],
        "observer_id": "ada",
        "version": 1,
        "enrichment": None,
        "untrusted": True,
    }
    assert "untrusted" in answer["instructions"]


def test_a_source_that_went_out_of_sight_is_left_out_without_trace(owner):
    workspace_id = owner.workspace("Glaze", owner)
    source = owner.observe(visibility="team", workspace_id=workspace_id)
    claim = owner.claim(source, visibility="private", workspace_id=workspace_id)
    owner.remove_member(workspace_id, owner)
    response = owner.get(f"/v1/claims/{claim}/evidence")
    assert data(response)["evidence"]["supporting"] == []
    assert source not in response.text


@pytest.mark.parametrize("part", ["", "/evidence", "/history"])
def test_another_kind_of_record_is_not_a_claim(owner, part):
    refusal(owner.get(f"/v1/claims/{owner.observe()}{part}"), 404)


def test_claims_are_filtered(owner):
    source = owner.observe()
    plain, disputed = owner.claim(source), owner.claim(source, contradicts=[source], kind="decision")
    other = owner.claim(owner.observe(subject_id="wheel", trust="verified"), subject_id="wheel")
    assert listed(owner) == [plain, disputed, other]
    assert listed(owner, subject_id="kiln") == [plain, disputed]
    assert listed(owner, status="active") == [plain, other]
    assert listed(owner, status="disputed") == listed(owner, kind="decision") == [disputed]
    assert listed(owner, status="disputed", subject_id="wheel") == []
    assert listed(owner, trust="verified") == [other]


def test_paging_goes_on_when_the_last_claim_leaves_the_list(owner):
    a, b, c = (owner.claim(owner.observe()) for _ in range(3))
    first = data(owner.get("/v1/claims", status="active", limit=2))
    assert [claim["claim_id"] for claim in first["claims"]] == [a, b]
    data(owner.post(f"/v1/claims/{b}/revoke", expected_version=1))
    rest = data(owner.get("/v1/claims", status="active", limit=1, cursor=first["cursor"]))
    assert ([claim["claim_id"] for claim in rest["claims"]], rest["cursor"]) == ([c], None)


def test_each_claim_is_true_from_its_start_until_just_before_its_end(owner):
    source = owner.observe()
    oslo = owner.claim(source, valid_from="2026-01-01", valid_to="2026-03-01")
    bergen = owner.claim(source, valid_from="2026-03-01")
    moments = ["2025-12-31", "2026-01-01", "2026-03-01T00:59:59.999+01:00", "2026-03-01"]
    assert [listed(owner, at=at, limit=1) for at in moments] == [[], [oslo], [oslo], [bergen]]
    refusal(owner.get(f"/v1/claims/{oslo}", at="2026-03-01"), 404)
