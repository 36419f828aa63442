"""SQLite has one write lock. A command that may reach thousands of claims takes it only to store them."""

import pytest

from claimgraph.graph.access.organizations import NewOrganization
from claimgraph.graph.evidence import endings, retractions
from claimgraph.graph.evidence.consolidation import Consolidation, consolidate
from claimgraph.graph.evidence.retractions import NewRetraction, Undoing
from claimgraph.graph.ledger.replies import Idempotency
from claimgraph.graph.store.patience import Impatient, Patience
from claimgraph.graph.store.sqlite.session import SqliteSession
from tests.client import cited

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def during_walks(monkeypatch):
    """Do something whenever a command has just walked the graph, and collect what that gives."""

    def arrange(act, times=None):
        real, given, acting = SqliteSession.walk, [], []

        def walk(session, asked):
            found = real(session, asked)
            if not acting and len(given) != times:
                acting.append(True)
                given.append(act())
                acting.clear()
            return found

        monkeypatch.setattr(SqliteSession, "walk", walk)
        return given

    return arrange


def can_write(graph, org_id):
    try:
        with graph.store.write(org_id, Patience()):
            return True
    except Impatient:
        return False


def claim_on(graph, caller, source):
    claims = [
        {"kind": "semantic_fact", "statement": f"So says {source}.", "sources": cited(supports=[source])}
    ]
    return (
        graph.write(caller, consolidate, Consolidation(subject_id="kiln", claims=claims)).claims[0].claim_id
    )


@pytest.mark.parametrize("act", ["retract", "undo", "revoke", "expire"])
def test_only_its_own_organization_waits_while_it_works(graph, operator, owner, during_walks, act):
    neighbour = graph.create_organization(NewOrganization(name="Next door")).org_id
    first = claim_on(graph, operator, source := owner.observe())
    last = claim_on(graph, operator, first)
    wrong = NewRetraction(observation_ids=[source], reason="Wrong.")
    if act == "undo":
        command = retractions.undo, graph.write(operator, retractions.retract, wrong).retraction_id, Undoing()
    elif act == "retract":
        command = retractions.retract, wrong
    else:
        command = getattr(endings, act), first, endings.Decision(expected_version=1)

    writable = during_walks(lambda: (can_write(graph, neighbour), can_write(graph, owner.org_id)))
    assert last in [change.id for change in graph.write(operator, *command).changes]
    assert set(writable) == {(True, False)}


def test_a_dry_run_needs_no_lock(graph, operator, owner, stranger):
    claim = claim_on(graph, operator, source := owner.observe())
    with graph.store.write(stranger.org_id):
        result = graph.write(
            operator, retractions.retract, NewRetraction(observation_ids=[source], dry_run=True)
        )
    assert [change.id for change in result.changes] == [claim]


def test_a_claim_that_another_process_makes_meanwhile_falls_too(
    graph, operator, owner, shared_store, during_walks
):
    first = claim_on(graph, operator, source := owner.observe())
    with shared_store.open_graph() as other:
        made = during_walks(lambda: claim_on(other, operator, first), times=1)
        wrong = NewRetraction(observation_ids=[source], reason="Wrong.")
        result = graph.write(operator, retractions.retract, wrong)
    assert [change.id for change in result.changes] == [first, *made]
    assert owner.standing(made[0]) == ("unsupported", "unverified")


def test_a_retry_that_another_process_answers_meanwhile_gets_that_answer(
    graph, operator, owner, shared_store, during_walks
):
    again = NewRetraction(observation_ids=[owner.observe()], reason="Wrong.")
    graph.write(operator, retractions.retract, again)

    def repeat(through):
        command = through.command(operator, retractions.retract, (again,), {}, Idempotency("key", "request"))
        through.ledger.commit(owner.org_id, [command])
        return command.outcome().result

    with shared_store.open_graph() as other:
        answered = during_walks(lambda: repeat(other), times=1)
        assert [repeat(graph)] == answered
