"""The events of a record, a run or a worker are looked up. The answers must be those of a plain scan."""

from typing import get_args

import pytest

from claimgraph.graph.access import events, run_records
from claimgraph.graph.evidence import observations
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.ledger.transaction import EventClass
from claimgraph.graph.store.protocol import EventSearch
from claimgraph.graph.store.records import RECORD_TYPES
from claimgraph.graph.store.sqlite.indexes import BULK_KINDS
from claimgraph.graph.work.run_events import OF_A_WORKER
from tests.client import Client, data
from tests.servers import new_owner_in, root_of
from tests.wire.scene import Scene
from tests.work.running import begin, hired, items, move, started

each_reach = pytest.mark.parametrize("nearby", [0, 20, 10**6], ids=["looked up", "mixed", "scanned"])


def having(field):
    return {model for model in RECORD_TYPES.values() if field in model.model_fields}


def listed(who, path="/v1/events", limit=200, **query):
    found = []
    while True:
        page = data(who.get(path, limit=limit, **query))
        found += page["events"]
        if len(page["events"]) < limit:
            return found
        query["cursor"] = page["cursor"]


def scanned(who, **view):
    found = [event for each in get_args(EventClass) for event in listed(who, visibility=each, **view)]
    return sorted(found, key=lambda event: event["sequence"])


@pytest.fixture(scope="module")
def scene(graph, http, shared_store):
    """Private runs with every type of record, and a shared one whose records have several audiences."""
    owner = Client(http, new_owner_in(graph))
    scene = Scene(owner, root_of(shared_store, owner.org_id), "ada")
    ada, ids = scene.person, scene.ids
    scene.agent = agent = owner.colleague()
    ids["run_shared"] = started(ada)
    ids["wrk_shared"] = hired(ada, ids["run_shared"], agent)
    for who, run, worker in (
        (ada, ids["run_1"], ids["wrk_1"]),
        (agent, ids["run_shared"], ids["wrk_shared"]),
    ):
        who.observe("The rope is here.", run_id=run)
        who.observe("The rope is damp.", run_id=run, visibility="private")
        data(who.post("/v1/context/compile", subject_id="kiln", task="rope", max_tokens=500, run_id=run))
        data(begin(who, run, worker_id=worker))
        data(ada.post(f"/v1/workers/{worker}/steer", instruction="Log in with password=hunter2hunter2"))
    data(move(agent, ids["run_shared"], "waiting_user"))
    assert items(ada, "notifications", run_id=ids["run_shared"])

    scene.labelled = ada.observe("The clapper is loose.", run_id="peal")
    (light,) = items(ada, "runs", label="peal")
    ids["run_light"] = light["id"]
    namesake = owner.observe("I use it as a label.", run_id=ids["run_1"])

    def import_one(tx, caller):
        copy = tx.get(Observation, scene.labelled).but(id=Observation.new_id(), fingerprint=None)
        return observations.append(tx, [copy], "observation.imported")[0].id

    scene.namesakes = {namesake, graph.write(graph.operator(owner.org_id), import_one)}
    scene.readers = [(ada, {}), (agent, {}), (owner, {"view": "organization"})]
    scene.head = graph.store.sequences()[owner.org_id]
    scene.scans = [scanned(who, **view) for who, view in scene.readers]
    return scene


def named(scene, prefix):
    return [each for name, each in scene.ids.items() if name.startswith(prefix)]


def test_every_type_that_names_a_run_or_a_worker_is_gathered():
    indexed = {label for label, model in RECORD_TYPES.items() if "run_id" in model.indexed}
    gathered = {*indexed, *run_records.LINKED, run_records.PERSONAL}
    assert {model.__name__ for model in having("run_id")} == gathered
    assert having("worker_id") == set(OF_A_WORKER)
    assert all(index in model.indexed for model, index in OF_A_WORKER.items())


def test_the_scene_has_events_about_each_of_those_types(scene):
    nouns = {event["resource_type"] for event in scene.scans[0] if event["run_id"] == scene.ids["run_1"]}
    assert nouns == {"run", *(model.noun for model in having("run_id"))}


@each_reach
def test_a_run_has_the_events_that_a_scan_finds(scene, monkeypatch, nearby):
    monkeypatch.setattr(events, "NEARBY", nearby)
    for (who, view), scan in zip(scene.readers, scene.scans, strict=True):
        for run in {event["resource_id"] for event in scan} & set(named(scene, "run_")):
            names = (run, "peal") if run == scene.ids["run_light"] else (run,)
            inside = [e for e in scan if e["run_id"] in names and e["resource_id"] not in scene.namesakes]
            assert listed(who, f"/v1/runs/{run}/events", 9, **view) == inside
            if run == scene.ids["run_1"]:
                of_workers = [event for event in inside if event["kind"].startswith("worker.")]
                assert listed(who, run_id=run, kind_prefix="worker.", **view) == of_workers


@each_reach
def test_a_worker_has_the_events_that_a_scan_finds(scene, graph, monkeypatch, nearby):
    monkeypatch.setattr(events, "NEARBY", nearby)
    with graph.store.read(scene.owner.org_id) as session:
        worker_of = {v.record.id: getattr(v.record, "worker_id", v.record.id) for v in session.all_versions()}
    for (who, view), scan in zip(scene.readers, scene.scans, strict=True):
        for worker in {event["resource_id"] for event in scan} & set(named(scene, "wrk_")):
            its_own = [event for event in scan if worker_of[event["resource_id"]] == worker]
            assert listed(who, f"/v1/workers/{worker}/events", 3, **view) == its_own
    nouns = {e["resource_type"] for e in scene.scans[0] if worker_of[e["resource_id"]] == scene.ids["wrk_1"]}
    assert nouns == {"worker", *(model.noun for model in OF_A_WORKER)}


def test_a_record_has_the_events_that_a_scan_finds(scene):
    for record in {event["resource_type"]: event["resource_id"] for event in scene.scans[-1]}.values():
        for (who, view), scan in zip(scene.readers, scene.scans, strict=True):
            # An auditor's every look is one more event about its key.
            found = [e for e in listed(who, resource_id=record, **view) if e["sequence"] <= scene.head]
            assert found == [e for e in scan if e["resource_id"] == record and e["sequence"] <= scene.head]


def test_a_label_and_a_hidden_run_give_the_visible_records_that_name_them(scene, monkeypatch):
    monkeypatch.setattr(events, "NEARBY", 0)
    for name in ("peal", scene.ids["run_1"]):
        naming = [event for event in scene.scans[1] if event["run_id"] == name]
        assert listed(scene.agent, run_id=name) == naming != []


def test_only_a_reader_that_is_far_behind_gathers_the_records_of_a_run(scene, graph, monkeypatch):
    gathered, head = [], graph.store.sequences()[scene.owner.org_id]
    monkeypatch.setattr(events, "NEARBY", 10)
    monkeypatch.setattr(run_records, "gather", lambda graph, caller, run: gathered.append(run) or {run})
    path = f"/v1/runs/{scene.ids['run_1']}/events"
    data(scene.person.get(path, cursor=events.place(head - 2)))
    data(scene.person.get(path, limit=2))
    assert not gathered
    data(scene.person.get(path))
    assert gathered


def test_an_event_of_a_bulk_kind_is_the_birth_of_its_record(scene, graph):
    with graph.store.read(scene.owner.org_id) as session:
        born = {version.record.id: version.born for version in session.all_versions()}
        bulk = [event for event, _ in session.events(EventSearch(kinds=BULK_KINDS))]
    assert [born[event.resource_id] for event in bulk] == [event.sequence for event in bulk] != []
