"""Each statement of the library, run as an analyst would run it, against the API's answer."""

import json
import random
import re

import neo4j
import pytest

from claimgraph.api.settings import Settings
from claimgraph.cypher.library import library
from tests.cli.installed import CommandLine
from tests.client import Client, cited, data
from tests.neo4j.servers import connected
from tests.pages import ROOT
from tests.servers import new_owner_in, run_command

TRUSTS = ["unverified", "asserted", "verified", "policy_approved"]
SOURCES = ["gauge", "log", "survey", "rumour", "manual"]


@pytest.fixture(scope="module")
def browser(shared_store):
    with connected(shared_store) as session:
        yield session


@pytest.fixture(scope="module")
def ask(browser):
    def ask(name, **parameters):
        pasted = (ROOT / "cypher" / "analysis" / f"{name}.cypher").read_text("utf-8")
        return browser.run(neo4j.Query(pasted, timeout=60), parameters).data()

    return ask


@pytest.fixture(scope="module")
def tangles(graph, http):
    """Organizations in one database, with the same sources and topics, and every kind of act behind them."""
    owners = [Client(http, new_owner_in(graph)) for _ in range(3)]
    return [(owner, tangle(owner, random.Random(seed))) for seed, owner in enumerate(owners)]


def tangle(owner, dice):
    observations = [
        owner.observe(f"Reading {n}", ref=dice.choice(SOURCES), trust=dice.choice(TRUSTS[:3]))
        for n in range(12)
    ]
    claims = []
    for n in range(30):
        sources = dice.sample(observations + claims, 4)
        fields = {"statement": f"Claim {n}", "contradicts": sources[3:] if dice.random() < 0.3 else ()}
        if dice.random() < 0.3:
            fields["trust"] = dice.choice(TRUSTS[:2])
        if dice.random() < 0.25:
            fields |= {"attribute": "cone", "value": dice.choice([1, True, "1"]), "valid_from": "2020-01-01"}
            fields |= dice.choice([{}, {"valid_to": "2021-01-01"}, {"valid_from": "2021-01-01"}])
        made = owner.consolidate(*sources[: dice.choice([1, 1, 2])], qualifies=sources[2:3], **fields)
        assert made.status_code in (201, 400), made.text
        if made.status_code == 201:
            claims.append(data(made)["claims"][0]["claim_id"])
    data(owner.post("/v1/retractions", observation_ids=dice.sample(observations, 2), reason="Misread"))
    for act, claim in zip(("revoke", "expire"), dice.sample(claims, 2), strict=True):
        data(owner.post(f"/v1/claims/{claim}/{act}", expected_version=1))
    dispute = next(each for each in disputes(owner) if each["reason"] == "contradicting_evidence")
    upheld = {"outcome": "uphold", "dismiss": behind(dispute, "contradicting_evidence"), "reason": "Noise"}
    data(owner.post(f"/v1/claims/{dispute['claim_id']}/resolve", expected_version=1, **upheld))
    return {claim: explain(owner, claim) for claim in claims}


def explain(owner, claim):
    return data(owner.get(f"/v1/claims/{claim}/explain"))


def disputes(owner):
    return data(owner.get("/v1/disputes", view="organization"))["disputes"]


def behind(dispute, reason):
    grounds = (ground for ground in dispute["grounds"] if ground["reason"] == reason)
    return sorted(record["id"] for ground in grounds for record in ground["records"])


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def supersede(owner, claim, replacement, reason):
    decision = {"expected_version": 1, "superseded_by": replacement, "reason": reason}
    data(owner.post(f"/v1/claims/{claim}/supersede", decision))


def test_the_evidence_chain_is_the_graph_that_explain_gives(ask, tangles):
    seen = set()
    for claim, explained in tangles[0][1].items():
        rows = ask("evidence_chain", claim_id=claim)
        edges = sorted((r["id"], r["relation"], r["bears_on"], bool(r["dismissed_by"])) for r in rows)
        assert edges == sorted(columns(explained["edges"], "source", "type", "target", "dismissed"))
        shown = ("id", "text", "status", "trust")
        assert set(columns(rows, *shown)) == set(columns(explained["nodes"][1:], *shown))
        assert rows[0]["bears_on"] == claim
        seen |= {row["status"] for row in rows} | {row["dismissed_by"] for row in rows}
    assert seen >= {"live", "retracted", "active", "disputed", "owner"}


def test_trust_comes_from_where_explain_says(ask, tangles):
    seen = set()
    for _, claims in tangles:
        for claim, explained in claims.items():
            rows = ask("trust_sources", claim_id=claim)
            if "no live support" in explained["trust"]["text"]:
                assert rows == []
                continue
            set_by = "ceiling" if "ceiling" in explained["trust"]["text"] else "observation"
            assert (explained["trust"]["path"][-1], set_by) in columns(rows, "id", "set_by")
            assert {row["trust"] for row in rows} == {explained["claim"]["trust"]}
            seen.add(set_by)
    assert seen == {"ceiling", "observation"}


def test_an_approval_is_not_passed_on_by_a_claim(ask, browser, owner):
    approval, other = (owner.observe(text, trust="verified") for text in ("Signed", "Also signed"))
    approved = owner.claim(approval)
    derived = owner.claim(approved, statement="Derived")
    both = owner.claim(approved, other, statement="Both")
    for record in (approval, other, approved, both):
        tamper(browser, record, trust="policy_approved", ceiling="policy_approved")
    assert columns(ask("trust_sources", claim_id=derived), "id") == [(approval,)]
    assert explain(owner, derived)["trust"]["path"][:2] == [derived, approved]
    assert columns(ask("trust_sources", claim_id=both), "id") == [(other,)]
    assert ask("audit_trust", org_id=owner.org_id) == []


def assert_same_disputes(ask, owner):
    rows = ask("open_disputes", org_id=owner.org_id)
    reasons = ("contradicting_evidence", "disputed_support", "rival_claim")
    assert columns(rows, "id", "dependants", "contradicted_by", "disputed_supports", "rivals") == [
        (each["claim_id"], each["dependants"], *(behind(each, reason) for reason in reasons))
        for each in disputes(owner)
    ]
    return rows


def test_open_disputes_are_the_work_queue(ask, tangles):
    rows = [row for owner, _ in tangles for row in assert_same_disputes(ask, owner)]
    assert len({reason for row in rows for reason in row["reasons"]}) == 3
    assert any(row["dependants"] > 1 for row in rows)


def test_a_rival_that_some_readers_cannot_see_is_not_named(ask, owner):
    support = owner.observe()
    for value, visibility in enumerate(("organization", "organization", "private")):
        owner.claim(support, attribute="cone", value=value, visibility=visibility)
    assert [len(row["rivals"]) for row in assert_same_disputes(ask, owner)] == [1, 1, 2]


def test_what_rests_on_a_source_agrees_with_the_briefing(ask, tangles):
    seen = set()
    for owner, claims in tangles:
        for source in SOURCES:
            rows = ask("rests_on_source", org_id=owner.org_id, source_ref=source)
            briefed = data(owner.get("/v1/impact", source_ref=source))["claims"]
            falling = {each["id"] for each in briefed if each["fate"] == "falls"}
            assert {row["id"] for row in rows if row["would_fall"]} == falling
            citing = {each["id"] for each in briefed if "supports" in each["relations"]}
            assert {row["id"] for row in rows if row["cites_it"]} == citing
            supports = [e for each in claims.values() for e in each["edges"] if e["type"] == "supports"]
            resting = set(citing)
            while further := {edge["target"] for edge in supports if edge["source"] in resting} - resting:
                resting |= further
            assert sorted(row["id"] for row in rows) == sorted(resting)
            seen.update(columns(rows, "cites_it", "would_fall"))
    assert len(seen) == 4


def test_single_origins_are_those_that_explain_counts(ask, tangles):
    for owner, claims in tangles:
        live = {c: each for c, each in claims.items() if each["claim"]["status"] in ("active", "disputed")}
        single = [
            (c, *columns(e["origins"], "type", "ref")[0]) for c, e in live.items() if len(e["origins"]) == 1
        ]
        assert 0 < len(single) < len(live)
        rows = ask("single_origin", org_id=owner.org_id)
        assert columns(rows, "id", "source_type", "source_ref") == sorted(single)


def test_observations_with_no_reference_are_one_origin(ask, browser, owner):
    claim = owner.claim(*(unnamed := [owner.observe(ref=ref) for ref in ("one", "two")]))
    for record in unnamed:  # Only an import leaves it out.
        tamper(browser, record, source_ref=None)
    assert explain(owner, claim)["independent_origins"] == 1
    assert columns(ask("single_origin", org_id=owner.org_id), "id", "source_ref") == [(claim, None)]


def test_supersession_history_is_the_same_from_any_claim_in_it(ask, owner):
    support = owner.observe()
    latest, second, first, merged, apart = (owner.claim(support, statement=f"Draft {n}") for n in range(5))
    supersede(owner, first, second, "Remeasured")
    supersede(owner, second, latest, "Remeasured again")
    supersede(owner, merged, latest, "A duplicate")
    told = [data(owner.get(f"/v1/claims/{claim}")) for claim in (first, second, merged, latest)]
    for claim in (first, merged, latest):
        rows = ask("supersession_history", claim_id=claim)
        assert columns(rows, "id", "status", "superseded_by") == [
            (each["claim_id"], each["status"], each.get("superseded_by")) for each in told
        ]
    last_act = data(owner.get(f"/v1/claims/{first}/history"))["history"][-1]
    assert columns(rows, "decided_by", "reason")[0] == (last_act["actor_id"], "Remeasured")
    assert columns(ask("supersession_history", claim_id=apart), "id") == [(apart,)]


def test_runs_on_fallen_claims_are_those_whose_contexts_say_so(ask, owner, stranger):
    def compile_for(run):
        asked = {"subject_id": "kiln", "task": "kiln", "max_tokens": 4000, "run_id": run}
        return data(owner.post("/v1/context/compile", asked))["context_id"]

    doomed = owner.claim(owner.observe(ref="gauge"), statement="The kiln is hot")
    owner.claim(owner.observe(ref="log"), statement="The kiln is full")
    contexts = [compile_for("before")]
    assert ask("runs_on_fallen_claims", org_id=owner.org_id) == []
    data(owner.post("/v1/retractions", source_ref="gauge", reason="Broken"))
    contexts.append(compile_for("after"))
    rows = ask("runs_on_fallen_claims", org_id=owner.org_id)
    assert columns(rows, "label", "claim") == [("before", doomed)]
    assert columns(rows, "context", "claim", "status") == [
        (context, change["id"], change["after"]["status"])
        for context in contexts
        for change in data(owner.get(f"/v1/context/{context}"))["changes"]
    ]
    assert ask("runs_on_fallen_claims", org_id=stranger.org_id) == []


def test_the_audits_find_nothing_on_a_healthy_graph(ask, tangles):
    for owner, _ in tangles:
        assert ask("audit_trust", org_id=owner.org_id) == ask("audit_visibility", org_id=owner.org_id) == []


def tamper(browser, record, **properties):
    browser.run("MATCH (n:Record {id: $id}) SET n += $properties", id=record, properties=properties).consume()


@pytest.mark.parametrize(
    ("tampered", "properties"),
    [
        ("claim", {"trust": "verified"}),
        ("claim", {"trust": "certain"}),
        ("claim", {"ceiling": "unverified"}),
        ("source", {"trust": "unverified"}),
        ("source", {"retractions": "[]"}),
        ("source", {"purged": True}),
    ],
)
def test_the_trust_audit_finds_tampering(ask, browser, owner, stranger, tampered, properties):
    records = {"source": owner.observe(trust="asserted")}
    records["claim"] = owner.claim(records["source"])
    assert ask("audit_trust", org_id=owner.org_id) == []
    tamper(browser, records[tampered], **properties)
    assert columns(ask("audit_trust", org_id=owner.org_id), "id") == [(records["claim"],)]
    assert ask("audit_trust", org_id=stranger.org_id) == []


@pytest.mark.parametrize(
    ("visibility", "properties"),
    [
        ("private", {"visibility": "team"}),
        ("private", {"actor_id": "someone-else"}),
        ("team", {"visibility": "organization"}),
        ("team", {"workspace_id": "ws_other"}),
        ("team", {"workspace_id": None}),
    ],
)
def test_the_visibility_audit_finds_tampering(ask, browser, owner, stranger, visibility, properties):
    member = owner.colleague()
    place = {"workspace_id": owner.workspace("Pottery", member)}
    source = member.observe(visibility=visibility, **place)
    claim = member.claim(source, **place)
    member.claim(source, statement="Narrower", visibility="private", **place)
    assert ask("audit_visibility", org_id=owner.org_id) == []
    tamper(browser, claim, **properties)
    assert columns(ask("audit_visibility", org_id=owner.org_id), "id", "source") == [(claim, source)]
    assert ask("audit_visibility", org_id=stranger.org_id) == []


def test_the_visibility_audit_finds_a_source_in_another_organization(ask, browser, owner, stranger):
    claim, foreign = owner.claim(owner.observe()), stranger.observe()
    link = "MATCH (a:Record {id: $a}), (b:Record {id: $b}) CREATE (a)-[:QUALIFIES]->(b)"
    browser.run(link, a=foreign, b=claim).consume()
    rows = ask("audit_visibility", org_id=owner.org_id)
    assert columns(rows, "source", "from_another_organization") == [(foreign, True)]


def test_thirty_stacked_diamonds_cost_their_edges_and_not_their_paths(ask, browser, owner):
    root = owner.observe(ref="gauge")
    top = bottom = owner.claim(root)
    for n in range(30):
        top = owner.claim(*(owner.claim(top, statement=f"{side} {n}") for side in ("Left", "Right")))
    data(owner.post(f"/v1/claims/{bottom}/sources", sources=cited(contradicts=[owner.observe("It did not")])))
    assert len(ask("evidence_chain", claim_id=top)) == 122
    assert columns(ask("trust_sources", claim_id=top), "id") == [(root,)]
    assert columns(ask("open_disputes", org_id=owner.org_id), "id", "dependants")[0] == (bottom, 90)
    assert len(ask("single_origin", org_id=owner.org_id)) == 91
    assert (
        columns(ask("rests_on_source", org_id=owner.org_id, source_ref="gauge"), "would_fall")
        == [(True,)] * 91
    )
    drawing = re.findall(r"```cypher\n(.+?)```", (ROOT / "docs/cypher.md").read_text("utf-8"), re.DOTALL)[-1]
    assert len(browser.run(neo4j.Query(drawing, timeout=60), claim_id=top).values()) == 122


@pytest.mark.parametrize("analysis", library().values(), ids=library())
def test_each_statement_describes_itself_and_only_reads(browser, analysis):
    assert "?" in analysis.answers
    assert set(re.findall(r"\$(\w+)", analysis.text)) == set(analysis.parameters)
    assert f"| `{analysis.name}` |" in (ROOT / "docs/cypher.md").read_text("utf-8")
    summary = browser.run(f"EXPLAIN {analysis.text}", dict.fromkeys(analysis.parameters, "")).consume()
    assert summary.query_type == "r"
    assert ("Scan" if "claim_id" in analysis.parameters else "AllNodesScan") not in json.dumps(summary.plan)


def test_the_operator_runs_a_statement_and_users_text_stays_text(cli, owner):
    statement = "Safe\x1b[2J [bold]\nid  forged"
    claim = owner.claim(owner.observe(), statement=statement)
    shown = cli.text("cypher", "single_origin")
    assert r"Safe\x1b[2J [bold]\nid  forged" in shown
    (row,) = cli.json("cypher", "supersession_history", "--param", f"claim_id={claim}")["rows"]
    assert (row["statement"], row["created_at"]) == (statement, explain(owner, claim)["claim"]["created_at"])


def test_an_audit_with_rows_fails_the_command(cli, browser, owner):
    claim = owner.claim(owner.observe())
    assert cli.json("cypher", "audit_trust")["rows"] == []
    tamper(browser, claim, trust="policy_approved")
    run = run_command(cli.settings, "cypher", "audit_trust")
    assert (run.returncode, claim in run.stdout) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["../store/delete"], "There are: audit_trust"),
        (["evidence_chain"], "needs --param claim_id=VALUE"),
        (["evidence_chain", "--param", "claim=x"], "takes --param claim_id=VALUE"),
        (["evidence_chain", "--param", "claim_id=claim_x"], "not found"),
        (["audit_trust", "--param", "org_id=org_x"], "no organization org_x"),
        (["rests_on_source", "--param", "source_ref=\udcff"], "source_ref"),
    ],
)
def test_a_mistake_is_named_rather_than_answered_with_no_rows(cli, arguments, said):
    assert said in cli.refusal("cypher", *arguments)


def test_on_sqlite_statements_are_listed_and_shown_but_not_run(tmp_path):
    cli = CommandLine(Settings(data=tmp_path / "store", neo4j=None))
    assert [each["name"] for each in cli.json("cypher")] == list(library())
    assert cli.text("cypher", "audit_trust", "--show").strip() == library()["audit_trust"].text
    assert "only on Neo4j" in cli.refusal("cypher", "audit_trust")
