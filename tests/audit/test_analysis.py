from random import Random

import pytest

from claimgraph.graph.audit.outline import Outline
from claimgraph.graph.evidence.citations import SUPPORTS, citations_in
from claimgraph.graph.evidence.origins import origins_of
from claimgraph.graph.store.protocol import Walk
from tests.cli.in_process import ESCAPED, HOSTILE, InProcess
from tests.client import data
from tests.clocks import this_moment
from tests.evidence.acts import retract, undo, uphold

CRITICAL, TRACK_RECORDS = "/v1/analysis/critical-sources", "/v1/analysis/track-records"
TALLIES = ("observations", "retracted", "supports", "contradicted", "contradicts", "overruled")


def critical(client, **query):
    return [
        (each["source"]["ref"], each["claims"]) for each in data(client.get(CRITICAL, **query))["sources"]
    ]


def track_records(client):
    found = data(client.get(TRACK_RECORDS))["sources"]
    return {each["source"]["ref"]: tuple(each[name] for name in TALLIES) for each in found}


def test_a_source_is_critical_where_every_path_of_support_begins_at_it(owner):
    first, second = owner.observe("One.", ref="log"), owner.observe("Two.", ref="log")
    cone = owner.observe(ref="cone")
    alone = owner.claim(first, second, qualifies=[cone], statement="One witness, twice.")
    owner.claim(alone, first, statement="Derived from it.")
    both = owner.claim(alone, cone, statement="Two witnesses.")
    owner.claim(both, first, statement="Derived from two.")
    owner.claim(cone, statement="The other witness.")
    assert critical(owner) == [("log", 2), ("cone", 1)]
    assert critical(owner, limit=1) == [("log", 2)]
    assert critical(owner, subject_id="glaze") == []

    before = this_moment()
    data(retract(owner, cone))
    assert critical(owner) == [("log", 4)]
    assert critical(owner, known_at=before) == [("log", 2), ("cone", 1)]


def test_a_track_record_follows_contradictions_resolutions_and_retractions(owner):
    first, second = owner.observe("One.", ref="log"), owner.observe("Two.", ref="log")
    claim = owner.claim(first, second, contradicts=[doubt := owner.observe(ref="cone")])
    assert list(track_records(owner).items()) == [("log", (2, 0, 1, 1, 0, 0)), ("cone", (1, 0, 0, 0, 1, 0))]
    data(uphold(owner, claim, doubt))
    retraction = data(retract(owner, first))
    assert track_records(owner) == {"log": (2, 1, 1, 0, 0, 0), "cone": (1, 0, 0, 0, 1, 1)}
    data(undo(owner, retraction))
    assert track_records(owner)["log"] == (2, 0, 1, 0, 0, 0)


def test_hidden_records_count_for_nothing(owner, stranger):
    colleague = owner.colleague(scopes=["evidence:read"])
    owner.claim(seen := owner.observe(ref="log"))
    before = [data(colleague.get(path)) for path in (CRITICAL, TRACK_RECORDS)]
    diary = owner.observe(ref="diary", visibility="private")
    owner.claim(seen, contradicts=[diary], statement="A private doubt.", visibility="private")
    owner.claim(diary, statement="A private thought.", visibility="private")
    assert critical(owner) == [("log", 2), ("diary", 1)]
    assert [data(colleague.get(path)) for path in (CRITICAL, TRACK_RECORDS)] == before
    assert (critical(stranger), track_records(stranger)) == ([], {})


def test_the_command_prints_a_hostile_ref_as_text(owner, owners_store):
    owner.claim(owner.observe(ref=f"{HOSTILE}."))
    cli = InProcess(owners_store)
    assert f"1  {ESCAPED}" in cli.text("sources")
    assert f"0  {ESCAPED}" in cli.text("sources", "--track-record")


def test_49_claims_of_climate_fever_cannot_stand_without_global_warming(owner, owners_store, real_data):
    cli = InProcess(owners_store)
    cli.text("import", real_data / "climate-fever.csv")
    assert critical(owner, limit=1) == [("Global warming", 49)]
    assert track_records(owner)["Global warming"][0] == 184


@pytest.mark.parametrize("seed", range(3))
def test_the_outline_agrees_with_following_each_claim_to_its_origins(owner, graph, operator, seed):
    rng = Random(seed)
    seen = [owner.observe(f"Reading {n}.", ref=f"log-{n % 3}") for n in range(7)]
    claims = []
    for n in range(25):
        claims.append(
            owner.claim(*rng.sample(seen + claims[-6:], rng.choice([1, 1, 2])), statement=f"Claim {n}.")
        )
    data(retract(owner, seen[0]))

    def both_ways(reader, caller):
        citations = citations_in(reader.walk(Walk(claims, [SUPPORTS], "upstream")))
        slow = {each: list(origins_of(each, citations)) for each in claims}
        outline = Outline(reader, caller.sight, caller.sight)
        quick = {each: [outline.records[witness].origin] for each, witness in outline.sole_witnesses.items()}
        return quick, {each: origins for each, origins in slow.items() if len(origins) == 1}

    quick, slow = graph.read(operator, both_ways)
    assert quick == slow
    assert 0 < len(quick) < len(claims)
