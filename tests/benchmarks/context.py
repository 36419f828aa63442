"""Compiling and searching."""

import csv
from itertools import cycle

from tests.benchmarks.bench import timed_request
from tests.benchmarks.workload import SUBJECT
from tests.servers import run_command

COMPILE = "/v1/context/compile"


def compiles(bench):
    workload = bench.workload
    with bench.serving():
        first, _ = timed_request(lambda: bench.client.post(COMPILE, workload.task()))
        bench.time_row("First compile after a start", first, "3 s")
        bench.load_row("Compiling a context", lambda: ("POST", COMPILE, workload.task()), 1, "50")
        turns = cycle([("/v1/consolidations", workload.consolidation), (COMPILE, workload.task)])

        def in_turn():
            path, body = next(turns)
            return "POST", path, body()

        bench.load_row("Consolidating and compiling in turn, each", in_turn, 1, may_repeat=False)
        bench.memory_row("while compiling")


def lists(bench):
    def search():
        return bench.client.get("/v1/claims", subject_id=SUBJECT, q=bench.workload.text(2))

    with bench.serving():
        bench.time_row("First list with `q` after a start", timed_request(search)[0])
        bench.time_row("A page of 100 claims with `q`", timed_request(search, times=200)[0])


def real_text(bench, table):
    """`table` is an evidence table with a column named "claim", whose claims also serve as tasks."""
    run_command(bench.settings, "import", table, "--subject", "real", check=True)
    with table.open(encoding="utf-8", newline="") as file:
        tasks = sorted({row["claim"] for row in csv.DictReader(file)})

    def request():
        return "POST", COMPILE, bench.workload.task("real") | {"task": bench.workload.random.choice(tasks)}

    with bench.serving():
        timed_request(lambda: bench.client.post(COMPILE, request()[2]))  # It builds the index.
        bench.load_row(f"Compiling on the real text of {table.name}", request, 1)
