from tests.client import data, refusal


def test_the_operator_can_release_a_path_that_was_taken_by_mistake(cli, owner, notes):
    squatter = owner.colleague()
    data(squatter.post("/v1/knowledge/index", space_id=squatter.space(visibility="private"), folder="notes"))
    binding = {"space_id": owner.space(), "name": "Notes", "folder": {"path": "notes"}}
    refusal(owner.post("/v1/sources", binding), 403)

    (held,) = cli.json("paths")["paths"]
    assert (held["path"], held["actor_id"]) == ("notes", squatter.principal_id)
    assert "0 paths taken" in cli.text("paths", "--release", held["id"])
    data(owner.post("/v1/sources", binding))
