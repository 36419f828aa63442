"""Schemathesis over the whole description, against a sealed server of its own: `python -m tests.wire.fuzz`.

Generated requests would all stop at a 404, so most are given a scene's real ids, or laid over the example.
"""

import argparse
import sys
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import hypothesis
import requests
import schemathesis
from schemathesis import GenerationMode
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from claimgraph.api.settings import Settings
from tests.client import Client, http_to
from tests.servers import new_owner, serving_as_process
from tests.wire.samples import IN_FIELD, leaves, operations, placed
from tests.wire.scene import Scene

OPERATOR_TOKEN = "only-for-this-sealed-server-0123456789"
CHECKS = [checks.status_code_conformance, checks.content_type_conformance, checks.response_schema_conformance]
WRITES_TO_A_SCENE = 25
ENDINGS = ("archive", "cancel", "close", "delete", "expire", "purge", "reject", "revoke", "stop", "terminate")


schemathesis.serializer.alias("application/x-ndjson", "application/octet-stream")


@dataclass
class Report:
    statuses: defaultdict = field(default_factory=lambda: defaultdict(Counter))
    """By operation."""
    faults: dict = field(default_factory=dict)
    """The first of each kind for each operation."""

    @property
    def never_succeeded(self):
        return [name for name, seen in self.statuses.items() if min(seen) >= 300]

    def __str__(self):
        total, tried = sum(self.statuses.values(), Counter()), len(self.statuses)
        return "\n".join(
            [
                f"{total.total():,} requests, by status: {dict(sorted(total.items()))}",
                f"{tried - len(self.never_succeeded)} of {tried} operations reached a 2xx.",
                f"The rest: {', '.join(self.never_succeeded)}",
                f"{len(self.faults)} faults: {', '.join(name for name, _ in self.faults)}",
            ]
        )


@contextmanager
def sealed_server(folder):
    settings = Settings(
        data=folder / "store",
        roots=[str(folder / "roots" / "{org}")],
        backups=folder / "backups",
        signing_key=folder / "signing-key",
        operator_token=OPERATOR_TOKEN,
        extraction=True,
        neo4j=None,
        checkpoints_to=None,
        secrets={},
        private_hosts=[],
        embeddings=False,
        workers=1,
    )
    with serving_as_process(
        settings, command=[sys.executable, Path(__file__).with_name("sealed.py")]
    ) as server:
        yield settings, server.url


def fuzz(folder, cases, seed, only=""):
    """`cases` that fit each operation's schema, and as many that break it."""
    report = Report()
    with (
        sealed_server(folder) as (settings, url),
        http_to(url) as http,
        requests.Session() as session,
    ):
        session.trust_env = False
        schema = schemathesis.openapi.from_dict(http.get("/openapi.json").json())
        chosen = sorted((each for each in operations() if each.name.startswith(only)), key=_order)
        scene, worn = None, 0
        for _, family in groupby(chosen, lambda each: _order(each)[0]):
            if scene is None or worn > WRITES_TO_A_SCENE:
                owner, worn = Client(http, new_owner(settings)), 0
                scene = Scene(owner, folder / "roots" / owner.org_id, "ada")
            for operation in family:
                described, random = schema[operation.path][operation.method], Random(f"{seed}{operation}")
                for case in _cases(described, operation, scene, cases, random):
                    _try(session, url, case, operation, scene, report)
                    worn += operation.method != "GET"
            print(f"Done as far as {operation}.", file=sys.stderr)
    return report


def _order(operation):
    """By family, since a scene is renewed only between them. What would end its records comes last."""
    family, _, act = operation.name.partition(".")
    return family, operation.method != "GET", act.startswith(ENDINGS)


def _cases(described, operation, scene, count, random):
    def case_of(request):
        body = {"body": request["body"], "media_type": "application/json"} if "body" in request else {}
        if "content" in request:
            body = {
                "body": request["content"],
                "media_type": next(iter(operation.spec["requestBody"]["content"])),
            }
        return described.Case(path_parameters=request["path"], query=request["query"], **body)

    yield case_of(operation.request(operation.sample, scene))
    for mode in GenerationMode:
        for case in _generated(described, mode, count, random.getrandbits(32)):
            example = operation.request(operation.sample, scene)
            if random.random() < 0.9:
                case.path_parameters = example["path"]
            case.query = _grounded(case.query, example["query"], scene, random)
            if "body" in example:
                case.body = _grounded(case.body, example["body"], scene, random)
            yield case


def _generated(described, mode, count, seed):
    found = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        # The first that Hypothesis makes is always the simplest.
        max_examples=count + 1,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(described.as_strategy(mode))
    def collect(case):
        found.append(case)

    try:
        collect()
    except (hypothesis.errors.Unsatisfiable, schemathesis.core.control.SkipTest):
        assert mode is GenerationMode.NEGATIVE, f"Nothing fits the schema of {described.label}."
    return found[-count:]


def _grounded(generated, example, scene, random):
    if not isinstance(generated, dict):
        return generated
    for keys, value in list(leaves(generated)):
        name = next(key for key in reversed(keys) if isinstance(key, str)) if keys else None
        if name in IN_FIELD and isinstance(value, str) and random.random() < 0.9:
            usual = random.random() < 0.8
            generated = placed(
                generated, keys, scene.ids[IN_FIELD[name] if usual else random.choice([*scene.ids])]
            )
    if random.random() < 0.7:
        # Few changes to a request that works get further than many.
        changes = [each for each in generated.items() if each[0] != "expected_version"]
        return example | dict(random.sample(changes, min(len(changes), random.randint(1, 3))))
    return generated


def _try(session, url, case, operation, scene, report):
    secret = scene.person.secret if operation.takes_key else OPERATOR_TOKEN
    sent = case.as_transport_kwargs(base_url=url)
    sent["headers"] = {
        name: value for name, value in sent["headers"].items() if name.lower() != "authorization"
    }
    sent["headers"]["Authorization"] = f"Bearer {secret}"
    assert sent["url"].startswith(f"{url}/")
    with session.request(**sent, stream=True, allow_redirects=False, timeout=120) as answer:
        if answer.headers["content-type"].startswith("text/event-stream"):
            answer.close()  # It has no end.
            answer._content = b""
        report.statuses[operation.name][answer.status_code] += 1
        problems = ["a 500"] if answer.status_code == 500 else []
        try:
            case.validate_response(answer, checks=CHECKS)
        except FailureGroup as failed:
            problems += [f"{each.title}: {each.message[:400]}" for each in failed.exceptions]
        for problem in problems:
            request = (
                f"{answer.request.method} {answer.request.url[:400]} {(answer.request.body or b'')[:800]!r}"
            )
            fault = f"{operation}: {problem}\n  {request}\n  {answer.text[:300]}"
            if report.faults.setdefault((operation.name, problem[:20]), fault) is fault:
                print(fault, file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10, help="of each of the two kinds, for each operation")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="how an operation's name starts, such as claims.")
    with TemporaryDirectory(prefix="claimgraph-fuzz-") as scratch:
        found = fuzz(Path(scratch), **vars(parser.parse_args()))
    print(found)
    sys.exit(bool(found.faults))
