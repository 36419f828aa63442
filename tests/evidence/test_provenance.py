import pytest

from tests.client import data, refusal
from tests.clocks import this_moment
from tests.evidence.acts import cite, end, ids, retract, undo, uphold, withdraw


def explain(client, claim, **query):
    return data(client.get(f"/v1/claims/{claim}/explain", **query))


def walk(client, record, way, **query):
    return data(client.get(f"/v1/nodes/{record}/{way}", **query))


def edges(answer):
    return [(edge["source"], edge["type"], edge["target"]) for edge in answer["edges"]]


def changes(client, since, **query):
    listed = data(client.get("/v1/changes", since=since, **query))["changes"]
    return [(c["id"], c["before"] and c["before"]["status"], c["after"]["status"]) for c in listed]


def test_lineage_and_impact_come_nearest_first_with_edges_that_point_downstream(owner):
    source, against = owner.observe(), owner.observe()
    first = owner.claim(source)
    second = owner.claim(first, contradicts=[against])
    lineage, impact = walk(owner, second, "lineage"), walk(owner, source, "impact")
    assert (ids(lineage["nodes"]), lineage["truncated"]) == ([second, against, first, source], False)
    assert (ids(impact["nodes"]), impact["view"]) == ([source, first, second], "principal")
    assert set(edges(impact)) == {(source, "supports", first), (first, "supports", second)}
    assert set(edges(lineage)) == {*edges(impact), (against, "contradicts", second)}


def test_supersession_and_retraction_are_not_provenance(owner):
    source = owner.observe()
    old, new = owner.claim(source), owner.claim(owner.observe())
    data(end(owner, old, "supersede", superseded_by=new))
    data(retract(owner, source))
    assert ids(walk(owner, new, "impact")["nodes"]) == [new]
    assert ids(walk(owner, old, "lineage")["nodes"]) == [old, source]


def test_a_walk_cut_by_depth_names_where_to_go_on(owner):
    source = owner.observe()
    leaf, stem = owner.claim(source, statement="Leaf."), owner.claim(source)
    tip = owner.claim(stem)
    cut = walk(owner, source, "impact", depth=1)
    assert (ids(cut["nodes"]), cut["truncated"], cut["frontier"]) == ([source, leaf, stem], True, [stem])
    whole = walk(owner, source, "impact", depth=2, limit=4)
    assert (ids(whole["nodes"])[-1], whole["truncated"], whole["cursor"]) == (tip, False, None)


def test_a_cursor_continues_on_the_graph_as_it_stood(owner):
    source = owner.observe()
    claims = [owner.claim(source, statement=str(n)) for n in range(3)]
    first = walk(owner, source, "impact", limit=2)
    data(withdraw(owner, claims[0], supports=[source]))
    rest = walk(owner, source, "impact", cursor=first["cursor"])
    assert (first["truncated"], ids(first["nodes"] + rest["nodes"])) == (True, [source, *claims])


@pytest.mark.parametrize("query", [{"cursor": "x"}, {"limit": 0}, {"depth": 100_001}, {"known_at": "May"}])
def test_a_bad_walk_names_its_field(owner, query):
    assert f'"{next(iter(query))}"' in refusal(owner.get(f"/v1/nodes/{owner.observe()}/impact", **query), 400)


def test_a_path_is_the_shortest_way_down_up_or_by_a_shared_source(owner):
    source = owner.observe()
    near, cousin = owner.claim(source), owner.claim(source, statement="Cousin.")
    far = owner.claim(owner.claim(near), near)

    def path(start, to):
        found = walk(owner, start, "path", to=to)
        return found["connection"], ids(found["nodes"])

    assert path(source, far) == ("downstream", [source, near, far])
    assert path(far, source) == ("upstream", [far, near, source])
    assert path(far, cousin) == ("shared_source", [far, near, source, cousin])
    assert path(far, owner.observe()) == (None, [])
    assert edges(walk(owner, near, "path", to=cousin)) == [
        (source, "supports", near),
        (source, "supports", cousin),
    ]


def test_a_briefing_groups_claims_by_fate_with_the_origins_that_remain(owner):
    doubted, other = owner.observe(ref="survey", trust="verified"), owner.observe(ref="manual")
    falls = owner.claim(doubted, owner.observe(ref="survey"))
    falls_too, weakens = owner.claim(falls), owner.claim(doubted, other)
    freed, stands = owner.claim(other, contradicts=[doubted]), owner.claim(other, qualifies=[doubted])
    owner.claim(other)
    found = data(owner.get("/v1/impact", source_ref="survey"))
    assert [(c["id"], c["fate"], [o["ref"] for o in c["remaining_origins"]]) for c in found["claims"]] == [
        (falls, "falls", []),
        (falls_too, "falls", []),
        (weakens, "weakens", ["manual"]),
        (freed, "no_longer_disputed", ["manual"]),
        (stands, "stands", ["manual"]),
    ]
    assert (found["observations"], found["counts"]["falls"], owner.standing(falls)[0]) == (2, 2, "active")
    first = data(owner.get("/v1/impact", source_ref="survey", limit=3))
    rest = data(owner.get("/v1/impact", source_ref="survey", cursor=first["cursor"]))
    assert (first["claims"] + rest["claims"], rest["cursor"]) == (found["claims"], None)


def test_explain_gives_the_paths_that_settle_status_trust_and_visibility(owner):
    strong, secret = owner.observe(trust="verified", ref="cone pack"), owner.observe(visibility="private")
    middle = owner.claim(owner.observe(), strong, contradicts=[secret])
    claim = owner.claim(middle)
    found = explain(owner, claim)
    assert [found[part]["path"] for part in ("status", "trust", "visibility")] == [
        [claim, middle],
        [claim, middle, strong],
        [claim, middle, secret],
    ]
    assert "cone pack" in found["trust"]["text"]
    assert "ceiling" in explain(owner, owner.claim(strong, trust="asserted"))["trust"]["text"]


def test_explain_follows_a_fall_to_the_retraction_and_its_reason(owner):
    source = owner.observe()
    claim = owner.claim(middle := owner.claim(source))
    data(retract(owner, source))
    found = explain(owner, claim)
    assert (found["status"]["path"], found["independent_origins"]) == ([claim, middle, source], 0)
    assert "The probe was cracked." in found["status"]["text"]


def test_two_routes_from_one_source_are_one_origin_that_the_claim_cannot_stand_without(owner):
    neck = owner.claim(owner.observe("Page 1.", ref="survey"), owner.observe("Page 2.", ref="survey"))
    claim = owner.claim(owner.claim(neck, statement="Left."), owner.claim(neck, statement="Right."))
    found = explain(owner, claim)
    needed = found["cannot_stand_without"]
    assert (found["independent_origins"], ids(needed["records"])) == (1, [neck])
    assert needed["sources"] == [{"type": "tool", "ref": "survey"}]
    cut = explain(owner, claim, limit=3)
    assert (cut["truncated"], len(cut["nodes"]), cut["cannot_stand_without"]) == (True, 3, None)

    data(cite(owner, claim, supports=[owner.observe(ref="manual")]))
    found = explain(owner, claim)
    assert (found["independent_origins"], found["cannot_stand_without"]) == (
        2,
        {"sources": [], "records": []},
    )


def test_late_news_does_not_rewrite_any_answer_about_the_past(owner):
    source, against = owner.observe(), owner.observe()
    claim = owner.claim(
        source, contradicts=[against], attribute="home", value="Oslo", valid_from="2001-01-01"
    )
    paths = [f"/v1/claims/{claim}/evidence", f"/v1/claims/{claim}/explain", "/v1/claims"]
    paths += [f"/v1/nodes/{claim}/lineage", f"/v1/nodes/{source}/impact"]
    before, then = [data(owner.get(path)) for path in paths], this_moment()
    late = owner.claim(source, attribute="home", value="Bergen", valid_from="2001-02-01")
    data(uphold(owner, claim, against))
    data(cite(owner, claim, supports=[owner.observe(trust="verified")]))
    data(withdraw(owner, claim, supports=[source]))
    data(retract(owner, source))
    assert [data(owner.get(path, known_at=then)) for path in paths] == before
    assert walk(owner, source, "path", to=claim, known_at=then)["connection"] == "downstream"
    for part in (f"nodes/{late}/lineage", f"claims/{late}/explain"):
        refusal(owner.get(f"/v1/{part}", known_at=then), 404)
    assert data(owner.get("/v1/claims", known_at="2001-04-01"))["claims"] == []


def test_at_leaves_out_claims_that_were_not_true_then_and_changes_no_standing(owner):
    winter = owner.claim(owner.observe(), valid_from="2001-01-01", valid_to="2001-03-01")
    claim = owner.claim(winter, valid_from="2001-01-01")
    assert len(walk(owner, claim, "lineage", at="2001-02-01")["nodes"]) == 3
    assert ids(walk(owner, claim, "lineage", at="2001-06-01")["nodes"]) == [claim]
    assert data(owner.get(f"/v1/claims/{claim}/evidence", at="2001-06-01"))["evidence"]["supporting"] == []
    found = explain(owner, claim, at="2001-06-01")
    assert (found["not_valid_at"], found["claim"]["status"]) == ([winter], "active")


@pytest.mark.parametrize("path", ["/v1/disputes", "/v1/retractions", "/v1/impact"])
def test_known_at_is_refused_where_it_is_not_honoured(owner, path):
    assert '"known_at"' in refusal(owner.get(path, known_at="2001-01-01"), 400)


def test_changes_lists_each_record_once_with_the_net_of_what_happened(owner):
    source = owner.observe()
    claim, start = owner.claim(source), this_moment()
    made = data(retract(owner, source))
    new, middle = owner.claim(owner.observe()), this_moment()
    data(undo(owner, made))
    data(undo(owner, data(retract(owner, owner.observe()))))
    fall = [(source, "live", "retracted"), (claim, "active", "unsupported"), (new, None, "active")]
    assert changes(owner, start, until=middle) == fall
    assert changes(owner, start) == [(new, None, "active")]
    first = data(owner.get("/v1/changes", since=start, until=middle, limit=2))
    assert changes(owner, start, until=middle, cursor=first["cursor"]) == fall[2:]
    assert changes(owner, "2001-01-01", until="2001-02-01") == []
    assert '"until"' in refusal(owner.get("/v1/changes", since=middle, until=start), 400)
