"""Evidence in a Space that is not a repository's project still moves."""

import pytest

from tests.client import data, refusal
from tests.formats.titen_lines import exported, header, imported, observation, renamed, send


def everything(client):
    return [line for kind in ("workspaces", "projects", "observations") for line in exported(client, kind)]


@pytest.mark.parametrize("visibility", ["private", "team", "organization"])
def test_an_area_moves_with_its_evidence_and_is_seen_no_more_widely(owner, stranger, visibility):
    workspace = owner.workspace("Studio", owner)
    area = {"evidence_policy": {"least_origins": 2}}
    for name in "Kiln", "Garden":
        space = owner.space(name=name, visibility=visibility, workspace_id=workspace, area=area)
        owner.observe(project_id=space, workspace_id=workspace, visibility=visibility)
    assert imported(owner, header(), *everything(owner)) == {}
    lines = renamed(everything(owner))
    assert imported(stranger, header(), *lines) == {"workspace": 1, "project": 2, "observation": 2}
    moved = data(stranger.get(f"/v1/spaces/{lines[1]['id']}", view="organization"))
    assert (moved["name"], moved["type"], moved["visibility"]) == ("Kiln", "area", visibility)
    assert (moved["reference"], moved["area"]["evidence_policy"]["least_origins"]) == (None, 2)


def test_shared_evidence_moves_without_showing_the_hidden_space_that_holds_it(owner, stranger):
    colleague = owner.colleague()
    colleague.observe(project_id=colleague.space(name="SECRET", visibility="private"))
    colleague.space(visibility="private")
    lines = renamed(everything(owner))
    assert "SECRET" not in str(lines)
    assert imported(stranger, *lines) == {"project": 1, "observation": 1}


def test_nothing_is_imported_into_a_hidden_space(owner):
    importer = owner.colleague(["import:write"])
    refusal(send(importer, observation(project_id=owner.space(visibility="private"))), 422)
