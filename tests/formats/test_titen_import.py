"""POST /v1/import: what is stored, what is skipped and what is refused."""

from contextlib import contextmanager
from hashlib import sha256
from unittest.mock import Mock

import pytest

from claimgraph.graph.formats.titen.importing import import_request, read_request
from claimgraph.graph.store.records import new_id
from tests.client import data, refusal
from tests.formats.titen_lines import (
    THEN,
    actor_map,
    as_text,
    claim,
    exported,
    fresh,
    header,
    ids,
    imported,
    key,
    membership,
    observation,
    project,
    replaced,
    send,
    source,
    workspace,
)


def test_records_keep_their_ids_and_times_whatever_their_order(owner):
    space, team = project(), workspace()
    place = {"project_id": space["id"], "workspace_id": team["id"]}
    seen = observation(**place)
    made = claim(seen, status="revoked", version=2, **place)
    response = send(owner, header(), made, seen, space, team)
    counts = {"workspace": 1, "project": 1, "observation": 1, "claim": 1, "claim_source": 1}
    zeros = dict.fromkeys(["api_key", "membership", "enrichment", "enrichment_commit", "enrichment_link"], 0)
    assert data(response, 200) == {
        "format_version": 4,
        "received": counts | zeros,
        "inserted": counts | zeros,
    }
    assert response.json()["meta"]["atomic"] is True
    stored = data(owner.get(f"/v1/claims/{made['id']}"))
    assert (stored["status"], stored["version"], stored["created_at"]) == ("revoked", 2, THEN)
    events = [(event["kind"], event["payload"]) for event in data(owner.get("/v1/events"))["events"]]
    assert events == [("observation.imported", {}), ("claim.imported", {})]


def test_a_request_is_stored_in_id_order_with_replacements_first(owner):
    seen = observation()
    a, b, c = sorted((claim(seen) for _ in range(3)), key=lambda line: line["id"])
    imported(owner, c, replaced(a, by=b), b, seen)
    assert [each["claim_id"] for each in data(owner.get("/v1/claims"))["claims"]] == ids([b, a, c])


def test_standing_is_recomputed_and_the_same_lines_are_still_skipped(owner):
    mark = {
        "retraction_id": new_id("ret"),
        "actor_id": "owner",
        "reason": "Faulty probe.",
        "retracted_at": THEN,
    }
    good, bad, gone = observation(), observation(), observation(retractions=[mark])
    contradicted = claim(good, contradicts=[bad])
    claims = [contradicted, claim(contradicted), claim(gone), claim(good, status="disputed")]
    claims += [claim(good, attribute="cone", value=value) for value in (8, 9)]
    lines = [header(), good, bad, gone, *claims]
    assert imported(owner, *lines)["claim"] == 6
    statuses = ["disputed", "disputed", "unsupported", "active", "disputed", "disputed"]
    assert [owner.standing(each)[0] for each in ids(claims)] == statuses
    assert imported(owner, *lines, *lines) == {}


def test_a_line_that_is_repeated_in_one_request_is_stored_once(owner):
    seen = observation()
    assert "Line 2" in refusal(send(owner, seen, seen | {"content": "Other."}), 409)
    assert imported(owner, seen, seen) == {"observation": 1}


def test_an_observation_from_a_retracted_source_supports_nothing(owner):
    owner.observe(ref="log")
    data(owner.post("/v1/retractions", source_ref="log", reason="Faulty probe."))
    made = claim(seen := observation())
    imported(owner, seen, made)
    assert owner.standing(made["id"]) == ("unsupported", "unverified")
    assert imported(owner, seen, made) == {}


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"statement": "No."}, "statement"),
        ({"status": "revoked"}, "status"),
        ({"trust": "unverified"}, "trust"),
    ],
)
def test_other_content_under_a_stored_id_is_a_conflict(owner, change, field):
    made = claim(seen := observation())
    imported(owner, seen, made)
    assert f'differs in "{field}"' in refusal(send(owner, observation(), made | change), 409)
    assert ids(exported(owner, "observations")) == [seen["id"]]


@pytest.mark.parametrize("rivalry", [{}, {"attribute": "cone", "value": 8}])
def test_an_id_of_another_organization_is_a_conflict_and_nothing_is_stored(owner, stranger, rivalry):
    taken = observation(id=fresh("z"))
    imported(stranger, taken)
    mine = observation()
    refusal(send(owner, mine, taken, claim(mine, **rivalry)), 409)
    refusal(owner.get(f"/v1/observations/{mine['id']}"), 404)
    assert imported(owner, mine) == {"observation": 1}


def test_a_missing_dependency_is_named_by_type_and_never_by_id(owner):
    seen, absent = observation(), claim()
    for line, field, needed in [
        (observation(workspace_id="ws_absent"), "workspace_id", "workspace"),
        (observation(project_id="project_absent"), "project_id", "project"),
        (observation(actor_id="absent"), "actor_id", "actor_mapping"),
        (claim(observation(id="obs_absent")), "sources[0].observation_id", "observation"),
        (claim(seen, contradicts=[absent]), "sources[1].claim_id", "claim"),
        (replaced(claim(seen), by=absent), "superseded_by", "claim"),
    ]:
        response = send(owner, header(), seen, line)
        assert refusal(response, 422).startswith("Line 3: ")
        meta = response.json()["meta"]
        assert (meta["record_type"], meta["field"], meta["dependency_type"]) == (line["type"], field, needed)
        assert "absent" not in response.text
    assert exported(owner, "observations") == []


def test_a_claim_meets_the_rules_of_any_claim(owner):
    seen, private, purged = observation(), observation(visibility="private"), observation(purged=True)
    elsewhere, recalled = observation(subject_id="glaze"), observation(source_type="recalled")
    a, b = claim(seen), claim(seen)
    middle = claim(seen, a)
    for lines, words in [
        ([claim(contradicts=[seen])], "at least one supporting source"),
        ([claim(seen, seen)], "repeats an earlier source"),
        ([claim(seen, trust="verified")], "may not exceed"),
        ([claim(seen, trust="policy_approved")], "only an approval"),
        ([claim(private)], "at least as visible"),
        ([claim(elsewhere)], "another subject"),
        ([claim(recalled)], "recalled"),
        ([claim(purged)], "was purged"),
        ([claim(seen, visibility="team")], '"workspace_id" is required'),
        ([claim(seen, valid_to=THEN)], '"valid_to" must be later'),
        ([claim(seen, status="superseded")], "exactly when"),
        ([claim(seen, superseded_by=a["id"]), a], "exactly when"),
        ([replaced(claim(seen, kind="decision"), by=a), a], "same kind"),
        ([replaced(a, by=b), replaced(b, by=a)], "leads back"),
        ([replaced(a, by=b), b | {"sources": [source(a)]}], "rests on the claim"),
        ([replaced(a, by=b), middle, b | {"sources": [source(middle)]}], "rests on the claim"),
        ([a | {"sources": [source(b)]}, b | {"sources": [source(a)]}], "support itself"),
        ([a | {"sources": [source(seen), source(a, "contradicts")]}], "another claim"),
    ]:
        assert words in refusal(
            send(owner, header(), seen, private, purged, elsewhere, recalled, *lines), 400
        )
    assert exported(owner, "observations") == []


def test_claims_may_contradict_each_other(owner):
    seen = observation()
    a, b = claim(seen), claim(seen)
    a["sources"].append(source(b, "contradicts"))
    b["sources"].append(source(a, "contradicts"))
    resting = [claim(a), claim(b)]
    imported(owner, seen, a, b, *resting)
    assert {owner.standing(each)[0] for each in ids([a, b, *resting])} == {"disputed"}


def test_a_claim_that_expired_before_its_window_opened_is_accepted(owner):
    seen = observation()
    assert imported(owner, seen, claim(seen, status="expired", valid_to="2020-01-01"))["claim"] == 1


def test_a_purged_observation_leaves_no_hash(owner):
    digest = sha256(b"secret").hexdigest()
    purged = observation(content=f"[redacted sha256:{digest}]", content_hash=digest)
    imported(owner, purged, claim(purged, status="revoked"))
    stored = data(owner.get(f"/v1/observations/{purged['id']}"))
    assert (stored["purged"], stored["content"], stored["content_hash"]) == (True, "[redacted]", None)
    assert imported(owner, purged, *exported(owner, "observations")) == {}


def test_text_that_only_looks_like_the_purge_marker_is_kept(owner):
    content = f"[redacted sha256:{'0' * 64}]"
    seen = observation(content=content, content_hash=sha256(content.encode()).hexdigest())
    imported(owner, seen)
    assert data(owner.get(f"/v1/observations/{seen['id']}"))["content"] == content


def test_a_malformed_line_is_named_with_its_field(owner):
    bare = {name: value for name, value in claim(observation()).items() if name != "enrichments"}
    for lines, words in [
        ([header(5)], 'Line 1: Field "format_version" must be at most 4.'),
        ([claim(observation()) | {"version": 2**32}], '"version" must be at most 2,147,483,648.'),
        ([header("4")], 'Line 1: Field "format_version" must be an integer.'),
        ([{"type": "note"}], 'Line 1: Field "type" must be one of'),
        ([[]], "Line 1: The line must be a JSON object."),
        ([observation(), observation(content=None)], 'Line 2: Field "content" is required.'),
        ([observation(content="\ud800")], "lone surrogate"),
        ([observation(content_hash="0" * 64)], '"content_hash" does not match'),
        ([observation(ingested_at="2026-02-30T00:00:00.000Z")], '"ingested_at" must be an ISO 8601 time'),
        ([observation(id="unfinished_restore")], '"id" must not begin with'),
        ([observation(dry_run=True)], '"dry_run" is not supported'),
        ([header(3), bare], 'Line 2: Field "enrichments" is required.'),
        ([header(3), key("s")], "format version 4"),
        ([header(), key("s", grants=[])], '"grants" is not supported'),
        ([header(), key("s", scopes="claims:read flying")], "unknown scope"),
        ([observation() for _ in range(2001)], "at most 2,000 records"),
        ([], "empty"),
    ]:
        assert words in refusal(send(owner, *lines), 400)


def test_fields_that_are_not_kept_are_named(owner):
    seen = observation(colour="red")
    response = send(owner, header(), seen, claim(seen, enrichments=[{"model": "m"}]))
    assert response.json()["meta"]["ignored_fields"] == ["colour", "enrichments"]


def test_a_retry_with_an_idempotency_key_gets_the_first_answer(owner):
    seen = observation()
    first, second = (send(owner, seen, headers={"idempotency-key": "once"}) for _ in range(2))
    assert data(second) == data(first)
    assert second.json()["meta"]["replayed"] is True


def test_version_1_gives_every_record_to_the_importer(owner):
    imported(owner, observation(actor_id="potter"))
    assert [line["actor_id"] for line in exported(owner, "observations")] == ["owner"]


def test_authors_are_mapped_by_the_organization_of_their_header(owner):
    first, second = observation(actor_id="potter"), observation(actor_id="potter")
    maps = [actor_map("potter", "ana"), actor_map("potter", "ben", org_id="org_other")]
    imported(owner, header(), first, header(org_id="org_other"), second, *maps)
    authors = {line["id"]: line["actor_id"] for line in exported(owner, "observations")}
    assert authors == {first["id"]: "ana", second["id"]: "ben"}


def test_unused_and_contradictory_maps_are_refused(owner):
    lines = [header(), observation(actor_id="potter"), actor_map("potter")]
    assert "Line 4" in refusal(send(owner, *lines, actor_map("nobody")), 400)
    assert "Line 4" in refusal(send(owner, *lines, actor_map("potter", "ana")), 409)


def test_a_role_that_is_already_held_is_skipped_and_another_is_a_conflict(owner):
    assert imported(owner, header(), membership("owner", "owner")) == {}
    assert "already a member" in refusal(send(owner, header(), membership("owner", "reader")), 409)


def test_a_name_reference_or_secret_under_another_id_is_a_conflict(owner):
    secret = fresh("titen_sk")
    for make in workspace, project, lambda: key(secret):
        refusal(send(owner, header(), make(), make()), 409)
        imported(owner, header(), make())
        refusal(send(owner, header(), make()), 409)


def test_a_request_makes_as_many_store_calls_whatever_its_size(graph, operator, monkeypatch):
    write, sessions = graph.store.write, []

    @contextmanager
    def watched(*arguments, **options):
        with write(*arguments, **options) as session:
            sessions.append(Mock(wraps=session, head=session.head))
            yield sessions[-1]

    monkeypatch.setattr(graph.store, "write", watched)
    for size in 2, 40:
        lines = [header()]
        for _ in range(size):
            seen, name = observation(), fresh("name")
            new = claim(seen, attribute=f"cone of {size}", value=name)
            lines += [key(name, last_used_at=THEN), workspace(name), project(name), seen, new]
            lines += [actor_map(name), membership(name, "member"), replaced(claim(seen), by=new)]
        graph.write(operator, import_request, read_request(operator, as_text(lines).encode()))
    small, large = (len(session.method_calls) for session in sessions)
    assert 0 < small == large < 20


def test_an_imported_retraction_covers_later_arrivals_and_can_be_undone(owner):
    mark = {"retraction_id": new_id("ret"), "actor_id": "owner", "reason": "Faulty.", "retracted_at": THEN}
    gone = [observation(source_ref=ref, retractions=[mark | {"whole_source": True}]) for ref in ("a", "b")]
    for line in gone:
        data(send(owner, line))
    later = owner.claim(owner.observe(ref="b"))
    assert owner.standing(later)[0] == "unsupported"
    assert data(owner.post(f"/v1/retractions/{mark['retraction_id']}/undo"))["observations"] == 3
    assert owner.standing(later)[0] == "active"
