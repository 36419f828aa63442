"""Importing, observing, consolidating and reading evidence."""

import csv
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.workload import SUBJECT
from tests.servers import run_command

CLAIMS_PER_PAGE = 500


def bulk_import(bench, claims):
    taken = []
    for _ in range(max(1, claims // CLAIMS_PER_PAGE)):
        page = bench.workload.import_page(CLAIMS_PER_PAGE)
        seconds, _ = bench.timed(lambda page=page: bench.client.request("POST", "/v1/import", content=page))
        taken.append(seconds)
    last = taken[-max(1, len(taken) // 10) :]
    bench.rate_row(
        "Bulk import, claims with their observations", CLAIMS_PER_PAGE * len(taken) / sum(taken), "0.5"
    )
    bench.rate_row("The same, over its last tenth", CLAIMS_PER_PAGE * len(last) / sum(last), "0.5")


def disk(bench):
    """Call this while no server runs, so that the log has been folded into the database."""
    size = sum(file.stat().st_size for file in bench.settings.folder.iterdir())
    bench.row(
        "Disk per claim with its observations",
        f"{size / len(bench.workload.claim_ids) / 1000:.2f} kB",
        "",
        "2.9 kB",
    )


def reads(bench, workers=1):
    claims = bench.workload.random.choices(bench.workload.claim_ids, k=20_000)
    requests = [("GET", f"/v1/claims/{claim}/evidence", None) for claim in claims]
    name = f"Evidence of one claim, 16 connections, {workers} worker{'s' * (workers > 1)}"
    bench.rate_row(name, bench.rate(requests, 16), f"{0.6 * workers:.1f}")
    if workers == 1:
        listing = [("GET", f"/v1/claims?subject_id={SUBJECT}&cursor={claim}", None) for claim in claims]
        bench.latency_row("A page of 100 claims", 1 / bench.rate(listing, 1))
        explaining = [("GET", f"/v1/claims/{claim}/explain", None) for claim in claims]
        bench.timed(lambda: bench.client.get(explaining[0][1]))
        bench.latency_row("Explaining one claim", 1 / bench.rate(explaining, 1))


def writes(bench):
    enough = int(bench.floor_rate * bench.seconds)
    for name, path, body, rate_target, latency_target in (
        ("Observation", "/v1/observations", bench.workload.observation, "0.40", "4.5"),
        ("Consolidation", "/v1/consolidations", bench.workload.consolidation, "0.25", "6.5"),
    ):
        many, one = (
            bench.rate([("POST", path, body()) for _ in range(enough)], connections, may_repeat=False)
            for connections in (16, 1)
        )
        bench.rate_row(f"{name}s, 16 connections", many, rate_target)
        bench.latency_row(f"{name}, one connection", 1 / one, latency_target)


def memory(bench, doing):
    status = Path(f"/proc/{bench.server.pid}/status")
    if status.exists():
        peak = next(line for line in status.read_text().splitlines() if line.startswith("VmHWM"))
        bench.row(f"Peak memory while {doing}", f"{int(peak.split()[1]) / 1024:.0f} MiB", "", "300 MiB")


def command_line(bench, claims):
    def seconds(*arguments):
        started = time.perf_counter()
        run_command(bench.settings, *arguments, check=True)
        return time.perf_counter() - started

    text = bench.workload.text
    with TemporaryDirectory() as folder, (Path(folder) / "table.csv").open("w", newline="") as table:
        rows = csv.writer(table)
        rows.writerow(["claim", "evidence", "label", "source"])
        for number in range(claims):
            claim = text()
            rows.writerows([claim, text(), "supports", f"log-{number % 10_000}"] for _ in range(2))
        table.flush()
        bench.rate_row(
            "`claimgraph import` of a table, claims", claims / seconds("import", table.name), "0.5"
        )
    why = min(seconds("why", bench.workload.claim_ids[0]) for _ in range(3))
    bench.row("`claimgraph why`, from start to finish", f"{why:.2f} s", "", "0.5 s")


def verification(bench):
    started = time.perf_counter()
    report = json.loads(run_command(bench.settings, "verify", "--json", check=True).stdout)
    events = sum(each["events"] for each in report["organizations"])
    bench.rate_row("`claimgraph verify`, events", events / (time.perf_counter() - started), "2")
