"""What is read, and what the rules make of it before any model is asked."""

import pytest

from claimgraph.api.settings import Settings
from claimgraph.graph.extraction import extracting
from claimgraph.graph.extraction.selecting import NewExtraction
from claimgraph.graph.store.reader import Reader
from tests.client import data, observation, refusal
from tests.evidence.acts import retract
from tests.extraction.models import extract, proposals, proposed, reject, saying, suggestion


def test_nothing_goes_to_a_model_by_default(owner, model, configure):
    configure(extraction=Settings.model_fields["extraction"].default)
    owner.observe("We fire on Fridays.", kind="decision")
    other = owner.observe()
    assert "CLAIMGRAPH_EXTRACTION" in refusal(owner.post("/v1/extractions"), 403)
    made = extract(owner, rules_only=True)
    assert (len(made["proposals"]), made["skipped"], model.requests) == (1, {"needs_model": [other]}, [])


def test_a_consolidation_calls_no_model_although_one_is_ready(owner, model):
    answer = owner.consolidate(owner.observe()).json()
    assert (answer["data"]["model_used"], answer["meta"]["model"], model.requests) == (False, "disabled", [])


def test_the_model_is_shown_only_what_no_rule_takes(owner, model):
    owner.observe("We fire on Fridays.", kind="decision")
    owner.observe("I prefer porcelain.", kind="user_statement")
    doubtful = ["I prefer stoneware?", "I prefer ash glaze. No, I was joking."]
    for text in doubtful:
        owner.observe(text, kind="user_statement")
    made = extract(owner)["proposals"]
    assert [(each["statement"], each["kind"], each["rule"], each["model"]) for each in made] == [
        ("We fire on Fridays.", "decision", "recorded_decision", None),
        ("I prefer porcelain.", "preference", "stated_preference", None),
        ("The kiln reaches cone 8.", "semantic_fact", None, "small-1"),
    ]
    assert model.shown == [doubtful]
    assert data(owner.get("/v1/claims"))["claims"] == []


def test_each_ineligible_observation_is_passed_over_with_its_reason(owner, model):
    space = owner.space()
    expected = {
        "withdrawn": [owner.observe("Misread.")],
        "already_cited": [owner.observe("Cited.")],
        "duplicate": [owner.observe("The kiln  reaches cone 8")],
        "too_sensitive": [
            owner.observe(metadata={"sensitivity": label, "x": 1}) for label in ("restricted", "Top secret")
        ],
        "read_only": [owner.observe(project_id=space)],
    }
    data(retract(owner, *expected["withdrawn"]))
    owner.claim(*expected["already_cited"])
    data(owner.post(f"/v1/spaces/{space}/archive"))
    made = data(owner.post("/v1/extractions"), 200)
    assert (made["extraction"], made["skipped"], model.requests) == (None, expected, [])


def test_an_observation_is_paid_for_once_unless_asked_for_again(owner, model):
    seen = owner.observe()
    first = proposed(owner)
    data(reject(owner, first))
    assert extract(owner)["skipped"] == {"already_read": [seen]}
    again = extract(owner, observation_ids=[seen], again=True)
    assert (again["proposals"], len(model.requests)) == ([], 2)
    assert again["extraction"]["duplicates"] == [
        {"claim_id": None, "proposal_id": first, "observation_ids": [seen]}
    ]


def test_equal_texts_are_shown_once_and_cited_together(owner, model):
    twins = [owner.observe(ref=ref) for ref in ("log", "diary")]
    model.reply = saying(suggestion(supports=[1, 1]), suggestion())
    (made,) = extract(owner)["proposals"]
    assert ([each["observation_id"] for each in made["sources"]], len(model.shown[0])) == (twins, 1)


def test_a_claim_is_not_proposed_again_but_a_private_one_is_not_disclosed(owner, model):
    public = owner.claim(owner.observe("One."))
    owner.claim(owner.observe("Two.", visibility="private"), statement="The kiln is cracked.")
    owner.observe()
    model.reply = saying(suggestion(), suggestion("The kiln is cracked."))
    made = extract(owner)
    assert [each["claim_id"] for each in made["extraction"]["duplicates"]] == [public]
    assert [each["statement"] for each in made["proposals"]] == ["The kiln is cracked."]


def test_a_proposal_on_retracted_evidence_does_not_keep_out_a_sound_one(owner, model):
    misread = owner.observe("Misread.")
    first = proposed(owner)
    data(retract(owner, misread))
    owner.observe()
    assert proposed(owner) != first


def test_no_call_mixes_audiences_subjects_or_sensitivities(owner, model):
    member, outsider = owner.colleague(), owner.colleague()
    team = owner.workspace("Potters", owner, member)
    places = {
        "public": {},
        "team": {"visibility": "team", "workspace_id": team},
        "private": {"visibility": "private"},
        "wheel": {"subject_id": "wheel"},
        "sensitive": {"metadata": {"sensitivity": "sensitive"}},
    }
    for n in (1, 2):
        for name, place in places.items():
            owner.observe(f"{name} {n}", **place)
    model.meanwhile = lambda: setattr(model, "reply", saying(suggestion(f"Of {model.shown[-1][0]}")))
    cursor = None
    while cursor := extract(owner, cursor=cursor)["cursor"]:
        pass
    assert model.shown == [[f"{name} 1", f"{name} 2"] for name in places]
    for reader, hidden in ((member, {"private"}), (outsider, {"private", "team"})):
        seen = [f"Of {name} 1" for name in places if name not in hidden]
        assert [each["statement"] for each in proposals(reader)] == seen
        assert len(data(reader.get("/v1/extractions"))["items"]) == len(seen)


def test_hidden_and_foreign_records_are_not_found(owner, stranger, model):
    hidden = owner.observe(visibility="private")
    proposal = proposed(owner)
    for other in (owner.colleague(), stranger):
        refusal(other.post("/v1/extractions", observation_ids=[hidden]), 404)
        refusal(other.get(f"/v1/proposals/{proposal}"), 404)
        refusal(other.post(f"/v1/proposals/{proposal}/accept"), 404)
        refusal(reject(other, proposal), 404)
        assert extract(other)["skipped"] == {}


def test_the_operator_sends_nobodys_private_observation(owner, model, served, operator):
    theirs = owner.colleague().observe(visibility="private")
    made = served.perform(operator, extracting.extract, NewExtraction())
    assert (made.skipped, model.requests) == ({"read_only": [theirs]}, [])


def test_a_batch_is_bounded_in_number_and_size(owner, model):
    texts = ["a" * 32_000, "b" * 7000, "c" * 7000, *(f"Reading {n}." for n in range(21))]
    data(owner.post("/v1/observations/batch", observations=[observation(content=each) for each in texts]))
    cursor = None
    while cursor := extract(owner, cursor=cursor)["cursor"]:
        pass
    assert model.shown == [texts[:1], texts[1:2], texts[2:22], texts[22:]]


def test_a_dry_run_calls_and_stores_nothing(owner, model):
    owner.observe("We fire on Fridays.", kind="decision")
    seen = owner.observe()
    tried = extract(owner, dry_run=True)
    assert (tried["extraction"]["observation_ids"], len(tried["proposals"])) == ([seen], 1)
    assert (model.requests, proposals(owner), model.spent(owner)) == ([], [], (0, 0))


@pytest.mark.parametrize("fields", [{"again": True}, {"observation_ids": ["obs_1"], "subject_id": "kiln"}])
def test_fields_that_would_be_ignored_are_refused(owner, fields):
    refusal(owner.post("/v1/extractions", fields), 400)


def test_a_subjects_claims_are_read_once_and_later_ones_still_count(owner, monkeypatch):
    read, skim = [], Reader.skim

    def noted(reader, *arguments, **options):
        rows = list(skim(reader, *arguments, **options))
        read.extend(row[0] for row in rows if reader.org_id == owner.org_id)
        return rows

    monkeypatch.setattr(Reader, "skim", noted)
    claims = []
    for words in ("Fire on Fridays.", "Glaze on Mondays.", "Rest on Sundays."):
        claims.append(owner.claim(owner.observe(), statement=words))
        said = owner.observe(words, kind="decision")
        assert extract(owner, observation_ids=[said], rules_only=True)["skipped"] == {"duplicate": [said]}
    assert read == claims


def test_no_rule_proposes_an_empty_statement(owner):
    blank = owner.observe("\x1c", kind="decision")
    assert extract(owner, rules_only=True)["skipped"] == {"needs_model": [blank]}
