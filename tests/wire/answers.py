"""Rewrites the description's example answers from a real server's: `python -m tests.wire.answers`."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from claimgraph.api import wire
from tests.client import Client, http_to
from tests.servers import new_owner
from tests.wire.fuzz import sealed_server
from tests.wire.samples import operations
from tests.wire.scene import Scene

SHOWN = [
    "claims.get",
    "claims.evidence",
    "provenance.explain",
    "provenance.impact",
    "observations.get",
    "events.get",
    "retractions.create",
    "context.compile",
    "observations.create",
    "claims.consolidate",
    "memory.propose",
    "tasks.create",
]


def record(folder):
    by_name = {each.name: each for each in operations()}
    with sealed_server(folder) as (settings, url), http_to(url) as http:
        owner = Client(http, new_owner(settings))
        scene = Scene(owner, folder / "roots" / owner.org_id, "ada")
        for operation in map(by_name.get, SHOWN):
            answer = operation.send(http, scene.person.secret, operation.request(operation.sample, scene))
            text = answer.raise_for_status().text.replace(f" {scene.canary}", "")
            for name, real in scene.ids.items():
                text = text if name.startswith("principal") else text.replace(real, name)
            yield operation.name, json.loads(text)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        lines = [f"{json.dumps(name)}: {json.dumps(answer)}" for name, answer in record(Path(scratch))]
    Path(wire.__file__).with_name("answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
