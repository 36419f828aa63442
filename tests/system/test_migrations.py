"""No real migration exists yet, so these tests supply a version 2, and a version 3."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from claimgraph.api.settings import Settings
from claimgraph.graph.access.organizations import NewOrganization
from claimgraph.graph.erasure.records import BackupNote
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.formats.backup.archive import Archive
from claimgraph.graph.store import protocol
from claimgraph.graph.store.migrations import MIGRATIONS, Migration
from claimgraph.graph.store.protocol import SCHEMA_VERSION, Outdated
from claimgraph.graph.store.sqlite.engine import SqliteStore
from claimgraph.graph.system import upgrading
from tests.cli.in_process import InProcess

STEP = 1000


def adding(version):
    """Moves a number that both engines show, so that a test can see how often it ran."""
    return Migration(
        version,
        sqlite=(
            f"CREATE TABLE added_{version} (n)",
            f"UPDATE organizations SET access_sequence = access_sequence + {STEP}",
        ),
        neo4j=(f"MATCH (head:Ledger) SET head.access_sequence = head.access_sequence + {STEP}",),
    )


def heads(settings):
    with closing(settings.open_store()) as store:
        found = []
        for org_id in store.organizations():
            with store.write(org_id) as session:
                found.append(session.head)
        return found


def moved(before, times):
    return [head._replace(access_sequence=head.access_sequence + times * STEP) for head in before]


@pytest.fixture
def old(empty_store, tmp_path):
    with empty_store.open_graph() as graph:
        for name in ("Studio", "Shop"):
            graph.create_organization(NewOrganization(name=name))
    return empty_store.model_copy(update={"backups": tmp_path / "backups"})


@pytest.fixture
def release(monkeypatch):
    def later_claimgraph(*migrations):
        monkeypatch.setattr(upgrading, "MIGRATIONS", list(migrations))
        monkeypatch.setattr(protocol, "SCHEMA_VERSION", SCHEMA_VERSION + len(migrations))

    return later_claimgraph


def test_every_version_after_the_first_has_its_migration():
    assert [migration.version for migration in MIGRATIONS] == list(range(2, SCHEMA_VERSION + 1))


def test_a_store_is_backed_up_and_migrated_once_and_the_backup_is_the_way_back(old, release, tmp_path):
    before = heads(old)
    release(adding(SCHEMA_VERSION + 1), adding(SCHEMA_VERSION + 2))
    with ThreadPoolExecutor(3) as openers:
        assert list(openers.map(heads, [old] * 3)) == [moved(before, 2)] * 3
    (backup,) = old.backups.iterdir()
    assert Archive(backup).header.schema_version == SCHEMA_VERSION
    with old.open_graph() as graph:
        operator = graph.operator(graph.store.organizations()[0])
        assert graph.read(operator, lambda reader, _: reader.find(BackupNote)[0].path) == str(
            backup.resolve()
        )

    release()
    with pytest.raises(Unavailable, match="newer claimgraph"):
        old.open_store()
    InProcess(back := Settings(data=tmp_path / "back")).text("restore", backup)
    assert heads(back) == before


def test_a_failed_migration_takes_back_those_before_it(old, release):
    before = heads(old)
    release(adding(SCHEMA_VERSION + 1), Migration(SCHEMA_VERSION + 2, ("NONSENSE",), ("NONSENSE",)))
    with pytest.raises(Unavailable, match=r"is as it was\. A backup is at"):
        old.open_store()
    release()
    assert heads(old) == before
    release(adding(SCHEMA_VERSION + 1))
    assert heads(old) == moved(before, 1)


def test_nothing_is_migrated_without_a_backup(old, release):
    before = heads(old)
    old.backups.write_text("A file is in the way.")
    release(adding(SCHEMA_VERSION + 1))
    assert "CLAIMGRAPH_BACKUPS" in InProcess(old).refusal("claims")
    release()
    assert heads(old) == before


@pytest.mark.sqlite_only
def test_an_engine_refuses_an_old_store_and_the_backup_stays_out_of_the_data_folder(old, release):
    release(adding(SCHEMA_VERSION + 1))
    with pytest.raises(Outdated):
        SqliteStore(old.folder)
    heads(Settings(data=old.folder))
    assert len(list(old.folder.with_name("store-backups").glob("schema-*.backup.gz"))) == 1
