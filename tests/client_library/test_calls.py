"""Each runs four ways: blocking and awaited, against a server and in this process."""

import json
from datetime import UTC, datetime, timedelta, timezone
from xml.etree import ElementTree

import networkx
import pytest

from claimgraph.api.client import Conflict, Invalid, NotFound, Source, asking
from claimgraph.graph.audit.bundle_format import Bundle, checkpoint_in, parse, verify_bundle
from claimgraph.graph.audit.signing import parse_public_key
from tests.client import data
from tests.client_library.records import claim, observe, readings
from tests.formats import titen_lines


def test_what_is_observed_and_claimed_is_compiled_and_explained(client, owner):
    seen = observe(client, source=Source(type="tool", ref="firing-log"), trust="verified")
    made = claim(client, supports=seen, attribute="cone", value=8)
    pack = client.compile("How hot does the kiln get?", subject_id="kiln")
    assert [(item.claim_id, item.trust) for item in pack.items] == [(made.claim_id, "verified")]
    assert [origin.ref for origin in client.why(pack.items[0]).origins] == ["firing-log"]
    assert client.evidence(made).evidence.supporting[0].content == client.get_observation(seen).content
    assert client.feedback(pack, "useful", claim=made).claim_id == made.claim_id
    assert [told.context_id for told in client.told(claim=made)] == [client.manifest(pack).context_id]
    assert data(owner.get(f"/v1/claims/{made.claim_id}"))["value"] == client.get_claim(made).value == 8


def test_a_dispute_is_listed_and_resolved(client):
    made, against = claim(client, supports=observe(client)), observe(client, "It stalled.")
    assert client.cite(made, contradicts=[against]).status == "disputed"
    assert client.withdraw(made, contradicts=against, reason="Wrong kiln.", dry_run=True).status == "active"
    (dispute,) = client.disputes()
    assert client.resolve(dispute, reject=True, reason="It did.", dry_run=True).status == "revoked"
    assert client.resolve(dispute, dismiss=against, reason="Another kiln.").status == "active"
    assert "Another kiln." in [moment.reason for moment in client.history(made)]


def test_a_retraction_is_foreseen_made_and_undone(client):
    seen = observe(client)
    resting = claim(client, "It fires stoneware.", supports=claim(client, supports=seen.observation_id))
    assert client.what_if("log").counts["falls"] == len(client.retract(seen, dry_run=True).changes) == 2
    retraction = client.retract(source_ref="log", reason="Forged.")
    assert client.get_claim(resting).status == "unsupported"
    client.undo(retraction, reason="It was not.")
    assert client.get_claim(resting).status == "active"


def test_a_claim_is_ended_at_the_version_held_or_else_the_current_one(client):
    seen = observe(client)
    old, older, new = (claim(client, f"It reaches cone {n}.", supports=seen) for n in (7, 6, 8))
    assert client.supersede(old, by=new, reason="Refired.").superseded_by == new.claim_id
    assert client.expire(older, reason="No longer.").status == "expired"
    with pytest.raises(Conflict):
        client.revoke(older, reason="Never was.")
    assert client.revoke(older.claim_id, reason="Never was.").status == "revoked"


def test_a_list_is_followed_across_its_pages_up_to_its_limit(client):
    stored = [each.observation_id for each in readings(client, 230)]
    assert [each.observation_id for each in client.observations()] == stored
    for limit in (3, 100, 101, 5000):
        assert [each.observation_id for each in client.observations(limit=limit)] == stored[:limit]
    events = list(client.events(kind="observation.appended"))
    assert [event.resource_id for event in events] == stored
    assert [event.resource_id for event in client.events(after=events[9].id)] == stored[10:]
    assert [each.content for each in client.observations("reading 17", limit=1)] == ["Reading 17"]


def test_a_refusal_has_the_servers_message_and_code(client, owner):
    with pytest.raises(NotFound) as raised:
        client.why("claim_0")
    error = owner.get("/v1/claims/claim_0/explain").json()["error"]
    assert (raised.value.code, str(raised.value)) == (error["code"], error["message"])
    assert raised.value.details["request_id"].startswith("req_")


def test_a_misspelt_field_is_refused_even_where_the_route_would_skip_it(client):
    with pytest.raises(Invalid, match='"visibilty" is not supported'):
        observe(client, visibilty="organization")
    assert list(client.observations()) == []


def test_text_stays_text_in_paths_and_queries(client):
    made = claim(client, supports=observe(client))
    awkward = ["a/b", "..", ".", "a?limit=1", "a#b", "a&kind=x", "100%", "%2F", "a+b c", "窯\r\n", "{id}"]
    for text in [*awkward, f"{made.claim_id}/evidence", f"../claims/{made.claim_id}", f"{made.claim_id}?"]:
        with pytest.raises(NotFound, match="The record was not found"):
            client.get_claim(text)
        observe(client, text, subject_id=text)
        assert [each.content for each in client.observations(subject_id=text)] == [text]
    for unsendable in ("", "\0", "\ud800", None, 7):
        with pytest.raises(Invalid, match="id"):
            client.get_claim(unsendable)


def test_a_time_may_be_a_datetime_with_a_zone(client):
    noon = datetime(2026, 3, 4, 12, tzinfo=timezone(timedelta(hours=2)))
    assert observe(client, occurred_at=noon).occurred_at == "2026-03-04T10:00:00.000Z"
    assert claim(client, supports=observe(client), valid_from=noon).valid_from == "2026-03-04T10:00:00.000Z"
    assert list(client.observations(known_at=noon)) == []
    with pytest.raises(Invalid, match="needs a time zone"):
        observe(client, occurred_at=datetime.now(UTC).replace(tzinfo=None))


def test_others_private_records_need_the_organization_view(client, owner):
    hidden = owner.colleague().observe(visibility="private")
    assert list(client.observations()) == []
    assert [each.observation_id for each in client.using(view="organization").observations()] == [hidden]


def test_a_key_of_the_callers_own_makes_a_write_happen_once(client):
    once = client.using(idempotency_key="firing-32")
    assert observe(once) == observe(once) != observe(client)


def test_a_walk_is_a_whole_networkx_graph_that_draws_itself(client, monkeypatch):
    monkeypatch.setattr(asking, "LARGEST_WALK", 2)
    seen, against = observe(client, "<script>It bent.</script>"), observe(client)
    base = claim(client, supports=seen, contradicts=against)
    top = claim(client, "It fires stoneware.", supports=base)
    lineage = client.lineage(top)
    assert set(lineage.edges(data="relation")) == {
        (seen.observation_id, base.claim_id, "supports"),
        (against.observation_id, base.claim_id, "contradicts"),
        (base.claim_id, top.claim_id, "supports"),
    }
    assert (lineage.graph["truncated"], client.lineage(top, limit=3).graph["truncated"]) == (False, True)
    assert networkx.descendants(client.impact(seen), seen.observation_id) == {base.claim_id, top.claim_id}

    def drawn(network):
        return " ".join(ElementTree.fromstring(network._repr_svg_()).itertext())

    assert "<script>It bent.</script>" in drawn(lineage)
    part = lineage.subgraph([base.claim_id, against.observation_id]).copy()
    part.add_edge(base.claim_id, "My own note")
    assert ("My own note" in drawn(part), "stoneware" in drawn(part)) == (True, False)


def test_a_bundle_checks_against_the_public_key(client, owner):
    made = claim(client, supports=observe(client))
    checked = verify_bundle(
        parse(Bundle, client.bundle(made), "it"), parse_public_key(client.public_key(), "it")
    )
    assert (checked.intact, checked.records) == (True, 2)
    assert checkpoint_in(client.checkpoint(), "it").org_id == owner.org_id


def test_an_export_gives_every_page_in_an_order_that_imports(client):
    claim(client, supports=readings(client, 5))
    pages = list(client.export(limit=2))
    headers = [json.loads(page.splitlines()[0]) for page in pages]
    assert [each["count"] for each in headers if each["record_type"] == "observations"] == [2, 2, 1]
    assert client.call("transfer.import", pages[-1]).received.claim == 1


def test_the_stream_gives_what_happened_and_then_what_happens(client):
    before, events = observe(client), client.follow(kind="observation.appended")
    assert next(events).resource_id == before.observation_id
    after = observe(client)
    assert next(events).resource_id == after.observation_id
    with pytest.raises(Invalid, match="does not name an event"):
        next(client.follow(cursor="nowhere"))


def test_an_imported_claim_is_cited_as_a_claim_whatever_its_id(client, owner):
    seen = titen_lines.observation(actor_id=owner.principal_id)
    theirs = titen_lines.claim(seen, id=titen_lines.fresh("belief"), actor_id=owner.principal_id)
    titen_lines.imported(owner, seen, theirs)
    as_claim, as_node = client.get_claim(theirs["id"]), client.why(theirs["id"]).nodes[0]
    for statement, support in {"It fires stoneware.": as_claim, "It fires porcelain.": as_node}.items():
        assert theirs["id"] in client.lineage(claim(client, statement, supports=support))
