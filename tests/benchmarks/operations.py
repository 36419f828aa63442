"""Every operation that a story reaches, and every read of what it leaves, in the large organization."""

import re
from collections import defaultdict
from pathlib import Path
from statistics import median

from claimgraph.api.routes import ROUTES
from claimgraph.api.wire.routes import RouteTable
from claimgraph.api.wire.streaming import EVENT_STREAM
from tests.benchmarks.results import duration
from tests.client import Client
from tests.compatibility import story
from tests.servers import new_owner

SLOW_SECONDS = 0.1
NEEDED = {"source_ref": "survey", "since": "2026-01-01"}


class Noting(Client):
    """Keeps how long each operation took, and some ids of each type that the answers held."""

    def __init__(self, http, issued):
        super().__init__(http, issued)
        self.taken, self.ids, self._routes = defaultdict(list), {}, RouteTable(ROUTES)

    def request(self, method, path, headers=(), **options):
        response = super().request(method, path, headers, **options)
        if response.is_success:
            route, _ = self._routes.find(method, path.split("/")[1:])
            self.taken[route.name].append(response.elapsed.total_seconds())
            for record_id, prefix in re.findall(r'"(([a-z]+)_[0-9a-f]{32})"', response.text[:20_000]):
                self.ids.setdefault(prefix, record_id)
        return response


def every_operation(bench):
    # A process's first use of a route builds its validators, so a small organization goes first.
    rehearsal = new_owner(bench.settings)
    with bench.serving():
        for issued in (rehearsal, bench.issued):
            client = Noting(bench.client.http, issued)
            notes = Path(bench.settings.roots[0].replace("{org}", client.org_id), "notes")
            notes.mkdir(parents=True)
            story.tell(client, notes)
            _read_everything(client)
    taken = {name: median(seconds) for name, seconds in client.taken.items()}
    section = f"Over HTTP, of {len(ROUTES)} operations"
    bench.row(section, "Timed", len(taken))
    bench.row(section, "Their median", duration(median(taken.values())))
    for name in sorted(taken):
        if taken[name] > SLOW_SECONDS:
            bench.row(section, f"`{name}`, where it is over {duration(SLOW_SECONDS)}", duration(taken[name]))


def _read_everything(client):
    reads = [r for r in ROUTES if r.method == "GET" and r.media_type != EVENT_STREAM and not r.operator]
    # Lists go first, since they bring more ids.
    for route in sorted(reads, key=lambda route: "{" in route.path):
        fields = route.query.model_fields if route.query else {}
        query = {n: NEEDED.get(n, client.ids["claim"]) for n, field in fields.items() if field.is_required()}
        paths = {re.sub("{.*?}", each, route.path): None for each in client.ids.values()}
        any(client.get(path, **query).is_success for path in paths)
