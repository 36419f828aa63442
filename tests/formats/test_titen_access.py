"""Import lets a key do nothing that the ordinary routes would refuse it."""

import pytest

from claimgraph.graph.store.records import new_id
from tests.client import Client, data, refusal
from tests.formats.titen_lines import (
    THEN,
    actor_map,
    claim,
    exported,
    fresh,
    header,
    imported,
    key,
    membership,
    observation,
    send,
    source,
    workspace,
)


@pytest.fixture
def importer(owner):
    return lambda *scopes, **fields: owner.colleague(["import:write", "export:read", *scopes], **fields)


def holder_of(secret, owner):
    return Client(owner.http, {"api_key": secret, "key_id": None, "org_id": None, "principal_id": None})


def test_an_imported_key_works_and_a_revoked_one_stays_revoked(owner):
    live, dead = fresh("titen_sk"), fresh("titen_sk")
    claim_id = owner.claim(owner.observe())
    imported(owner, header(), key(live), key(dead, revoked_at=THEN, last_used_at=THEN))
    assert holder_of(live, owner).standing(claim_id) == ("active", "asserted")
    refusal(holder_of(dead, owner).get("/v1/principal"), 401)
    assert [line["last_used_at"] for line in exported(owner, "keys", all=True) if line["revoked_at"]] == [
        THEN
    ]


def test_a_revoked_key_is_told_so_before_its_body_is_faulted(owner, importer):
    client = importer()
    imported(client, observation())
    data(owner.delete(f"/v1/keys/{client.key_id}"))
    refusal(send(client, {"type": "note"}), 401)


def test_keys_workspaces_and_memberships_need_their_own_scopes(importer):
    client = importer()
    for line, scope in [
        (key("s"), "keys:manage"),
        (workspace(), "workspaces:write"),
        (membership(client.principal_id, "reader"), "memberships:write"),
    ]:
        assert scope in refusal(send(client, header(), line), 403)


def test_an_imported_key_cannot_do_more_than_its_importer(importer):
    target = {"data_target_type": "subject", "data_target_id": "kiln"}
    client = importer("keys:manage", "claims:read", max_trust="asserted", **target)
    allowed = key(fresh("secret"), principal_id=client.principal_id, **target)
    for more in [
        {"scopes": "*"},
        {"max_trust": "verified"},
        {"principal_id": "owner"},
        {"data_target_type": "organization", "data_target_id": None},
    ]:
        refusal(send(client, header(), allowed | more), 403)
    assert imported(client, header(), allowed) == {"api_key": 1}


def test_a_role_can_only_be_imported_by_someone_who_could_grant_it(importer):
    agent = importer("memberships:write")
    refusal(send(agent, membership("me", "admin")), 404)
    admin = importer("memberships:write", "keys:manage", membership_role="admin")
    refusal(send(admin, header(), actor_map("ana"), membership("ana", "owner")), 403)
    assert imported(admin, header(), actor_map("ana"), membership("ana", "member")) == {"membership": 1}


def test_naming_another_author_or_decider_needs_keys_manage(importer):
    client = importer()
    refusal(send(client, header(), actor_map("owner"), observation()), 403)
    mine = {"actor_id": client.principal_id}
    seen, against = observation(**mine), observation(**mine)
    dismissed = source(against, "contradicts", dismissed={"actor_id": "owner"})
    mark = {"retraction_id": new_id("ret"), "actor_id": "owner", "reason": "No.", "retracted_at": THEN}
    for forged in [
        claim(seen, status="revoked", decided_by="owner", **mine),
        claim(sources=[source(seen), dismissed], **mine),
        observation(retractions=[mark], **mine),
    ]:
        assert "actor_map" in refusal(send(client, header(), seen, against, forged), 422)
    assert imported(client, header(), actor_map("owner", client.principal_id), observation())


def test_the_trust_ceiling_holds(owner, importer):
    client = importer(max_trust="asserted")
    verified = observation(id=owner.observe(trust="verified"))
    refusal(send(client, observation(trust="verified")), 403)
    refusal(send(client, claim(verified, trust="verified")), 403)
    dismissed = source(verified, "contradicts", dismissed={"actor_id": "me"})
    refusal(send(client, claim(sources=[source(verified), dismissed])), 403)
    hopeful = claim(verified, ceiling="verified")
    imported(client, hopeful)
    assert owner.standing(hopeful["id"]) == ("active", "asserted")
    assert imported(client, hopeful) == {}


def test_a_hidden_record_cannot_be_cited_or_guessed_at(owner, stranger, importer):
    client = importer("keys:manage")
    hidden, foreign = observation(visibility="private"), observation()
    imported(owner, hidden)
    imported(stranger, foreign)
    as_owner = [header(), actor_map("owner")]
    citing = [claim(each, visibility="private") for each in (hidden, foreign, observation())]
    assert len({refusal(send(client, *as_owner, line), 422) for line in citing}) == 1
    guesses = [hidden, hidden | {"content": "A guess."}, foreign]
    assert len({refusal(send(client, *as_owner, line), 409) for line in guesses}) == 1


def test_a_key_that_can_export_everything_can_move_private_records_page_by_page(owner):
    as_potter = [header(), actor_map("potter")]
    seen = observation(actor_id="potter", visibility="private")
    made = claim(seen, actor_id="potter", visibility="private")
    assert [bool(imported(owner, *as_potter, line)) for line in (seen, made, seen, made)] == [1, 1, 0, 0]
    assert "not everyone" in refusal(send(owner, claim(seen, visibility="private")), 400)


def test_writes_stay_inside_the_data_target_and_the_importers_workspaces(owner, importer):
    confined = importer(data_target_type="subject", data_target_id="glaze")
    refusal(send(confined, observation()), 404)
    assert imported(confined, observation(subject_id="glaze"))
    member, outsider = importer(), importer("memberships:write")
    team = {"visibility": "team", "workspace_id": owner.workspace("Studio", member)}
    refusal(send(outsider, observation(**team)), 404)
    assert imported(member, observation(**team))
    assert imported(owner, observation(**team)), "an owner could join the workspace anyway"
