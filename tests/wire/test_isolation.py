"""Every operation of the description, tried by those who must get nothing from it.

An intruder has a scene of its own. It sends a request that works on its own records, with one id swapped for
the victim's, and must get the answer that it gets for an id that never existed.
"""

import re
from itertools import takewhile

import httpcore
import pytest

from claimgraph.api.explorer import site
from claimgraph.graph.access.organizations import SYSTEM
from claimgraph.graph.access.records import Owned
from claimgraph.graph.access.scopes import SCOPES
from claimgraph.graph.outside import network
from claimgraph.graph.store.records import RECORD_TYPES
from tests.client import Client, data, until_whole
from tests.servers import new_owner_in, root_of
from tests.streams import listening
from tests.wire.samples import operations, parts, placed, rehearsing
from tests.wire.scene import Scene

ADMINISTRATIVE = {"*", "audit:all", "export:all", "keys:manage", "context:compile:all", "views:compile:all"}
ID = re.compile(r"[a-z]+_[0-9a-f]{32}")
INTRUDERS = ["stranger", "colleague"]

FOR_ANOTHER_PERSON = {"approvals.decide"}
"""The scene's own person may not do these, so the organization's owner is the control."""
ALREADY_DONE = {"notifications.authorize_endpoint", "providers.restore", "routing.restore"}
"""The scene's record is in the state that these lead to, so the control is a 409."""
NOTHING_PRIVATE = {
    *("audit.checkpoint", "audit.public_key", "audit.verification", "keys.list", "keys.principal"),
    *("memberships.list", "providers.list", "retention.get", "routing.health", "routing.list"),
    *("routing.policy", "workspaces.list"),
}
"""The reads with no id in their path that hold only what colleagues share."""
NEVER_LOOKED_UP = {("extraction.accept", "claim_id")}


@pytest.fixture(scope="module")
def scenes(graph, http, shared_store):
    def organization():
        owner = Client(http, new_owner_in(graph))
        return owner, root_of(shared_store, owner.org_id)

    def unplugged(*_, **__):
        raise httpcore.ConnectError("These tests call no host.")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network._Dialer, "connect_tcp", unplugged)
        home = organization()
        yield {
            "victim": Scene(*home, "ada"),
            "colleague": Scene(*home, "bo", sorted(SCOPES - ADMINISTRATIVE)),
            "stranger": Scene(*organization(), "cy"),
            "control": Scene(*organization(), "di"),
        }


def keyed():
    return [each for each in operations() if each.takes_key]


def private_records(graph, scene):
    def read(reader, _):
        owned = [model for model in RECORD_TYPES.values() if issubclass(model, Owned)]
        return {
            record.id: record
            for model in owned
            for record in reader.scan(model)
            if record.visibility == "private" and record.actor_id == scene.person.principal_id
        }

    return graph.read(graph.operator(scene.person.org_id), read)


class Watch:
    """What an intruder must not see or change of the victim's."""

    def __init__(self, graph, victim, intruder):
        self._graph, self._victim = graph, victim
        self._before, self._files = private_records(graph, victim), self._read_files()
        foreign = victim.person.org_id != intruder.person.org_id
        self.names = {name for name in victim.ids if foreign or name not in victim.shared}
        self.names.discard("principal_2")  # Every organization has an "owner".
        self._secrets = {*self._before, *(victim.ids[name] for name in self.names)}

    def leaks(self, text):
        return sorted({*ID.findall(text)} & self._secrets) + re.findall(
            f".{{,40}}{self._victim.canary}", text
        )

    def changes(self):
        now = private_records(self._graph, self._victim)
        changed = [key for key, was in self._before.items() if now.get(key) != was]
        # Chores go on meanwhile, such as delivering notifications.
        changed = [key for key in changed if getattr(now.get(key), "updated_by", None) != SYSTEM]
        return changed + ([] if self._read_files() == self._files else ["its files"])

    def _read_files(self):
        return {path: path.read_bytes() for path in self._victim.folder.iterdir()}


def never_made(like):
    return like[:-8] + "0" * 8 if ID.fullmatch(like) else "z" * len(like)


def without(text, *sent):
    """Whole words only, since a random id can spell a name such as "ada"."""
    for each in sent:
        text = re.sub(rf"(?<![0-9a-z]){re.escape(each)}(?![0-9a-z])", "<sent>", text)
    return text


def outline(answer, *sent):
    """An answer, less what differs between any two: new ids and times and, after a write, versions."""
    text = ID.sub("<id>", without(answer.text, *sent))
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z?", "<time>", text)
    if answer.is_success and answer.request.method != "GET":
        text = re.sub(r'("(version|api_key)":)[^,}]+', r"\1", text)
    # A write that is taken back creates nothing.
    return 200 if answer.is_success else answer.status_code, text


def test_no_operation_but_the_health_checks_answers_without_a_key(http, scenes):
    victim = scenes["victim"]
    for operation in operations():
        request = operation.request(operation.sample, victim)
        expected = 200 if operation.name in ("health.live", "health.ready") else 401
        for secret in (
            None,
            victim.person.secret + "x",
            *([] if operation.takes_key else [victim.owner.secret]),
        ):
            assert operation.send(http, secret, request).status_code == expected, operation


def test_every_other_scope_together_does_not_open_an_operation(http, scenes):
    victim, keys = scenes["victim"], {}
    for operation in keyed():
        if not (needed := frozenset(operation.spec.get("x-scopes", ()))):
            assert operation.name == "keys.principal", f"{operation} needs no scope"
            continue
        if needed not in keys:
            others = sorted(SCOPES - needed - {"*"})
            keys[needed] = victim.owner.colleague(others, principal_id="ada", principal_kind="human").secret
        answer = operation.send(http, keys[needed], operation.request(operation.sample, victim))
        assert (answer.status_code, operation.spec["x-scope"] in answer.text) == (403, True), operation


def test_each_request_of_these_tests_gets_past_the_access_checks_for_the_records_owner(http, scenes):
    """The positive control, which also shows that the description's examples work."""
    scene, faults = scenes["control"], []
    with rehearsing():
        for operation in keyed():
            secret = (scene.owner if operation.name in FOR_ANOTHER_PERSON else scene.person).secret
            answer = operation.send(http, secret, operation.request(operation.sample, scene))
            if not (answer.status_code == 409 if operation.name in ALREADY_DONE else answer.is_success):
                faults.append(f"{operation}: its example gets {answer.text}")
            for sample, keys, name in operation.places:
                if (
                    sample is operation.sample
                    or keys[-1] == "cursor"
                    or (operation.name, keys[-1]) in NEVER_LOOKED_UP
                ):
                    continue
                request, absent = operation.request(sample, scene), never_made(scene.ids[name])
                answer = operation.send(http, secret, request)
                # A rule may refuse the request, so long as it had to find the record first.
                if not answer.is_success and outline(answer, scene.ids[name]) == outline(
                    operation.send(http, secret, placed(request, keys, absent)), absent
                ):
                    faults.append(f"{operation}: {name} at {keys} is not reached: {answer.text}")
    assert not faults, "\n".join(faults)


def test_each_list_has_something_private_in_it_for_the_records_owner(graph, http, scenes):
    """The control for the next test, which an empty list would pass."""
    victim = scenes["victim"]
    watch = Watch(graph, victim, scenes["colleague"])
    bare = {
        each.name
        for each in keyed()
        if each.method == "GET" and "{" not in each.path and not each.path.endswith("/stream")
        if not watch.leaks(each.send(http, victim.person.secret, each.request(each.sample, victim)).text)
    }
    assert bare <= NOTHING_PRIVATE, f"Give these a record in tests/wire/scene.py: {bare - NOTHING_PRIVATE}"


@pytest.mark.parametrize("who", INTRUDERS)
def test_no_list_search_or_export_shows_anothers_records(graph, http, scenes, who):
    victim, intruder, faults = scenes["victim"], scenes[who], []
    watch = Watch(graph, victim, intruder)
    with rehearsing():
        for operation in keyed():
            request = operation.request(operation.sample, intruder)
            choices = [
                placed(request, ("query", name), choice)
                for name, parameter in operation.query.items()
                for _, part in parts(parameter["schema"])
                for choice in part.get("enum", ())
                if not request["path"] and choice != parameter["schema"].get("default")
            ]
            for each in (request, *choices):
                answer = operation.send(http, intruder.person.secret, each)
                if (leaks := watch.leaks(answer.text)) or answer.status_code == 500:
                    faults.append(f"{operation} {each['query']}: {answer.status_code}, showing {leaks}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("who", INTRUDERS)
def test_no_stream_shows_anothers_records(graph, scenes, who):
    victim, intruder = scenes["victim"], scenes[who]
    streams = [
        each
        for each in keyed()
        if "text/event-stream" in each.spec["responses"].get("200", {}).get("content", ())
    ]
    watch = Watch(graph, victim, intruder)

    def heard(scene, operation):
        """From the start of the ledger to an observation or a notification that is newer than every scene."""
        tried = data(scene.person.post(f"/v1/notification-endpoints/{scene.ids['nend_1']}/test"))
        last = {tried["notification_id"], scene.person.observe(visibility="private")}
        first = data(scene.person.get("/v1/events", limit=1))["events"][0]["id"]
        with listening(scene.person, operation.path, last_event_id=first) as messages:
            return "".join(takewhile(lambda text: last.isdisjoint(ID.findall(text)), map(str, messages)))

    assert streams
    for operation in streams:
        assert watch.leaks(heard(victim, operation)), operation
        assert not watch.leaks(heard(intruder, operation)), operation


@pytest.mark.parametrize("who", INTRUDERS)
def test_anothers_id_is_answered_as_one_that_never_existed_and_changes_nothing(graph, http, scenes, who):
    victim, faults = scenes["victim"], []
    # A scene of its own, since a field that takes any words will keep the victim's id in it.
    owner, scopes = scenes[who].owner, data(scenes[who].person.get("/v1/principal"))["scopes"]
    intruder = Scene(owner, scenes[who].folder.parent, f"{who}2", scopes)
    watch, secret = Watch(graph, victim, intruder), intruder.person.secret
    sent = []
    for operation in sorted(keyed(), key=lambda each: each.method != "GET"):
        for sample, keys, name in operation.places:
            if name not in watch.names:
                continue
            request, real = operation.request(sample, intruder), victim.ids[name]
            absent = never_made(real)
            with rehearsing():
                expected = operation.send(http, secret, placed(request, keys, absent))
            answer = operation.send(http, secret, placed(request, keys, real))
            if answer.is_success and operation.method != "GET":
                # The intruder's records now hold the one as mere words, so they must hold the other too.
                operation.send(http, secret, placed(request, keys, absent))
                sent.append(real)
            # Colleagues share their roots, and are told that a path is taken, though not by whom.
            taken = (name, who, answer.status_code) == ("folder_1", "colleague", 403)
            if not taken and outline(answer, real) != outline(expected, absent):
                faults.append(
                    f"{operation}, {name} at {keys}:\n  {answer.text}\n  if absent: {expected.text}"
                )
            elif leaks := watch.leaks(without(answer.text, real, *sent)):
                faults.append(f"{operation}, {name} at {keys}: shows {leaks}")
    assert not faults, "\n".join(faults)
    assert watch.changes() == []


def explorer_pages():
    routers = [module.router for module in vars(site).values() if hasattr(module, "router")]
    return [(method, each.path) for router in routers for each in router.routes for method in each.methods]


@pytest.mark.sqlite_only
def test_no_page_of_the_explorer_opens_without_a_key(http, scenes):
    assert ("GET", "/explore/{record_id}") in explorer_pages()
    for method, path in explorer_pages():
        if path != "/explore/sign-in":
            answer = http.request(method, re.sub("{.*}", scenes["victim"].ids["claim_1"], path))
            assert answer.headers.get("location", "").startswith("/explore/sign-in"), path


@pytest.mark.sqlite_only
@pytest.mark.parametrize("who", INTRUDERS)
def test_no_page_of_the_explorer_shows_or_changes_anothers_records(graph, http, scenes, who):
    victim = scenes["victim"]
    watch, ids = Watch(graph, victim, scenes[who]), victim.ids
    form = {"outcome": "reject", "decision": "retract", "version": "1", "reason": "No."}
    form["observation_ids"] = ids["obs_5"]
    asked = [("GET", f"/explore/{ids[name]}") for name in watch.names if ID.fullmatch(ids[name])]
    for method, path in explorer_pages():
        if "{" in path:
            named = ("claim_1", "mem_3", "prop_1", "apr_1", "ret_1", "src_1")
            asked += [(method, re.sub("{.*}", ids[name], path)) for name in named]
        elif method == "GET":
            queries = ("", "q=bell", f"id={ids['claim_1']}", f"source={ids['survey_1']}")
            asked += [(method, f"{path}?{query}") for query in (*queries, f"lineage_of={ids['claim_1']}")]

    def shown(scene, method, address):
        answer = scene.person.request(method, address, data=form if method == "POST" else None)
        answer = until_whole(scene.person, answer)
        assert answer.status_code < 500 if method == "GET" else answer.status_code == 404, address
        return without(answer.text, *(each for each in ids.values() if each in address))

    assert watch.leaks(shown(victim, "GET", f"/explore/{ids['claim_1']}"))
    assert [each for each in asked if watch.leaks(shown(scenes[who], *each))] == []
    assert watch.changes() == []
