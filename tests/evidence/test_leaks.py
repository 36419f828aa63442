"""No id, text, count or error shows a record to someone who cannot read it."""

import json

import pytest

from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence import endings
from tests.client import data, refusal
from tests.evidence.acts import cite, end, ids, moves, retract, undo, uphold, withdraw


def answers(reader, source, claim):
    """All that a reader can ask about a source and a claim."""
    questions = [
        *((f"/v1/nodes/{node}/{way}", {}) for node in (source, claim) for way in ("lineage", "impact")),
        *((f"/v1/claims/{claim}/{part}", {}) for part in ("explain", "evidence", "history")),
        *((f"/v1/{name}", {}) for name in ("claims", "disputes", "retractions", "events")),
        (f"/v1/nodes/{source}/impact", {"limit": 2}),
        (f"/v1/nodes/{source}/impact", {"depth": 1}),
        (f"/v1/nodes/{source}/path", {"to": claim}),
        ("/v1/impact", {"source_ref": "firing-log"}),
        ("/v1/changes", {"since": "2001-01-01"}),
    ]
    preview = data(retract(reader, source_ref="firing-log", dry_run=True)) | {"created_at": None}
    return [preview, *(data(reader.get(path, **query)) for path, query in questions)]


@pytest.fixture(params=["private", "team", "subject"])
def divided(request, owner):
    """A reader, and a place where the owner's records are hidden from it."""
    if request.param == "subject":
        return owner.colleague(data_target_type="subject", data_target_id="kiln"), {"subject_id": "vault"}
    team = {"workspace_id": owner.workspace("Vault", owner)} if request.param == "team" else {}
    return owner.colleague(), {"visibility": request.param, **team}


def test_hidden_records_next_to_readable_ones_change_no_answer(owner, divided):
    reader, hidden = divided
    source = owner.observe()
    claim = owner.claim(source, contradicts=[owner.observe(ref="diary")], attribute="cone", value=8)
    before = answers(reader, source, claim)

    same_source, near_spelling = (owner.observe(ref=ref, **hidden) for ref in ("firing-log", "Firing log"))
    dependant = owner.claim(claim, contradicts=[same_source], **hidden)
    owner.claim(dependant, **hidden)
    owner.claim(near_spelling, attribute="cone", value=6, **hidden)
    data(uphold(owner, dependant, same_source))
    data(retract(owner, source_ref="Firing log"))
    assert answers(reader, source, claim) == before


def test_hidden_claims_fall_too_and_are_not_reported(owner, divided):
    reader, hidden = divided
    source = owner.observe()
    claim = owner.claim(source)
    secret = owner.claim(claim, **hidden)
    made = retract(reader, source)
    assert (list(moves(made)), owner.standing(secret)[0]) == ([claim], "unsupported")
    assert list(moves(undo(reader, data(made)))) == [claim]
    assert list(moves(withdraw(reader, claim, supports=[source]))) == [claim]
    assert list(moves(cite(reader, claim, supports=[source]))) == [claim]
    assert (moves(end(reader, claim, "revoke")), owner.standing(secret)[0]) == ({}, "unsupported")


def test_a_retraction_by_source_leaves_hidden_observations_alone(owner, divided):
    reader, hidden = divided
    earlier = owner.observe(trust="verified", **hidden)
    assert data(retract(reader, source_ref="firing-log"))["observations"] == 0
    assert owner.standing(owner.claim(earlier, **hidden))[0] == "active"
    assert owner.standing(owner.claim(owner.observe(**hidden), **hidden))[0] == "active"


def test_hidden_foreign_and_absent_records_get_the_same_errors(owner, stranger, divided):
    reader, hidden = divided
    claim = owner.claim(owner.observe(), contradicts=[owner.observe()])

    def errors(source, other, retraction):
        responses = [
            *(
                reader.get(f"/v1/nodes/{node}/{way}")
                for node in (source, other)
                for way in ("lineage", "impact")
            ),
            *(reader.get(f"/v1/claims/{other}/{part}") for part in ("explain", "history")),
            reader.get(f"/v1/nodes/{claim}/path", to=other),
            reader.get(f"/v1/nodes/{other}/path", to=claim),
            reader.get(f"/v1/retractions/{retraction['retraction_id']}"),
            *(act(reader, claim, supports=[each]) for act in (cite, withdraw) for each in (source, other)),
            *(act(reader, other, supports=[claim]) for act in (cite, withdraw)),
            *(retract(reader, source), undo(reader, retraction)),
            *(uphold(reader, claim, source), uphold(reader, other, source)),
            end(reader, claim, "supersede", superseded_by=other),
        ]
        return [(response.status_code, response.json()["error"]) for response in responses]

    absent = errors("obs_0", "claim_0", {"retraction_id": "ret_0"})
    for author, place in ((owner, hidden), (stranger, {})):
        source = author.observe(**place)
        assert errors(source, author.claim(source, **place), data(retract(author, source))) == absent


def test_a_key_confined_to_a_subject_sees_the_standing_and_not_the_sources_beyond(owner):
    reader = owner.colleague(data_target_type="subject", data_target_id="kiln")
    source = owner.observe()
    root = owner.claim(source)
    witness = owner.observe("SECRET", subject_id="vault", ref="SECRET")
    bridge = owner.claim(root, subject_id="vault", statement="SECRET")
    against = owner.claim(witness, subject_id="vault", statement="SECRET")
    claim = owner.claim(bridge)
    data(cite(owner, claim, contradicts=[against]))
    assert reader.standing(claim) == ("disputed", "asserted")
    made = data(retract(owner, witness, reason="SECRET"))
    data(undo(owner, made))

    loop = cite(reader, root, supports=[claim])
    assert "cycle" in refusal(loop, 400)
    shown = json.dumps(answers(reader, source, claim)) + loop.text
    assert [
        word for word in ("SECRET", "vault", witness, bridge, against, made["retraction_id"]) if word in shown
    ] == []
    assert ids(data(reader.get(f"/v1/nodes/{source}/impact"))["nodes"]) == [source, root]
    assert data(reader.get(f"/v1/nodes/{source}/path", to=claim))["connection"] is None
    assert data(reader.get(f"/v1/claims/{claim}/explain"))["independent_origins"] == 0


def test_a_key_confined_to_no_project_neither_sees_nor_undoes_a_retraction_in_one(owner):
    reader = owner.colleague(data_target_type="project")
    project_id = owner.project("kiln/vault")
    owner.observe(ref="secret", project_id=project_id)
    made = data(retract(owner, source_ref="secret"))
    assert data(reader.get("/v1/retractions"))["retractions"] == []
    refusal(undo(reader, made), 404)
    data(undo(reader, data(retract(reader, reader.observe()))))


def test_a_private_claim_cannot_be_replaced_by_one_that_its_author_cannot_read(graph, operator, owner):
    old, new = (each.claim(each.observe(visibility="private")) for each in (owner.colleague(), owner))
    with pytest.raises(Invalid, match="superseded_by"):
        graph.write(
            operator, endings.supersede, old, endings.Supersession(expected_version=1, superseded_by=new)
        )


def test_the_auditors_view_reaches_private_evidence_and_says_so(owner):
    agent = owner.colleague()
    source = agent.observe(visibility="private")
    claim = agent.claim(source)
    walked = data(owner.get(f"/v1/nodes/{source}/impact", view="organization"))
    assert (ids(walked["nodes"]), walked["view"]) == ([source, claim], "organization")
    made = owner.post("/v1/retractions?view=organization", source_ref="firing-log", reason="Forged.")
    assert moves(made) == {claim: ("active", "unsupported")}
    assert data(agent.get("/v1/retractions"))["retractions"] == []
