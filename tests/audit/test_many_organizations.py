"""On SQLite, organizations share their tables. Going through each must not take a pass over them all."""

from contextlib import nullcontext

import pytest

from claimgraph.graph.access.organizations import NewOrganization
from claimgraph.graph.audit.verification import verify_each
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.sqlite.engine import SqliteStore
from claimgraph.graph.store.sqlite.session import SqliteSession
from tests.store.notes import Ledgered, add_notes

CROWD = 5000


@pytest.fixture
def orgs(tmp_path):
    """A large organization, and two small ones."""
    with ClaimGraph(SqliteStore(tmp_path)) as graph:
        ids = [graph.create_organization(NewOrganization(name=name)).org_id for name in "abc"]
        made = [Ledgered(graph.store, org_id) for org_id in ids]
        for org, count in zip(made, (CROWD, 2, 2), strict=True):
            with org.writing() as tx:
                first, *others = add_notes(tx, count, shelf="low")
                tx.emit("note.linked", first, link=[Edge(first.id, "SUPPORTS", each.id) for each in others])
                tx.emit("note.changed", first, change=[each.but(colour="red") for each in others])
        yield made


def verified(orgs, before=lambda org_id: None):
    def watching(org_id):
        before(org_id)
        return nullcontext(lambda done, total: None)

    return verify_each(orgs[0].store, [org.org_id for org in orgs], (), None, watching)


def test_a_small_organization_costs_its_own_size(orgs, monkeypatch):
    thousands, real = {}, SqliteSession.__init__

    def counting(session, db, org_id, *rest):
        db.set_progress_handler(lambda: thousands.setdefault(org_id, []).append(1) or False, 1000)
        real(session, db, org_id, *rest)

    monkeypatch.setattr(SqliteSession, "__init__", counting)
    assert [(each.intact, each.edges) for each in verified(orgs)] == [(True, CROWD - 1), (True, 1), (True, 1)]
    steps = [1000 * len(thousands.get(org.org_id, ())) for org in orgs]
    assert max(steps[1:]) < CROWD < steps[0]


def test_what_is_written_while_another_is_verified_is_no_fault(orgs):
    def write(org_id):
        if org_id == orgs[1].org_id:
            note = orgs[2].notes()[0]
            with orgs[2].writing() as tx:
                tx.change("note.changed", note.but(shelf="high"))
                add_notes(tx, 1, shelf="high")

    assert [each.faults for each in verified(orgs, write)] == [[]] * 3


@pytest.mark.parametrize(
    "tampering",
    [
        "DELETE FROM index_entries WHERE node = (SELECT pk FROM nodes WHERE id = ?)",
        "INSERT INTO index_entries SELECT zeroblob(12), pk FROM nodes WHERE id = ?",
        "INSERT INTO index_entries SELECT x'00', pk FROM nodes WHERE id = ?",
    ],
)
def test_a_later_organization_s_index_is_checked_too(orgs, tampering):
    note = orgs[2].notes()[0]
    with orgs[2].store.write(orgs[2].org_id) as session:
        session.db.execute(tampering, (note.id,))
    assert [[fault.subject for fault in each.faults] for each in verified(orgs)] == [[], [], [note.id]]
