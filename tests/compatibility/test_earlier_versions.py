"""Every claimgraph opens, whole, the store and the backup that each version before it wrote."""

import gzip
import json
from contextlib import closing
from dataclasses import asdict

import pytest

from claimgraph.graph.formats.backup.archive import FORMAT_VERSION, Archive
from claimgraph.graph.formats.backup.restoring import restore
from claimgraph.graph.formats.backup.saving import back_up
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.protocol import SCHEMA_VERSION
from tests.compatibility.replaying import ANSWERS, BACKUP, HERE, answer, served, unpacked_store

FIXTURES = sorted(HERE.glob("schema-*"))
each_version = pytest.mark.parametrize("fixture", FIXTURES, ids=lambda fixture: fixture.name)


def as_far_as_recorded(given, recorded):
    """A later version may add fields to an answer, and nothing else."""
    if isinstance(given, dict) and isinstance(recorded, dict):
        return {name: as_far_as_recorded(given[name], recorded[name]) for name in given if name in recorded}
    if isinstance(given, list) and isinstance(recorded, list) and len(given) == len(recorded):
        return list(map(as_far_as_recorded, given, recorded))
    return given


def assert_whole(settings, fixture, tmp_path):
    recorded = json.loads(gzip.decompress((fixture / ANSWERS).read_bytes()))
    graph = ClaimGraph(settings.open_store(), lambda: recorded["now"])
    # A backup decodes every version of every record, and counts them.
    (held,) = back_up(graph, tmp_path / "again.backup.gz", lambda *_: None).organizations
    assert as_far_as_recorded(asdict(held), recorded["holdings"]) == recorded["holdings"]
    assert len(recorded["answers"]) > 100
    with served(graph, recorded["issued"]) as owner:
        given = {path: answer(owner, path) for path in recorded["answers"]}
        assert as_far_as_recorded(given, recorded["answers"]) == recorded["answers"]
        assert owner.standing(owner.claim(owner.observe())) == ("active", "asserted")


def test_the_current_version_has_its_fixture():
    assert HERE / f"schema-{SCHEMA_VERSION}-backup-{FORMAT_VERSION}" in FIXTURES


@each_version
def test_its_store_opens_whole(fixture, tmp_path):
    assert_whole(unpacked_store(fixture, tmp_path / "store"), fixture, tmp_path)


@each_version
def test_its_backup_restores_whole(fixture, empty_store, tmp_path):
    # Not by the command, which adds a note of the file to the records and to each deletion's preview.
    archive = Archive(fixture / BACKUP)
    with closing(empty_store.open_store()) as store:
        restore(store, archive, archive.check(lambda *_: None), lambda *_: None)
    assert_whole(empty_store, fixture, tmp_path)
