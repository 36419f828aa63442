"""Serving a fixture so that its answers depend on nothing but what it holds."""

import asyncio
import gzip
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from starlette.testclient import TestClient

from claimgraph.api.app import Service
from claimgraph.api.settings import Settings
from claimgraph.graph import clock
from claimgraph.graph.store.sqlite.engine import FILE_NAME
from tests.client import Client

HERE = Path(__file__).parent
STORE, BACKUP, ANSWERS = f"{FILE_NAME}.gz", "store.backup.gz", "answers.json.gz"
WHEN_ASKED = ("last_used_at",)
"""Fields that tell of the asking, and not of the store."""


def unpacked_store(fixture, folder):
    folder.mkdir()
    (folder / FILE_NAME).write_bytes(gzip.decompress((fixture / STORE).read_bytes()))
    return Settings(data=folder)


@contextmanager
def served(graph, issued):
    service = Service(graph)
    service.graph.do_chores = lambda: asyncio.sleep(0)
    # A few reads, such as whether a review is due, consult the wall clock.
    with patch.object(clock, "now", graph.now), TestClient(service) as http:
        yield Client(http, issued)


def answer(client, path):
    """None unless it is a success in the usual envelope."""
    response = client.get(path)
    if response.status_code != 200 or not response.content.startswith(b'{"data":'):
        return None
    return response.json(object_hook=lambda fields: {n: fields[n] for n in fields if n not in WHEN_ASKED})[
        "data"
    ]
