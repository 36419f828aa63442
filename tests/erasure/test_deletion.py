import pytest

from tests.cli.installed import CommandLine
from tests.client import data, refusal
from tests.erasure.acts import artifact, conversation, delete, ids, preview, remembered, told
from tests.erasure.traces import SECRET, require_accounted_for
from tests.spaces.knowledge import index


def trash(client):
    return [each["id"] for each in data(client.get("/v1/trash"))["items"]]


def restore(client, record_id):
    return client.post(f"/v1/trash/{record_id}/restore")


def test_a_preview_shows_only_what_the_caller_can_see(owner):
    source, colleague = owner.observe(), owner.colleague()
    direct = owner.claim(source)
    derived = owner.claim(direct, statement="The glaze matures.")
    hidden = colleague.claim(source, statement="Mine.", visibility="private")
    seen = preview(owner, source)
    assert seen["allowed"] == ["unlink", "trash", "secure"]
    assert ids(seen["dependants"]) == {direct, derived}
    assert (ids(seen["erased"]), ids(seen["may_quote"])) == ({source, direct}, {derived})
    assert hidden in ids(preview(colleague, source)["erased"])
    refusal(owner.get(f"/v1/nodes/{hidden}/deletion"), 404)


def test_a_mode_that_does_not_fit_is_refused_with_those_that_do(owner):
    claim = owner.claim(owner.observe())
    assert "It allows unlink, secure." in refusal(delete(owner, claim, "trash"), 400)


@pytest.mark.parametrize("mode", ["unlink", "trash", "secure"])
def test_a_dry_run_reports_and_changes_nothing(owner, mode):
    source = owner.observe()
    derived = owner.claim(owner.claim(source), statement="The glaze matures.")
    before = data(owner.get("/v1/events"))["events"]
    assert derived in [each["id"] for each in data(delete(owner, source, mode, dry_run=True))["changes"]]
    assert data(owner.get("/v1/events"))["events"] == before


def test_unlinking_withdraws_a_source_and_leaves_it_in_force(owner):
    source, other = owner.observe(), owner.observe()
    rests, doubted = owner.claim(source), owner.claim(other, contradicts=[source])
    data(delete(owner, source, "unlink"))
    assert [owner.standing(each)[0] for each in (rests, doubted)] == ["unsupported", "active"]
    assert owner.standing(owner.claim(source, statement="Anew."))[0] == "active"


def test_an_observation_in_the_trash_is_out_of_force_lists_and_search_until_restored(owner, graph):
    source = owner.observe(SECRET)
    claim = owner.claim(source)

    def found():
        lists = (data(owner.get("/v1/observations", **query)) for query in ({}, {"q": "crowns"}))
        return [len(each["observations"]) for each in lists], owner.standing(claim)[0], trash(owner)

    data(delete(owner, source, "trash"))
    assert found() == ([0, 0], "unsupported", [source])
    data(restore(owner, source))
    assert found() == ([1, 1], "active", [])
    refusal(restore(owner, source), 409)
    require_accounted_for(graph, owner.org_id)


def test_what_was_already_retracted_or_archived_stays_so_when_restored(owner):
    source = owner.observe()
    claim, memory = owner.claim(source), remembered(owner, owner.space(), SECRET)["id"]
    data(owner.post("/v1/retractions", observation_ids=[source], reason="Wrong."))
    data(delete(owner, memory, "archive"))
    for each in (source, memory):
        owner.observe()
        data(delete(owner, each, "trash"))
        assert trash(owner) == [each]
        data(restore(owner, each))
    assert owner.standing(claim)[0] == "unsupported"
    assert data(owner.get(f"/v1/memories/{memory}"))["status"] == "archived"


def test_each_type_that_has_a_trash_leaves_its_list_and_comes_back(owner, notes):
    space = owner.space()
    (notes / "debts.md").write_text("Crowns are owed.")
    made = {
        "memories": remembered(owner, space, SECRET)["id"],
        "knowledge": index(owner, space)["added"][0],
        "sessions": conversation(owner, space, "Hello.")[0],
        "inbox": data(owner.post("/v1/inbox", text="Buy clay."))["id"],
        "resources": data(owner.post("/v1/resources", name="Manual", kind="book"))["id"],
        "artifacts": artifact(owner, "1,2", space_id=space),
    }

    def listed():
        return [len(data(owner.get(f"/v1/{path}"))["items"]) for path in made], len(
            told(owner, space)["items"]
        )

    for each in made.values():
        data(delete(owner, each, "trash"))
    assert (listed(), trash(owner)) == (([0] * 6, 0), list(made.values()))
    assert "in the trash" in refusal(owner.post(f"/v1/memories/{made['memories']}/accept"), 409)
    for each in made.values():
        data(restore(owner, each))
    assert (listed(), trash(owner)) == (([1] * 6, 2), [])


def test_a_types_own_guards_hold_and_erasing_needs_more(owner):
    space = owner.space()
    _, said = conversation(owner, space, SECRET)
    tidy = owner.colleague(["deletions:write"])
    assert "creator" in refusal(delete(tidy, space, "archive"), 403)
    assert "deletions:erase" in refusal(delete(tidy, said), 403)
    assert "author" in refusal(delete(owner.colleague(["deletions:write", "deletions:erase"]), said), 403)
    data(delete(owner, space, "archive"))
    assert data(owner.get(f"/v1/spaces/{space}"))["status"] == "archived"


def test_the_command_previews_with_the_backups_that_hold_it_and_then_deletes(empty_store, tmp_path):
    cli = CommandLine(empty_store)
    (tmp_path / "table.csv").write_text("claim,evidence,relation\nA debt stands.,Crowns are owed.,supports\n")
    cli.text("org", "create", "Test")
    cli.text("backup", tmp_path / "before.gz")
    cli.text("import", tmp_path / "table.csv")
    cli.text("backup", tmp_path / "holding.gz")
    claim = cli.json("claims")["claims"][0]["claim_id"]
    source = cli.json("lineage", claim)["nodes"][1]["id"]

    shown = cli.text("delete", source)
    assert ["holding.gz" in shown, "before.gz" in shown, claim in shown] == [True, False, True]
    assert "importing its file again" in shown
    assert "active, asserted -> unsupported" in cli.text("delete", source, "--mode", "trash")
    assert source in cli.text("trash")
    assert "erased for good" in cli.text("delete", source, "--mode", "secure")
    assert "empty" in cli.text("trash")
