import threading
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from claimgraph.api.settings import Settings
from claimgraph.graph.access.records import Organization
from claimgraph.graph.context import compiler
from claimgraph.graph.erasure.purging import PurgeOptions, purge
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.evidence.observations import NewObservation, observe
from claimgraph.graph.store.sqlite import engine
from tests.client import cited, connected, data, observation, refusal
from tests.clocks import this_moment
from tests.context.packs import compiled
from tests.erasure.traces import SECRET, files_holding, held, require_gone
from tests.servers import new_owner, run_command, serving_as_process
from tests.store.notes import Ledgered, add_notes


def purged(client, observation_id, query=""):
    return data(client.delete(f"/v1/observations/{observation_id}{query}"))


def test_a_purge_redacts_what_it_supports_and_reevaluates_the_rest(owner, graph):
    secret, other = owner.observe(SECRET, metadata={"who": "Quillfeather"}), owner.observe()
    direct = owner.claim(secret, other, statement="Quillfeather is in debt.", attribute="debt", value=4217)
    rival = owner.claim(other, statement="Nothing is owed.", attribute="debt", value=0)
    derived = owner.claim(direct, statement="Credit should be refused.")
    doubted = owner.claim(other, contradicts=[secret], statement="The books balance.")

    answer = purged(owner, secret)

    assert (answer["purged"], answer["already_purged"], answer["content_hash"]) == (True, False, None)
    assert answer["dependent_claims_redacted"] == 1
    assert [each["id"] for each in answer["erased"]["records"]] == [secret, direct]
    assert {each["id"] for each in answer["may_quote"]["records"]} == {derived, doubted}
    claim = data(owner.get(f"/v1/claims/{direct}"))
    assert (claim["status"], claim["version"], claim["claim"]) == (
        "revoked",
        2,
        "[redacted: purged evidence]",
    )
    assert [owner.standing(each)[0] for each in (rival, derived, doubted)] == [
        "active",
        "unsupported",
        "active",
    ]
    assert {each["id"] for each in answer["changes"]} == {rival, derived, doubted}
    require_gone(graph, owner.org_id)


def test_a_repeat_or_a_dry_run_changes_nothing(owner, graph):
    secret = owner.observe(SECRET)
    owner.claim(secret)
    before = data(owner.get("/v1/events"))["events"]
    assert purged(owner, secret, "?dry_run=true")["purged"] is False
    assert data(owner.get("/v1/events"))["events"] == before
    assert SECRET in held(graph, owner.org_id)

    purged(owner, secret)
    after = data(owner.get("/v1/events"))["events"]
    again = purged(owner, secret)
    assert (again["already_purged"], again["dependent_claims_redacted"]) == (True, 1)
    assert data(owner.get("/v1/events"))["events"] == after


def test_the_past_searches_and_manifests_show_it_redacted(owner, graph):
    secret = owner.observe(SECRET)
    claim = owner.claim(secret, statement="Quillfeather owes crowns.")
    context = compiled(owner, "crowns")
    assert data(owner.get("/v1/observations", q="Marrowby"))["observations"]
    assert data(owner.get("/v1/claims", q="Quillfeather"))["claims"]
    then = this_moment()

    # Through another opening of the store, as the command line would.
    graph.perform(graph.operator(owner.org_id), purge, secret, PurgeOptions())

    assert data(owner.get("/v1/observations", q="Marrowby"))["observations"] == []
    assert data(owner.get("/v1/claims", q="Quillfeather"))["claims"] == []
    assert compiled(owner, "crowns")["items"] == []
    (old,) = data(owner.get("/v1/observations", known_at=then))["observations"]
    assert (old["content"], old["content_hash"]) == ("[redacted]", None)
    assert owner.standing(claim, known_at=then)[0] == "active"
    manifest = data(owner.get(f"/v1/context/{context['context_id']}"))
    assert [item["claim"] for item in manifest["items"]] == ["[redacted: purged evidence]"]
    assert context["hash"] not in held(graph, owner.org_id)
    require_gone(graph, owner.org_id)


def test_a_context_that_was_chosen_before_a_purge_is_stored_without_the_text(owner, graph, operator):
    secret = owner.observe(SECRET)
    owner.claim(secret, statement=SECRET)
    request = compiler.ContextRequest(subject_id="kiln", task="crowns", max_tokens=2000)
    choice = graph.read(operator, compiler.choose, graph.index, request, None)
    purged(owner, secret)
    pack = graph.write(operator, compiler.record, choice)
    assert [item.claim for item in pack.items] == ["[redacted: purged evidence]"]
    assert choice.pack.hash not in held(graph, owner.org_id)


def test_a_titen_export_carries_no_text(owner):
    secret = owner.observe(SECRET)
    owner.claim(secret, statement=SECRET)
    purged(owner, secret)
    lines = "".join(owner.get("/v1/export", type=kind).text for kind in ("observations", "claims"))
    assert ["Quillfeather" in lines, '"revoked"' in lines, '"purged":true' in lines] == [False, True, True]


def test_a_retry_neither_shows_the_text_nor_stores_it_again(owner, graph):
    body, unrelated = observation(content=SECRET), observation()
    secret = data(owner.post("/v1/observations", body, key="one"))["observation_id"]
    kept = data(owner.post("/v1/observations", unrelated, key="two"))
    purged(owner, secret)
    assert "erased" in refusal(owner.post("/v1/observations", body, key="one"), 409)
    assert data(owner.post("/v1/observations", unrelated, key="two")) == kept
    require_gone(graph, owner.org_id)


def test_reasons_on_its_edges_go_too_and_a_second_purge_keeps_the_ledger_whole(owner, graph):
    secret, other = owner.observe(SECRET), owner.observe()
    claim = owner.claim(other, contradicts=[secret])
    resolution = {
        "expected_version": 1,
        "reason": "Quillfeather has paid.",
        "outcome": "uphold",
        "dismiss": [secret],
    }
    data(owner.post(f"/v1/claims/{claim}/resolve", resolution))
    purged(owner, secret)
    with graph.store.read(owner.org_id) as session:
        assert "Quillfeather" not in str(list(session.all_edges()))
    purged(owner, other)
    require_gone(graph, owner.org_id)


def test_scopes_ceilings_workspaces_and_sight_apply(owner, stranger):
    weak, reader = owner.colleague(max_trust="asserted"), owner.colleague()
    writer = owner.colleague()
    trusted = owner.observe(trust="verified")
    path = f"/v1/observations/{trusted}"
    refusal(owner.colleague(scopes=["observations:write"]).delete(path), 403)
    refusal(stranger.delete(path), 404)
    assert "ceiling" in refusal(weak.delete(path), 403)

    own = weak.observe(SECRET)
    claim = owner.claim(trusted, own)
    assert claim in refusal(weak.delete(f"/v1/observations/{own}"), 403)

    team = owner.workspace("Team", writer)
    owner.add_member(team, reader, "reader")
    shared = writer.observe(visibility="team", workspace_id=team)
    refusal(reader.delete(f"/v1/observations/{shared}"), 404)


def test_no_live_claim_rests_on_what_is_purged_while_sixteen_clients_cite_it(owner, graph):
    secret, citing = owner.observe(SECRET), threading.Barrier(17)

    def cite_until_refused(client):
        made = [owner.claim(secret, statement=f"Quillfeather {client}.")]
        citing.wait(60)
        while (
            answer := owner.consolidate(secret, statement=f"Quillfeather {client} {len(made)}.")
        ).is_success:
            made.append(data(answer)["claims"][0]["claim_id"])
        refusal(answer, 404)
        return made

    with ThreadPoolExecutor(16) as pool:
        clients = pool.map(cite_until_refused, range(16))
        citing.wait(60)
        count = purged(owner, secret)["dependent_claims_redacted"]
        made = [claim for claims in clients for claim in claims]
    assert count == len(made)
    assert data(owner.get("/v1/claims", status="active"))["claims"] == []
    require_gone(graph, owner.org_id)


def test_no_byte_of_it_is_left_in_the_folder_of_a_running_server(tmp_path):
    settings = Settings(data=tmp_path / "store")
    issued = new_owner(settings)
    with serving_as_process(settings) as server, connected(server.url, issued) as owner:
        for content in (SECRET, SECRET * 500):
            secret = data(owner.post("/v1/observations", observation(content=content), key=str(len(content))))
            claim = owner.claim(secret["observation_id"], statement=SECRET)
            for _ in range(20):
                data(owner.post(f"/v1/claims/{claim}/sources", sources=cited(supports=[owner.observe()])))
            assert files_holding(settings.folder, "Quillfeather")
            purged(owner, secret["observation_id"])
            assert files_holding(settings.folder, "Quillfeather") == []
            assert files_holding(settings.folder, secret["content_hash"]) == []
    assert run_command(settings, "backup", tmp_path / "after.gz").returncode == 0
    assert run_command(Settings(data=tmp_path / "copy"), "restore", tmp_path / "after.gz").returncode == 0
    assert run_command(Settings(data=tmp_path / "copy"), "verify").returncode == 0


def test_a_purge_is_not_acknowledged_while_a_reader_keeps_the_text(tmp_path, monkeypatch):
    with Settings(data=tmp_path).open_graph() as graph:
        operator, new = graph.operator(create=True), NewObservation(**observation(content=SECRET))
        secret = graph.write(operator, observe, new).observation_id
        monkeypatch.setattr(engine, "LOCK_TIMEOUT_SECONDS", 0.5)
        with graph.store.read(operator.org_id), pytest.raises(Unavailable, match="long read"):
            graph.perform(operator, purge, secret, PurgeOptions())
        monkeypatch.undo()
        assert files_holding(tmp_path, "Quillfeather")
        assert graph.perform(operator, purge, secret, PurgeOptions()).already_purged
        assert files_holding(tmp_path, "Quillfeather") == []


def test_rows_that_moved_between_pages_leave_no_copy_behind(tmp_path):
    chance = Random(1)
    with Settings(data=tmp_path).open_graph() as graph:
        org = Ledgered(graph.store, Organization.new_id())
        with org.writing() as tx:
            notes = add_notes(tx, 1000)
            for note in chance.choices(notes, k=3000):
                tx.change("note.changed", note.but(shelf="Quillfeather" * chance.choice([1, 10, 60, 150])))
        with org.writing() as tx:
            versions = tx.versions(*(note.id for note in notes))
            tx.emit("note.erased", notes[0], erase=[(each, each.record.but(shelf="")) for each in versions])
        assert files_holding(tmp_path, "Quillfeather")
        graph.store.scrub()
        assert files_holding(tmp_path, "Quillfeather") == []
