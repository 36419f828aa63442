"""Commands that share a commit, and the replies that answer their retries."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from claimgraph.graph import clock
from claimgraph.graph.access import keys
from claimgraph.graph.access.keys import NewKey
from claimgraph.graph.errors import Conflict, Invalid, Unauthenticated
from claimgraph.graph.ledger import replies
from claimgraph.graph.ledger.replies import Idempotency, Reply
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.protocol import EventSearch
from tests.store.notes import Ledgered, Note, new_note


def jot(tx, caller, colour, then=None) -> str:
    note = new_note(colour=colour)
    tx.add("note.added", note)
    if then:
        then(tx, note)
    return note.id


def flush(tx, note):
    tx.flush()


def refuse(tx, note):
    raise Invalid("No.")


def refuse_after_reaching_the_engine(tx, note):
    assert tx.get(Note, note.id) == note
    raise Invalid("No.")


def crash(tx, note):
    raise LookupError


def take_an_id_twice(tx, note):
    tx.add("note.added", note.but(id=tx.org_id))


def rehearse(tx, note):
    tx.dry_run = True
    tx.flush()


def commit(graph, caller, *jottings, key=None):
    idempotency = key and Idempotency(key, "the same request")
    commands = [graph.command(caller, jot, arguments, {}, idempotency) for arguments in jottings]
    graph.ledger.commit(caller.org_id, commands)
    return [command.settled for command in commands]


def colours(graph, caller):
    return [note.colour for note in Ledgered(graph.store, caller.org_id).notes()]


class Clock:
    def __init__(self):
        self.now = clock.now()

    def __call__(self):
        return self.now

    def advance(self, **by):
        self.now = clock.shifted(self.now, timedelta(**by))


@pytest.mark.parametrize(
    ("trouble", "error"),
    [
        (refuse, Invalid),
        (refuse_after_reaching_the_engine, Invalid),
        (crash, LookupError),
        (take_an_id_twice, Conflict),
        (rehearse, None),
    ],
)
def test_commands_that_share_a_commit_fail_alone(graph, operator, trouble, error):
    first, troubled, last = commit(graph, operator, ["red"], ["green", trouble], ["blue", flush])
    assert isinstance(troubled, error) if error else not troubled.wrote
    assert colours(graph, operator) == ["red", "blue"]
    events = graph.read(operator, lambda reader, _: [event for event, _ in reader.events(EventSearch())])
    assert [event.resource_id for event in events[-2:]] == [first.result, last.result]
    assert [event.sequence for event in events] == list(range(1, len(events) + 1))


def test_a_command_sees_those_before_it_in_its_commit(graph, operator):
    counts = []
    commit(graph, operator, *[["red", lambda tx, _: counts.append(tx.count(Note))]] * 3)
    assert counts == [1, 2, 3]


def test_retries_in_one_commit_run_once(graph, operator):
    outcomes = commit(graph, operator, ["red"], ["red"], ["red", flush], key="once")
    assert [outcome.wrote for outcome in outcomes] == [True, False, False]
    assert (len({outcome.result for outcome in outcomes}), colours(graph, operator)) == (1, ["red"])


def test_a_key_revoked_earlier_in_a_commit_writes_nothing(graph, operator, owner):
    caller = graph.keyring.look_up(owner.secret)
    commands = [
        graph.command(operator, keys.revoke, (owner.key_id,), {}),
        graph.command(caller, jot, ("red",), {}),
    ]
    graph.ledger.commit(owner.org_id, commands)
    assert isinstance(commands[1].settled, Unauthenticated)
    assert colours(graph, operator) == []


def test_threads_with_stores_of_their_own_lose_no_update(graph, operator, shared_store):
    note_id = graph.write(operator, jot, "")

    def lengthen(tx, caller):
        note = tx.get(Note, note_id)
        tx.change("note.changed", note.but(colour=note.colour + "x"))

    def work(_):
        with shared_store.open_graph() as own:
            for _ in range(25):
                own.write(operator, lengthen)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, range(2)))
    assert colours(graph, operator) == ["x" * 50]


def test_a_reply_answers_retries_for_24_hours(graph, operator):
    graph = ClaimGraph(graph.store, now := Clock())
    results = []
    for wait in ({}, {"hours": 24, "milliseconds": -1}, {"milliseconds": 1}, {"hours": 1}):
        now.advance(**wait)
        results += [outcome.result for outcome in commit(graph, operator, ["red"], key="once")]
    assert results[0] == results[1] != results[2] == results[3]


def test_a_sweep_drops_only_expired_replies(graph, operator, monkeypatch):
    monkeypatch.setattr(replies, "SWEEP_SIZE", 2)
    graph = ClaimGraph(graph.store, now := Clock())
    for key in ("renewed", "a", "b", "c"):
        commit(graph, operator, ["red"], key=key)
    now.advance(hours=25)
    (renewed,) = commit(graph, operator, ["red"], key="renewed")
    assert [graph.write(operator, lambda tx, _: replies.sweep(tx)) for _ in range(2)] == [True, False]
    assert graph.read(operator, lambda reader, _: reader.count(Reply)) == 1
    assert commit(graph, operator, ["red"], key="renewed")[0].result == renewed.result


def test_a_remembered_key_stops_working_at_its_expiry(graph, operator):
    graph = ClaimGraph(graph.store, now := Clock())
    new = NewKey(label="brief", scopes=["*"], expires_at=clock.shifted(now(), timedelta(hours=1)))
    caller = graph.keyring.look_up(graph.write(operator, keys.issue, new).api_key)
    now.advance(hours=1, milliseconds=-1)
    graph.read(caller, keys.principal)
    now.advance(milliseconds=1)
    with pytest.raises(Unauthenticated):
        graph.read(caller, keys.principal)
