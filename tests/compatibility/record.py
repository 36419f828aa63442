"""Makes the fixtures of the current version: `python -m tests.compatibility.record`.

Never run it for a version that has been released.
"""

import gzip
import json
import re
from collections import defaultdict
from contextlib import closing
from dataclasses import asdict
from datetime import timedelta
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from claimgraph.api.routes import ROUTES
from claimgraph.api.wire.streaming import EVENT_STREAM
from claimgraph.graph import clock
from claimgraph.graph.access.organizations import first_owner_key, system
from claimgraph.graph.chores import CHORES
from claimgraph.graph.formats.backup.archive import FORMAT_VERSION
from claimgraph.graph.formats.backup.saving import back_up
from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.protocol import SCHEMA_VERSION
from claimgraph.graph.store.records import RECORD_TYPES
from claimgraph.graph.store.sqlite.engine import FILE_NAME, SqliteStore
from tests.compatibility import story
from tests.compatibility.replaying import ANSWERS, BACKUP, HERE, STORE, answer, served, unpacked_store

BEGINNING = "2026-04-01T09:00:00.000Z"
RECORDS_OF_EACH_TYPE = 4


def record(fixture, scratch):
    ticks = count()

    def now():
        return clock.shifted(BEGINNING, timedelta(milliseconds=next(ticks)))

    (notes := scratch / "root" / "notes").mkdir(parents=True)
    graph = ClaimGraph(SqliteStore(scratch / "told"), now)
    signing = {"signing_key": scratch / "signing.key", "checkpoints_to": str(scratch / "checkpoints")}
    graph.outside = Outside((str(notes.parent),), **signing)
    issued = asdict(graph.write(graph.operator(create=True), first_owner_key))
    with served(graph, issued) as owner:
        story.tell(owner, notes)
        for chore in CHORES:
            graph.perform(system(owner.org_id), chore.work)

    fixture.mkdir(exist_ok=True)
    with ClaimGraph(SqliteStore(scratch / "told"), now) as graph:
        contents = back_up(graph, fixture / BACKUP, lambda *_: None, overwrite=True)
        with graph.store.read(issued["org_id"]) as session:
            records = [version.record for version in session.all_versions() if version.ended is None]
    (fixture / STORE).write_bytes(gzip.compress((scratch / "told" / FILE_NAME).read_bytes(), mtime=0))

    ids, ended = defaultdict(list), now()
    for each in records:
        ids[type(each).__name__].append(each.id)
    with (
        closing(unpacked_store(fixture, scratch / "asked").open_store()) as store,
        served(ClaimGraph(store, lambda: ended), issued) as owner,
    ):
        answers = {path: given for path in _questions(ids) if (given := answer(owner, path)) is not None}
    recorded = {
        "issued": issued,
        "now": ended,
        "holdings": asdict(contents.organizations[0]),
        "answers": answers,
    }
    (fixture / ANSWERS).write_bytes(gzip.compress(json.dumps(recorded, indent=1).encode(), mtime=0))
    print(f"{fixture.name}: {len(records)} records of {len(ids)} types, and {len(answers)} answers.")
    print(f"Types that the story lacks: {', '.join(sorted(RECORD_TYPES.keys() - ids.keys()))}")


def _questions(ids):
    """Each route that reads, about some records of each type. Most pairs are refused, and so left out."""
    chosen = [each for of_a_type in ids.values() for each in of_a_type[:RECORDS_OF_EACH_TYPE]]
    for route in ROUTES:
        if (
            route.method == "GET"
            and route.data_type
            and not route.public
            and route.media_type != EVENT_STREAM
        ):
            yield from dict.fromkeys(re.sub("{.*?}", each, route.path) for each in chosen)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        record(HERE / f"schema-{SCHEMA_VERSION}-backup-{FORMAT_VERSION}", Path(temporary))
