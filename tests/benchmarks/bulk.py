"""The commands that go through a whole store: how fast, and in how much memory."""

import csv
import json
import subprocess
import time
from tempfile import TemporaryFile

from claimgraph.api.settings import Settings
from tests.benchmarks.bench import peak_mebibytes
from tests.servers import COMMAND, environment, new_owner


def _run(bench, name, *arguments, settings=None):
    """Notes the command's peak memory, and gives its seconds and its answer."""
    command, variables = [COMMAND, *map(str, arguments), "--json"], environment(settings or bench.settings)
    bench.cache_store()
    peak, started = 0, time.perf_counter()
    with TemporaryFile() as answer, subprocess.Popen(command, env=variables, stdout=answer) as run:
        while run.poll() is None:
            peak = max(peak, peak_mebibytes(run))
            time.sleep(0.01)
        seconds = time.perf_counter() - started
        if run.returncode:
            raise subprocess.CalledProcessError(run.returncode, command)
        bench.row("Size", f"Peak memory of {name}", f"{peak} MiB")
        answer.seek(0)
        return seconds, json.load(answer)


def whole_store(bench):
    """Call this while the store holds only what `basics.fill` put there."""
    seconds, report = _run(bench, "`claimgraph verify`", "verify")
    bench.rate_row("`claimgraph verify`, events", report["organizations"][0]["events"] / seconds, "2")
    backup, export = bench.scratch / "store.backup.gz", bench.scratch / "export.csv"
    for name, arguments, settings in (
        ("`claimgraph export` to CSV", ("export", export), None),
        ("`claimgraph backup`", ("backup", backup), None),
        ("`claimgraph restore` to SQLite", ("restore", backup), Settings(data=bench.scratch / "restored")),
    ):
        bench.rate_row(f"{name}, claims", bench.claims / _run(bench, name, *arguments, settings=settings)[0])


def table_import(bench):
    text, path = bench.workload.text, bench.scratch / "table.csv"
    with path.open("w", newline="") as table:
        rows = csv.writer(table)
        rows.writerow(["claim", "evidence", "label", "source"])
        for number in range(bench.claims):
            claim = text()
            rows.writerows([claim, text(), "supports", f"log-{number % 10_000}"] for _ in range(2))
    name = "`claimgraph import` of a table"
    seconds, _ = _run(bench, name, "import", path, "--org", new_owner(bench.settings)["org_id"])
    bench.rate_row(f"{name}, claims", bench.claims / seconds, "0.5")
