from collections import Counter

from claimgraph.graph.evidence.explanation import ExplainQuery, explain
from tests.client import data
from tests.clocks import this_moment
from tests.evidence.acts import moves, retract, undo
from tests.servers import run_command


def standings(client, **query):
    listed = data(client.get("/v1/claims", limit=1000, **query))["claims"]
    return {claim["claim_id"]: (claim["status"], claim["trust"]) for claim in listed}


def test_an_article_is_retracted_and_restored(shared_store, graph, operator, owner, real_data):
    run_command(shared_store, "import", real_data / "climate-fever.csv", "--org", owner.org_id, check=True)
    before, then = standings(owner), this_moment()
    assert Counter(status for status, _ in before.values()) == {"active": 654, "disputed": 154}

    def origins(reader, caller):
        return Counter(explain(reader, caller, claim, ExplainQuery()).independent_origins for claim in before)

    assert graph.read(operator, origins)[1] == 401
    briefing = data(owner.get("/v1/impact", source_ref="Global warming"))
    assert len(briefing["claims"]) == 252
    assert (briefing["counts"]["falls"], briefing["counts"]["no_longer_disputed"]) == (49, 16)

    made = retract(owner, source_ref="Global warming")
    assert Counter(moves(made).values()) == {
        ("active", "unsupported"): 39,
        ("disputed", "unsupported"): 10,
        ("disputed", "active"): 16,
    }
    after, meanwhile = standings(owner), this_moment()
    assert {claim for claim in before if before[claim] != after[claim]} == set(moves(made))
    assert standings(owner, known_at=then) == before

    assert len(moves(undo(owner, data(made)))) == 65
    assert (standings(owner), standings(owner, known_at=meanwhile)) == (before, after)
