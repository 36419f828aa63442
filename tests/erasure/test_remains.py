"""Text that an erasure leaves is named in its answer, and none slips in behind it."""

from claimgraph.api.settings import Settings
from claimgraph.graph import clock
from claimgraph.graph.erasure import backups
from claimgraph.graph.erasure.purging import PurgeOptions, purge
from claimgraph.graph.spaces.sources import syncing
from claimgraph.graph.system import backups as saving
from tests.cli.installed import CommandLine
from tests.client import data
from tests.erasure.acts import conversation, delete, ids, preview, told
from tests.erasure.traces import SECRET, require_gone
from tests.heads import head_of
from tests.spaces.bound import Bound


def branch(client, session, **fields):
    return data(client.post(f"/v1/sessions/{session}/branch", **fields))["id"]


def title(client, session):
    return data(client.get(f"/v1/sessions/{session}"))["title"]


def test_a_title_made_from_an_inbox_item_goes_from_every_branch_that_took_it(owner, graph):
    item = data(owner.post("/v1/inbox", text=SECRET))["id"]
    session = data(owner.post(f"/v1/inbox/{item}/dispatch", space_id=owner.space()))["session_id"]
    deepest, named = branch(owner, branch(owner, session)), branch(owner, session, title="Q")
    data(delete(owner, item))
    assert (title(owner, deepest), title(owner, named)) == ("[redacted]", "Q")
    require_gone(graph, owner.org_id)


def test_a_sessions_former_title_goes_from_its_branch(owner, graph):
    session = data(owner.post("/v1/sessions", space_id=owner.space(), title=SECRET))["id"]
    branch(owner, session)
    data(owner.patch(f"/v1/sessions/{session}", expected_version=1, title="Debts"))
    data(delete(owner, session))
    require_gone(graph, owner.org_id)


def test_a_request_to_approve_a_claim_may_quote_it(owner):
    secret = owner.observe(SECRET, trust="verified")
    asked = owner.colleague().post("/v1/approvals/claims", claim_id=owner.claim(secret), consequence=SECRET)
    assert ids(preview(owner, secret)["may_quote"]) == {data(asked)["id"]}


def test_feedback_may_quote_its_context(owner):
    space = owner.space()
    contexts = [told(owner, space, task)["context_id"] for task in (SECRET, "Another task")]
    given = [data(owner.post(f"/v1/context/{each}/feedback", outcome="used")) for each in contexts]
    assert ids(preview(owner, contexts[0])["may_quote"]) == {given[0]["feedback_id"]}


def test_a_link_may_quote_its_resource(owner):
    resource = data(owner.post("/v1/resources", name="Quillfeather", kind="person"))["id"]
    link = data(owner.post(f"/v1/resources/{resource}/relationships", space_id=owner.space()))["id"]
    assert ids(preview(owner, resource)["may_quote"]) == {link}


def test_a_backup_from_before_a_message_was_cited_holds_the_observations_text(owner, graph, tmp_path):
    _, message = conversation(owner, owner.space(), SECRET)
    operator = graph.operator(owner.org_id)
    head = head_of(graph, owner.org_id)
    graph.perform(operator, backups.note, tmp_path / "monday.gz", clock.now(), head.sequence)
    cited = data(owner.post(f"/v1/messages/{message}/cite"))["observation_id"]
    assert len(preview(owner, cited)["backups"]) == 1


def test_a_restored_store_names_the_backup_that_it_came_from_and_never_removes_it(empty_store, tmp_path):
    cli = CommandLine(empty_store)
    file, by_command = tmp_path / "monday.gz", Settings(data=tmp_path / "by-command")
    (tmp_path / "table.csv").write_text("claim,evidence,relation\nA debt stands.,Crowns are owed.,supports\n")
    cli.text("org", "create", "Test")
    cli.text("import", tmp_path / "table.csv")
    claim = cli.json("claims")["claims"][0]["claim_id"]
    cli.text("backup", file)
    CommandLine(by_command).text("restore", file)
    by_route = saving.restore(tmp_path, saving.RestoreRequest(name=file.name, into="by-route"))

    for store in by_command, Settings(data=by_route.data_folder):
        assert str(file) in CommandLine(store).text("delete", claim)
        with store.open_graph() as graph:
            operator = graph.operator(*graph.store.organizations())
            assert graph.perform(operator, backups.expire, "9999", dry_run=False) == []
    assert file.exists()


def test_a_sync_that_ends_just_after_a_purge_keeps_no_text_in_its_reply(owner, graph, notes):
    (notes / "debts.txt").write_text(SECRET)
    bound, operator = Bound(owner, folder={"path": "notes"}), graph.operator(owner.org_id)
    bound.sync()
    secret = bound.saying("Quillfeather")["observation_id"]
    (notes / "debts.txt").write_text("Nothing is owed.")

    def overtaken(errand):
        finish = errand.finish

        def purge_first(*arguments):
            graph.perform(operator, purge, secret, PurgeOptions())
            return finish(*arguments)

        errand.finish = purge_first
        return syncing.sync(errand, bound.id)

    assert "Quillfeather" not in repr(graph.perform(operator, overtaken))
