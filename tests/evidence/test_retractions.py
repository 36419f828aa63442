import pytest

from claimgraph.graph.evidence import retracted_sources
from tests.client import data, observation, refusal
from tests.evidence.acts import end, history, moves, retract, undo, uphold, withdraw


def events(client):
    return data(client.get("/v1/events", limit=200))["events"]


def arrives_retracted(client, **fields):
    return data(client.post("/v1/observations", observation(**fields)))["retracted"]


def test_a_claim_outlives_one_support_at_lower_trust_and_falls_with_the_last(owner):
    strong, weak = owner.observe(trust="verified"), owner.observe()
    claim = owner.claim(strong, weak)
    assert data(retract(owner, strong))["changes"] == [
        {
            "id": claim,
            "claim": "The kiln reaches cone 8.",
            "before": {"status": "active", "trust": "verified"},
            "after": {"status": "active", "trust": "asserted"},
        }
    ]
    last = data(retract(owner, weak))
    assert owner.standing(claim) == ("unsupported", "unverified")
    assert moves(undo(owner, last)) == {claim: ("unsupported", "active")}
    assert "already undone" in refusal(undo(owner, last), 409)


def test_a_retracted_observation_is_kept_with_who_and_why(owner):
    source = owner.observe()
    claim, made = owner.claim(source), data(retract(owner, source))
    (shown,) = data(owner.get(f"/v1/claims/{claim}/evidence"))["evidence"]["supporting"]
    (mark,) = shown["retractions"]
    assert (shown["retracted"], mark["actor_id"], mark["reason"]) == (True, "owner", "The probe was cracked.")
    data(undo(owner, made, reason="It was not."))
    (listed,) = data(owner.get("/v1/retractions"))["retractions"]
    assert (listed["undone_by"], listed["undone_because"]) == ("owner", "It was not.")


def test_each_change_has_an_event_that_names_its_cause(owner):
    source = owner.observe()
    first = owner.claim(source)
    second = owner.claim(first)
    data(retract(owner, source))
    (act,) = [event for event in events(owner) if event["kind"] == "retraction.created"]
    assert [
        (event["resource_id"], event["payload"]["cause_id"], event["causation_id"])
        for event in events(owner)
        if event["kind"] == "claim.standing_changed"
    ] == [(first, source, act["id"]), (second, first, act["id"])]


def test_a_dismissed_contradiction_is_not_named_as_the_cause_of_a_fall(owner):
    support, against = owner.observe(), owner.observe()
    early = owner.claim(against, statement="Made first.")
    late = owner.claim(support, statement="Made later.")
    other = owner.claim(late, contradicts=[early])
    data(uphold(owner, other, early))
    data(retract(owner, support, against))
    assert history(owner, other)[-1]["details"]["cause_id"] == late


def test_a_dry_run_gives_the_same_changes_and_writes_nothing(owner):
    claim = owner.claim(owner.claim(owner.observe()))
    before = events(owner)
    preview = data(retract(owner, source_ref="firing-log", dry_run=True, reason=None), 200)
    assert (preview["retraction_id"], events(owner), owner.standing(claim)[0]) == (None, before, "active")
    assert len(preview["changes"]) == 2
    assert data(retract(owner, source_ref="firing-log"), 201)["changes"] == preview["changes"]


def test_a_source_stays_retracted_for_what_arrives_later_until_that_is_undone(owner):
    owner.observe()
    made = data(retract(owner, source_ref=["firing-log", "diary"]))
    assert made["unmatched_refs"] == ["diary"]
    late = owner.claim(owner.colleague().observe(ref="diary"))
    assert owner.standing(late)[0] == "unsupported"
    assert not arrives_retracted(owner, ref="Diary")
    assert moves(undo(owner, made)) == {late: ("unsupported", "active")}
    assert not arrives_retracted(owner, ref="diary")


@pytest.mark.parametrize("retracted", [1, 3, 5])
def test_a_batch_from_many_sources_meets_the_retractions_that_stand(owner, monkeypatch, retracted):
    monkeypatch.setattr(retracted_sources, "FEW_SOURCES", 4)
    undo(owner, data(retract(owner, source_ref="log-7")))
    data(retract(owner, source_ref=[f"log-{n}" for n in range(retracted)]))
    batch = [observation(ref=f"log-{n}") for n in range(8)]
    receipts = data(owner.post("/v1/observations/batch", observations=batch))["observations"]
    assert [each["retracted"] for each in receipts] == [n < retracted for n in range(8)]


@pytest.mark.parametrize("narrowing", [{"subject_id": "kiln"}, {"source_type": "tool"}])
def test_a_subject_or_a_type_narrows_a_source_now_and_later(owner, narrowing):
    elsewhere = {"subject_id": "glaze", "source": {"type": "web", "ref": "firing-log"}}
    owner.observe(), owner.observe(**elsewhere)
    assert data(retract(owner, source_ref="firing-log", **narrowing))["observations"] == 1
    assert (arrives_retracted(owner), arrives_retracted(owner, **elsewhere)) == (True, False)


def test_a_preview_lists_near_spellings_but_not_other_numbers(owner):
    near = ["march survey 2", "March  Survey #2", "Märch survey 2", "March suvrey 2"]
    for ref in ("March survey 2", "March survey 3", "Dive log", *near):
        owner.observe(ref=ref)
    preview = data(retract(owner, source_ref="March survey 2", dry_run=True))
    assert preview["observations"] == 1
    assert {spelling["source_ref"] for spelling in preview["near_spellings"]} == set(near)


def test_near_spellings_follow_what_arrives_and_keep_to_the_callers_sight(owner):
    def near():
        preview = data(retract(owner, source_ref="March survey", dry_run=True))
        return {each["source_ref"]: each["observations"] for each in preview["near_spellings"]}

    owner.observe(ref="march survey")
    assert near() == {"march survey": 1}
    owner.observe(ref="March suvrey"), owner.observe(ref="March suvrey")
    owner.colleague().observe(ref="MARCH SURVEY", visibility="private")
    assert near() == {"march survey": 1, "March suvrey": 2}


def test_undoing_one_retraction_leaves_what_another_covers(owner):
    both, one = owner.observe(), owner.observe()
    claims = owner.claim(both), owner.claim(one)
    by_source = data(retract(owner, source_ref="firing-log"))
    data(retract(owner, both))
    undone = undo(owner, by_source)
    assert (moves(undone), data(undone)["still_retracted"]) == ({claims[1]: ("unsupported", "active")}, 1)


@pytest.mark.parametrize("by_source", [False, True])
def test_retracting_twice_takes_one_undoing(owner, by_source):
    source = owner.observe()
    claim, named = (
        owner.claim(source),
        {"source_ref": "firing-log"} if by_source else {"observation_ids": [source]},
    )
    data(retract(owner, **named), 201)
    assert moves(undo(owner, data(retract(owner, **named), 200))) == {claim: ("unsupported", "active")}


def test_retracting_a_part_of_an_earlier_retraction_is_an_act_of_its_own(owner):
    forged, doubtful = owner.observe(), owner.observe()
    claims = owner.claim(forged), owner.claim(doubtful)
    both = data(retract(owner, forged, doubtful))
    data(retract(owner, forged, reason="Forged."))
    assert moves(undo(owner, both)) == {claims[1]: ("unsupported", "active")}


def test_repeating_a_retraction_with_a_stronger_key_covers_stronger_arrivals(owner):
    weak, reporter = owner.colleague(max_trust="asserted", principal_id="owner"), owner.colleague()
    owner.observe()
    data(retract(weak, source_ref="firing-log"))
    data(retract(owner, source_ref="firing-log"))
    assert arrives_retracted(reporter, trust="verified")


def test_a_key_cannot_take_away_what_is_trusted_above_it(owner):
    weak, strong = owner.colleague(max_trust="asserted"), owner.observe(trust="verified")
    claim, opposed = owner.claim(strong), weak.claim(weak.observe(ref="diary"), contradicts=[strong])
    for attempt in (
        retract(weak, strong),
        retract(weak, source_ref="firing-log"),
        withdraw(weak, claim, supports=[strong]),
        withdraw(weak, opposed, contradicts=[strong]),
        uphold(weak, opposed, strong),
        end(weak, claim, "revoke"),
    ):
        assert "ceiling" in refusal(attempt, 403)
    assert [owner.standing(claim), owner.standing(opposed)] == [
        ("active", "verified"),
        ("disputed", "asserted"),
    ]


def test_a_weak_key_cannot_silence_later_strong_evidence_or_undo_a_strong_retraction(owner):
    weak = owner.colleague(max_trust="asserted")
    data(retract(weak, source_ref="diary"))
    assert not arrives_retracted(owner, ref="diary", trust="verified")
    refusal(undo(weak, data(retract(owner, weak.observe()))), 403)


def test_what_follows_from_an_allowed_act_is_never_refused(owner):
    weak = owner.colleague(max_trust="asserted")
    against = weak.observe()
    claim = owner.claim(owner.observe(trust="verified"), contradicts=[against])
    assert moves(retract(weak, against)) == {claim: ("disputed", "active")}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"reason": "Wrong."}, "observation_ids"),
        ({"source_ref": "diary"}, "reason"),
        ({"source_ref": [], "reason": "Wrong."}, "source_ref"),
        ({"source_ref": "diary", "observation_ids": ["obs_1"], "reason": "Wrong."}, "either"),
        ({"observation_ids": ["obs_1"], "subject_id": "kiln", "reason": "Wrong."}, "subject_id"),
        ({"source_ref": "diary", "reason": "Wrong.", "dryrun": True}, "dryrun"),
    ],
)
def test_an_unclear_retraction_is_refused(owner, body, named):
    assert named in refusal(owner.post("/v1/retractions", body), 400)


def test_one_unknown_id_stops_the_whole_retraction(owner):
    source = owner.observe()
    claim = owner.claim(source)
    assert retract(owner, source, claim).json()["meta"]["field"] == "observation_ids[1]"
    assert owner.standing(claim)[0] == "active"
