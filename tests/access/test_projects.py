import pytest

from claimgraph.graph.spaces.projects import normalize
from tests.client import data, observation, refusal

PATH = "/v1/projects/resolve"


@pytest.mark.parametrize(
    ("reference", "name"),
    [
        ("https://GitHub.com/Acme/Kiln.git", "acme/kiln"),
        (" git@github.com:acme/kiln.git ", "acme/kiln"),
        ("http://git@www.github.com/acme/kiln//", "acme/kiln"),
        ("gitlab.com/acme/pots/kiln", "acme/pots/kiln"),
        ("https://git.example.org/acme/pots/kiln", "git.example.org/acme/pots/kiln"),
        ("acme.io/kiln", "acme.io/kiln"),
        ("Kiln", "kiln"),
    ],
)
def test_a_repository_has_one_name(reference, name):
    assert normalize(reference) == normalize(name) == name


@pytest.mark.parametrize(
    "reference",
    [
        *("acme/ki ln", "acme/kiln?a", "acme/kiln#a", "acme\\kiln", "/srv/kiln", "~/kiln", "C:/kiln"),
        *("ssh://git@github.com/acme/kiln", "https://ada:pw@github.com/acme/kiln", "github.com/acme"),
        *("a/b/c/d", "example.org/a/b/c/d", "acme//kiln", "acme/-kiln", "acme/" + "k" * 101, "acme/窯"),
    ],
)
def test_what_is_not_a_repository_is_refused(owner, reference):
    assert '"reference"' in refusal(owner.post(PATH, reference=reference, create=True), 400)


def test_a_project_is_created_only_on_request_and_with_the_scope(owner):
    resolver = owner.colleague(["projects:resolve"])
    refusal(owner.post(PATH, reference="acme/kiln"), 404)
    refusal(resolver.post(PATH, reference="acme/kiln", create=True), 404)
    made = data(owner.post(PATH, reference="acme/kiln", create=True), 201)
    assert (made["reference"], made["created"]) == ("acme/kiln", True)
    assert data(resolver.post(PATH, reference="github.com/Acme/Kiln"), 200) == made | {"created": False}


def test_another_organizations_project_looks_absent(owner, stranger):
    project_id = data(owner.post(PATH, reference="acme/kiln", create=True))["project_id"]
    refusal(stranger.post(PATH, reference="acme/kiln"), 404)
    refusal(stranger.post("/v1/observations", observation(project_id=project_id)), 404)
    refusal(stranger.consolidate(stranger.observe(), project_id=project_id), 404)
