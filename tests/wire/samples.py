"""A request for each operation of the description, and every place in it where an id can go.

A new route may need an example in `api/wire/examples.py`, a line in these tables, and a record in `scene.py`.
"""

import json
import re
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, cached_property
from urllib.parse import quote

import pytest

from claimgraph.api.routes import ROUTES
from claimgraph.api.wire.description import describe
from claimgraph.graph.service import Steps
from claimgraph.graph.serving import ServedGraph
from tests.client import data


def _table(text):
    return dict(pair.split("=") for pair in text.split())


AFTER_SEGMENT = _table("""
    approvals=apr_1 artifacts=art_1 claims=claim_1 context=ctx_1 effects=eff_1 events=evt_1 extractions=extr_1
    inbox=inbox_1 keys=key_1 knowledge=note_1 memberships=mbr_1 memories=mem_1 messages=msg_1 nodes=obs_1
    notification-attempts=ndel_1 notification-endpoints=nend_1 notifications=ntf_1 observations=obs_1
    plans=plan_1 proposals=prop_1 providers=prov_1 relationships=rlink_1 resolutions=rres_1 resources=res_1
    retractions=ret_1 revisions=rev_1 routes=route_1 runs=run_1 sessions=ses_1 source-records=srec_1
    sources=src_1 spaces=space_1 steering=steer_1 steps=step_1 tasks=tsk_1 tool-invocations=call_1 trash=res_3
    workers=wrk_1
""")
"""The record for a path's parameter, by the segment before it."""

IN_ANOTHER_STATE = _table("""
    artifacts.restore=art_2 knowledge.restore=note_3 memory.accept=mem_3 memory.reject=mem_3
    observations.purge=obs_3 providers.archive=prov_2 resources.restore=res_2 routing.archive=route_2
    runs.reconcile=run_2 runs.retry=run_3 sessions.resume=ses_2 sources.restore=src_2 spaces.archive=space_2
    spaces.restore=space_3 tasks.draft_run=tsk_5 tasks.resume=tsk_4 tasks.start=tsk_5 workers.start=wrk_2
""")
"""For the operations that the usual record would not allow."""

IN_FIELD = _table("""
    after=evt_1 approver_id=principal_2 claim_id=claim_2 context_token=ctx_1
    data_target_id=space_1 dismiss=obs_2 draws_on=space_2 effect_id=eff_2 endpoint_id=nend_1
    extraction_id=extr_1 fallback_id=nend_1 impact_of=obs_1 item_id=note_1 lineage_of=claim_1 message_id=msg_1
    muted_space_ids=space_1 notification_id=ntf_1 observation_id=obs_1 observation_ids=obs_1
    origin_session_id=ses_1 parent_id=ses_1 principal_id=principal_1 project_id=space_1 provider_id=prov_1
    record_id=srec_1 resource_id=obs_1 run_id=run_1 session_id=ses_1 source_ref=survey_1 space_id=space_1
    step_id=step_1 subject_id=space_1 superseded_by=claim_2 task_id=tsk_1 through_message_id=msg_1 to=claim_1
    unavailable=prov_1 worker_id=wrk_1 workspace_id=ws_1
""")
"""The record for a field of a query or a body."""

NOT_IDS = {
    *("agent_id", "attribute", "capability", "client_mutation_id", "handle", "id", "idempotency_key", "kind"),
    *("kind_prefix", "label", "model", "name", "native_handle", "observer_id", "ref", "reference"),
    *("repository", "status", "tag", "title"),
}
"""Fields that have an id's name or type, and hold the caller's own words."""

_CLAIM = [{"claim_id": "claim_2", "relation": "supports"}]
_BY_CLAIM = {"sources": _CLAIM}
_BY_OBSERVATION = {"sources": [{"observation_id": "obs_6", "relation": "supports"}]}
_ATTACHED = {"resource": "res_1", "claim": "claim_1"}
_CHANGES = [
    {"changes": [{"type": "effect", "ref": "eff_1"}]},
    {"changes": [{"type": "source_record", "ref": "srec_1"}]},
]
_ASKING = [
    {"subject_id": None, "project_id": None, "space_id": "space_1"},
    {"subject_id": None, "project_id": None, "session_id": "ses_1"},
]
VARIANTS = {
    **{
        f"{family}.{act}": [_BY_CLAIM]
        for family in ("claims", "memory", "knowledge")
        for act in ("cite", "withdraw")
    },
    "artifacts.create": [
        {"run_id": None, "space_id": "space_1"},
        {"run_id": None, "session_id": "ses_1"},
        *_CHANGES,
    ],
    "artifacts.update": _CHANGES,
    "claims.consolidate": [{"claims": [{"kind": "decision", "statement": "Ring it.", "sources": _CLAIM}]}],
    "context.compile": _ASKING,
    "context.preview": _ASKING,
    "extraction.accept": [_BY_OBSERVATION, _BY_CLAIM],
    "extraction.extract": [{"space_id": None, "observation_ids": ["obs_1"]}],
    "keys.create": [{"data_target_type": "project", "data_target_id": "space_1"}],
    "memory.edit": [_BY_CLAIM],
    "memory.propose": [_BY_CLAIM, {"layer": "source", "source_ref": "survey_1"}],
    "retractions.create": [{"observation_ids": None, "source_ref": ["survey_1"], "subject_id": "space_1"}],
    "sessions.post_message": [
        {"attachments": [{"type": kind, "ref": ref}]} for kind, ref in _ATTACHED.items()
    ],
}
"""Changes to an operation's example, for the ids that cannot simply be added to it."""

NAME = re.compile(r"[a-z]+_\d")


@cache
def description():
    return describe(ROUTES)


@cache
def operations():
    paths = description()["paths"]
    return [Operation(method.upper(), path, spec) for path in paths for method, spec in paths[path].items()]


@dataclass
class Operation:
    method: str
    path: str
    spec: dict

    def __repr__(self):
        return self.name

    @property
    def name(self):
        return self.spec["operationId"]

    @property
    def takes_key(self):
        return self.spec.get("security") == [{"key": []}]

    @property
    def query(self):
        return {each["name"]: each for each in self.spec.get("parameters", ()) if each["in"] == "query"}

    @property
    def json_body(self):
        return self.spec.get("requestBody", {}).get("content", {}).get("application/json")

    @cached_property
    def sample(self):
        """The example, as "path", "query" and perhaps "body", with names in place of ids."""
        path = {}
        for segment, parameter in re.findall(r"([\w-]+)/{(\w+)}", self.path):
            assert segment in AFTER_SEGMENT, (
                f'{self}: name a record for "{segment}" in AFTER_SEGMENT of {__file__}'
            )
            path[parameter] = IN_ANOTHER_STATE.get(self.name, AFTER_SEGMENT[segment])
        query = {name: each["example"] for name, each in self.query.items() if "example" in each}
        sample = {"path": path, "query": query}
        if self.json_body:
            assert "example" in self.json_body, f"{self}: add an example to BODIES in api/wire/examples.py"
            sample["body"] = self.json_body["example"]
        return sample

    @cached_property
    def places(self):
        """Each way to an id in a request, as a sample that has a name there, and the keys that lead to it."""
        samples = [self.sample]
        for change in VARIANTS.get(self.name, ()):
            body = {
                name: value for name, value in (self.sample["body"] | change).items() if value is not None
            }
            samples.append(self.sample | {"body": body})
        found = {}
        for sample in samples:
            for keys, value in leaves(sample):
                if isinstance(value, str) and NAME.fullmatch(value):
                    found.setdefault((keys, value), sample)
        covered = {keys for keys, _ in found}
        for keys in self._id_fields():
            field = next(key for key in reversed(keys) if key)
            if field == "cursor":
                # A list of records takes one's id. Any other list takes a position.
                if name := AFTER_SEGMENT.get(self.path.replace("/stream", "/events").rpartition("/")[2]):
                    found[keys, name] = placed(self.sample, keys, name)
            elif covered.isdisjoint({keys, (*keys, 0)}) and field not in NOT_IDS:
                assert field in IN_FIELD, f'{self}: put "{field}" in IN_FIELD or NOT_IDS of {__file__}'
                try:
                    found[keys, IN_FIELD[field]] = placed(self.sample, keys, IN_FIELD[field])
                except KeyError:
                    pytest.fail(f"{self}: add a body that has {keys} to VARIANTS of {__file__}")
        return [(sample, keys, name) for (keys, name), sample in found.items()]

    def _id_fields(self):
        inputs = [(("query", name), each["schema"]) for name, each in self.query.items()]
        inputs += [(("body",), self.json_body["schema"])] if self.json_body else []
        for start, schema in inputs:
            for keys, part in parts(schema, start):
                named_so = str(keys[-1] or keys[-2]).endswith(("_id", "_ids"))
                # An imported document's ids are its own, and are never looked up in the store.
                looked_up = part.get("type") == "string" and keys[:2] != ("body", "document")
                if looked_up and (named_so or part.get("maxLength") == 200):
                    yield keys

    def request(self, sample, scene):
        """The sample with real ids, and the version that its record is at."""
        request = filled(sample, scene.ids)
        if "expected_version" in request.get("body", ()):
            record = self.url(request).partition(next(iter(request["path"].values())))
            request["body"]["expected_version"] = data(scene.person.get("".join(record[:2])))["version"]
        if "requestBody" in self.spec and not self.json_body:
            request["content"] = scene.person.get("/v1/export", limit=1, type="workspaces").content
        return request

    def url(self, request):
        return self.path.format_map({name: quote(value, safe="") for name, value in request["path"].items()})

    def send(self, http, secret, request, headers=()):
        """The answer. Of a stream, only the head is read."""
        content = json.dumps(request["body"]) if "body" in request else request.get("content")
        headers = dict(headers) | ({"authorization": f"Bearer {secret}"} if secret else {})
        asked = {"params": request["query"], "content": content, "headers": headers}
        with http.stream(self.method, self.url(request), **asked) as answer:
            if answer.headers["content-type"].startswith("text/event-stream"):
                return type(answer)(answer.status_code, headers=answer.headers, request=answer.request)
            answer.read()
            return answer


def parts(schema, keys=(), within=()):
    """Each schema inside one, with the keys that lead to it. The key of a list's items is 0."""
    if reference := schema.get("$ref"):
        if reference not in within:
            named = description()["components"]["schemas"][reference.rpartition("/")[2]]
            yield from parts(named, keys, (*within, reference))
    elif choices := schema.get("anyOf") or schema.get("oneOf"):
        for choice in choices:
            yield from parts(choice, keys, within)
    else:
        yield keys, schema
        inner = schema.get("properties", {}) | ({0: schema["items"]} if "items" in schema else {})
        for key, part in inner.items():
            yield from parts(part, (*keys, key), within)


def leaves(value, keys=()):
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(part, (*keys, key))
    else:
        yield keys, value


def placed(request, keys, value):
    """A copy with the value at these keys."""
    holder = copy = deepcopy(request)
    for key in keys[:-1]:
        if keys[-2:] == (key, 0) and isinstance(holder, dict):
            holder.setdefault(key, [None])
        holder = holder[key]
    holder[keys[-1]] = value
    return copy


def filled(value, ids):
    if isinstance(value, dict):
        return {key: filled(part, ids) for key, part in value.items()}
    if isinstance(value, list):
        return [filled(part, ids) for part in value]
    if isinstance(value, str) and NAME.fullmatch(name := value.partition("/")[0]):
        assert name in ids, f'tests/wire/scene.py makes no record named "{name}"'
        return value.replace(name, ids[name])
    return value


@contextmanager
def rehearsing():
    """Writes are run in full and taken back, as a dry run is, so that each request meets the same scene."""

    def taking_back(action):
        def rehearsed(tx, *args, **options):
            result = action(tx, *args, **options)
            tx.dry_run = True
            return result

        return rehearsed

    write, finish = ServedGraph.write, Steps.finish
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            ServedGraph, "write", lambda s, who, act, *a, **k: write(s, who, taking_back(act), *a, **k)
        )
        patch.setattr(Steps, "finish", lambda s, act, *a, **k: finish(s, taking_back(act), *a, **k))
        yield
