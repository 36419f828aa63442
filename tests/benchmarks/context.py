"""Compiling and searching. Call `compiles` first after a start, and `basics.memory` before `lists`."""

from statistics import median

from tests.benchmarks.workload import SUBJECT
from tests.client import data

COMPILE = "/v1/context/compile"


def task(bench, subject=SUBJECT):
    return {"subject_id": subject, "task": bench.workload.text(8), "max_tokens": 1200}


def compiles(bench):
    client, workload = bench.client, bench.workload
    first, _ = bench.timed(lambda: client.post(COMPILE, task(bench)))
    bench.row("First compile after a start", f"{first:.2f} s", "", "3 s")
    requests = [("POST", COMPILE, task(bench)) for _ in range(5000)]
    bench.latency_row("Compile, one connection", 1 / bench.rate(requests, 1), "50")

    pairs = [
        request
        for _ in range(5000)
        for request in (
            ("POST", "/v1/consolidations", workload.consolidation()),
            ("POST", COMPILE, task(bench)),
        )
    ]
    bench.latency_row("A consolidation and then a compile", 2 / bench.rate(pairs, 1, may_repeat=False))


def lists(bench):
    def search():
        return bench.client.get("/v1/claims", subject_id=SUBJECT, q=bench.workload.text(2))

    bench.row("First list with `q` after a start", f"{bench.timed(search)[0]:.2f} s")
    bench.latency_row("A page of 100 claims with `q`", bench.timed(search, times=200)[0])


def small_subjects(bench, subjects=10_000, claims=5):
    """Call `basics.memory` afterwards."""
    client, workload, taken = bench.client, bench.workload, []
    for subject in map("small-{}".format, range(subjects)):
        batch = [workload.observation(subject_id=subject) for _ in range(2 * claims)]
        stored = data(client.post("/v1/observations/batch", observations=batch))["observations"]
        sources = [each["observation_id"] for each in stored]
        made = [workload.claim(*sources[n::claims]) for n in range(claims)]
        data(client.post("/v1/consolidations", subject_id=subject, claims=made))
        taken.append(bench.timed(lambda subject=subject: client.post(COMPILE, task(bench, subject)))[0])
    bench.latency_row(f"First compile in each of {subjects:,} small subjects", median(taken))
