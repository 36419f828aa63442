"""GET /v1/export, and the round trip through it."""

import random
from itertools import pairwise

import pytest

from claimgraph.graph.evidence import endings
from claimgraph.graph.evidence.endings import Supersession
from claimgraph.graph.formats.titen import claim_pages
from claimgraph.graph.store.reader import Reader
from tests.client import cited, data, refusal
from tests.evidence.acts import cite
from tests.formats.titen_lines import (
    TYPES,
    actor_map,
    as_text,
    claim,
    exported,
    ids,
    imported,
    observation,
    pages,
    renamed,
    source,
)


def supersede(client, claim_id, by):
    return client.post(
        f"/v1/claims/{claim_id}/supersede", expected_version=1, superseded_by=by, reason="New."
    )


def moved(origin, target, limit=500):
    """Import each page by itself, and give the records as the target was sent them."""
    every = [each for kind in ("observations", "claims") for each in pages(origin, kind, limit=limit)]
    lines = renamed([line for each in every for line in each])
    rest = iter(lines)
    for each in every:
        imported(target, *(next(rest) for _ in each))
    return [line for line in lines if "id" in line]


def test_a_page_has_titens_header_and_fields(owner):
    seen = owner.observe()
    owner.claim(seen, trust="asserted")
    assert owner.get("/v1/export").headers["content-type"] == "application/x-ndjson; charset=utf-8"
    ((header, line),) = pages(owner, "claims")
    assert header.pop("exported_at").endswith("Z")
    assert header == {
        "type": "titen.export.header",
        "format_version": 4,
        "record_type": "claims",
        "dependency_order": TYPES,
        "depends_on": TYPES[1:5],
        "org_id": owner.org_id,
        "scope": "principal",
        "count": 1,
        "next_cursor": None,
        "complete": True,
    }
    assert " ".join(line) == (
        "type id subject_id project_id workspace_id observer_id actor_id kind statement confidence trust "
        "visibility status version valid_from valid_to created_at superseded_by enrichment_job_id "
        "enrichment_key enrichment_key_archived sources enrichments"
    )
    assert line["sources"] == [
        {"observation_id": seen, "relation": "supports", "created_at": line["created_at"]}
    ]


@pytest.mark.parametrize(
    "query",
    [
        {"type": "notes"},
        {"limit": 0},
        {"limit": 2001},
        {"all": "yes"},
        {"type": "keys"},
        {"after": "obs_absent"},
    ]
    + [{"type": "claims", "after": cursor} for cursor in ("claim_absent", "1.0.claim_absent")],
)
def test_a_bad_query_is_refused(owner, query):
    assert "Field" in refusal(owner.get("/v1/export", **query), 400)


def test_by_default_a_caller_gets_only_what_it_can_see(owner):
    agent = owner.colleague(["export:read"])
    joined = owner.workspace("Studio", agent)
    owner.workspace("Office")
    public, private = owner.observe(), owner.observe(visibility="private")
    claims = [owner.claim(public), owner.claim(private)]
    assert ids(exported(agent, "observations")) == [public]
    assert ids(exported(agent, "claims")) == claims[:1]
    assert ids(exported(agent, "workspaces")) == [joined]
    assert [line["principal_id"] for line in exported(agent, "memberships")] == [agent.principal_id]
    refusal(agent.get("/v1/export", after=private), 400)
    assert "export:all" in refusal(agent.get("/v1/export", all=True), 403)


def test_everything_needs_its_scope_and_is_logged(owner):
    auditor = owner.colleague(["export:read", "export:all"])
    private = owner.observe(visibility="private")
    ((header, line),) = pages(auditor, "observations", all=True)
    assert (header["scope"], line["id"]) == ("deployment", private)
    assert "keys:manage" in refusal(auditor.get("/v1/export", type="keys", all=True), 403)
    (event,) = data(owner.get("/v1/events", kind="audit.exported", view="organization"))["events"]
    assert event["actor_id"] == auditor.principal_id


def test_a_confined_key_gets_no_claim_that_needs_a_hidden_one(owner):
    confined = owner.colleague(data_target_type="subject", data_target_id="kiln")
    hidden = owner.claim(owner.observe(subject_id="glaze"), subject_id="glaze")
    owner.claim(owner.claim(hidden))
    plain = owner.claim(owner.observe(), hidden)
    data(owner.post(f"/v1/claims/{plain}/sources/withdraw", sources=cited(supports=[hidden]), reason="No."))
    lines = exported(confined, "claims", all=True)
    assert ids(lines) == [plain]
    assert hidden not in as_text(lines)


def test_a_confined_key_is_exported_with_its_data_target(owner):
    owner.colleague(data_target_type="subject", data_target_id="kiln")
    assert [line.get("data_target_id") for line in exported(owner, "keys", all=True, limit=1)] == [
        None,
        "kiln",
    ]


def test_a_page_stops_short_of_what_an_import_takes(owner):
    stored = [owner.observe("é\u2028" * 16_000) for _ in range(15)]
    response = owner.get("/v1/export")
    assert 850_000 < len(response.content) < 1_048_576
    assert data(owner.request("POST", "/v1/import", content=response.content))["inserted"]["observation"] == 0
    assert ids(exported(owner, "observations")) == stored


def test_a_round_trip_loses_nothing_and_revives_nothing(owner, stranger):
    good = owner.observe(trust="verified", metadata={"n": 2**80, "none": None})
    bad, faulty = owner.observe(source={"type": "tool", "ref": "log", "id": "7"}), owner.observe(ref="probe")
    upheld = owner.claim(good, contradicts=[bad], metadata={"row": 3})
    old, new = owner.claim(bad), owner.claim(good, attribute="cone", value=8)
    rival, emptied = owner.claim(good, attribute="cone", value=True), owner.claim(bad, kind="decision")
    owner.claim(faulty)
    owner.claim(rival)
    data(supersede(owner, old, by=new))
    data(cite(owner, new, supports=[old]))
    data(owner.post("/v1/retractions", source_ref="probe", reason="Faulty."))
    data(owner.post(f"/v1/claims/{emptied}/sources/withdraw", sources=cited(supports=[bad]), reason="No."))
    resolution = {"outcome": "uphold", "dismiss": [bad], "reason": "Misread.", "expected_version": 1}
    data(owner.post(f"/v1/claims/{upheld}/resolve", resolution))

    sent = moved(owner, stranger, limit=1)
    assert exported(stranger, "observations") + exported(stranger, "claims") == sent

    def contents(client, kind):
        shown = data(client.get(f"/v1/{kind}"))[kind]
        named = ("claim_id", "observation_id", "superseded_by")
        for mark in (mark for each in shown for mark in each.get("retractions", ())):
            del mark["retraction_id"]
        return sorted(str({name: each[name] for name in each if name not in named}) for each in shown)

    assert contents(stranger, "claims") == contents(owner, "claims")
    assert contents(stranger, "observations") == contents(owner, "observations")


def test_an_organizations_own_export_is_all_skipped(owner):
    agent = owner.colleague()
    team = {"visibility": "team", "workspace_id": owner.workspace("Studio", agent)}
    owner.project("acme/kiln")
    agent.claim(agent.observe(**team), workspace_id=team["workspace_id"])
    lines = [line for kind in TYPES for each in pages(owner, kind, all=True) for line in each]
    assert imported(owner, *lines, actor_map(agent.principal_id, org_id=owner.org_id)) == {}


@pytest.mark.parametrize(("seed", "limit"), [(1, 1), (2, 3), (3, 7)])
def test_pages_of_tangled_claims_import_one_by_one(owner, stranger, seed, limit, monkeypatch):
    monkeypatch.setattr(claim_pages, "SMALLEST_WINDOW", 2)
    chance, seen = random.Random(seed), owner.observe()
    claims = [owner.claim(seen, statement=f"Firing {n} went well.") for n in range(24)]
    for _ in range(30):
        a, b = chance.sample(claims, 2)
        act = chance.choice(["supersede", "supports", "contradicts", "qualifies"])
        response = supersede(owner, a, by=b) if act == "supersede" else cite(owner, a, **{act: [b]})
        assert response.status_code < 500
    assert sorted(ids(exported(owner, "claims", limit=limit))) == sorted(claims)
    sent = {line["id"]: line for line in moved(owner, stranger, limit) if line["type"] == "claim"}
    assert {line["id"]: line for line in exported(stranger, "claims")} == sent


def test_a_chain_of_replacements_longer_than_a_page_comes_newest_first(owner):
    seen = owner.observe()
    chain = [owner.claim(seen, statement=f"Shelf {n} is on top.") for n in range(6)]
    later = owner.claim(seen)
    for old, new in pairwise(chain):
        data(supersede(owner, old, by=new))
    every = [ids(each[1:]) for each in pages(owner, "claims", limit=2)]
    assert every == [chain[5:3:-1], chain[3:1:-1], chain[1::-1], [later]]


@pytest.mark.parametrize("shape", ["supports", "replacements"])
def test_a_long_chain_is_not_read_again_for_each_page(owner, graph, operator, monkeypatch, shape):
    seen = observation()
    chain = [claim(seen, id=f"{seen['id']}_{n:03}") for n in range(300)]
    if shape == "supports":
        imported(owner, seen, chain[0], *(new | {"sources": [source(old)]} for old, new in pairwise(chain)))
    else:
        imported(owner, seen, *chain)
        for old, new in pairwise(ids(chain)):
            graph.write(operator, endings.supersede, old, Supersession(expected_version=1, superseded_by=new))
    monkeypatch.setattr(claim_pages, "SMALLEST_WINDOW", 10)
    read, walk = [], Reader.walk
    monkeypatch.setattr(Reader, "walk", lambda *given: read.append(walk(*given)) or read[-1])

    order = ids(exported(owner, "claims", limit=10))

    assert order == ids(chain if shape == "supports" else chain[::-1])
    assert sum(len(each.nodes) for each in read) < 8 * len(chain)
    monkeypatch.setattr(claim_pages._LongStretches, "find", lambda *given: None)
    assert ids(exported(owner, "claims", limit=70)) == order


def test_a_supersession_between_pages_drops_no_claim(owner):
    seen = observation()
    imported(owner, seen, *(claim(seen) for _ in range(3)))
    claims = ids(exported(owner, "claims"))
    reading = pages(owner, "claims", limit=1)
    first = next(reading)
    data(supersede(owner, claims[0], by=claims[2]))
    assert ids(each[1] for each in [first, *reading]) == claims


def test_projects_whose_references_differ_by_a_final_git_both_move(owner, stranger):
    for reference in ("acme/kiln.git", "acme/kiln.git/"):
        data(owner.post("/v1/projects/resolve", reference=reference, create=True), 201)
    assert imported(stranger, *renamed(exported(owner, "projects"))) == {"project": 2}
