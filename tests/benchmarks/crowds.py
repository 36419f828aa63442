"""Many subjects, many organizations, mixed work, and what a long job costs everybody else."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from httpx import Response

from tests.benchmarks.bench import timed_request
from tests.benchmarks.context import COMPILE
from tests.benchmarks.graphs import HUB, much_cited
from tests.benchmarks.results import duration
from tests.client import Client, data
from tests.servers import new_owner, run_command

CLAIMS_IN_A_SMALL_SUBJECT = 5


def _most(bench, on_sqlite):
    """Setting them up one request at a time takes ten times as long on Neo4j."""
    return on_sqlite // 10 if bench.settings.neo4j else on_sqlite


def _small_subject(client, workload, subject):
    batch = [workload.observation(subject_id=subject) for _ in range(2 * CLAIMS_IN_A_SMALL_SUBJECT)]
    stored = data(client.post("/v1/observations/batch", observations=batch))["observations"]
    sources = iter([each["observation_id"] for each in stored])
    claims = [workload.claim(*pair) for pair in zip(sources, sources, strict=True)]
    made = data(client.post("/v1/consolidations", subject_id=subject, claims=claims))["claims"]
    return [claim["claim_id"] for claim in made]


def many_subjects(bench):
    workload, taken = bench.workload, []
    with bench.serving():
        for subject in map("small-{}".format, range(min(bench.claims // 10, _most(bench, 10_000)))):
            _small_subject(bench.client, workload, subject)
            taken.append(timed_request(lambda s=subject: bench.client.post(COMPILE, workload.task(s)))[0])
        bench.time_row("First compile in each of many small subjects", median(taken))
        bench.memory_row("with many small subjects")


def many_organizations(bench):
    workload, issued = (
        bench.workload,
        [new_owner(bench.settings) for _ in range(min(bench.claims // 100, _most(bench, 1000)))],
    )
    with bench.serving():
        clients = [Client(bench.client.http, each) for each in issued]
        held = [(each.secret, _small_subject(each, workload, "small")) for each in clients]

        def request():
            secret, claims = workload.random.choice(held)
            if workload.random.random() < 0.5:
                return "POST", "/v1/observations", workload.observation(), secret
            return "GET", f"/v1/claims/{workload.random.choice(claims)}/evidence", None, secret

        bench.load_row("Reads and writes across many organizations", request, 16)


def mixed(bench):
    workload = bench.workload
    shares = {
        (lambda: ("GET", f"/v1/claims/{workload.any_claim()}/evidence", None)): 50,
        (lambda: ("GET", f"/v1/claims/{workload.any_claim()}/explain", None)): 10,
        (lambda: ("POST", "/v1/observations", workload.observation())): 25,
        (lambda: ("POST", "/v1/consolidations", workload.consolidation())): 10,
        (lambda: ("POST", COMPILE, workload.task())): 5,
    }

    def request():
        return workload.random.choices(list(shares), list(shares.values()))[0]()

    with bench.serving():
        data(bench.client.post(COMPILE, workload.task()))
        bench.load_row("60% reads, 35% writes and 5% compiles", request, 16, may_repeat=False)


def beside_long_jobs(bench):
    workload, neighbour = bench.workload, new_owner(bench.settings)
    with bench.serving():
        client, neighbour = bench.client, Client(bench.client.http, neighbour)
        much_cited(bench, "doomed")
        export = bench.scratch / "beside.csv"
        others = {
            "a read": lambda: client.get(f"/v1/claims/{workload.any_claim()}/evidence"),
            "a write": lambda: client.post("/v1/observations", workload.observation()),
            "another organization's write": lambda: neighbour.post(
                "/v1/observations", workload.observation()
            ),
        }
        for send in others.values():
            data(send())
        for job, run in {
            "An index is built": lambda: client.post(COMPILE, workload.task()),
            "Every source is ranked": lambda: client.get("/v1/analysis/critical-sources"),
            "The command line exports everything": lambda: run_command(bench.settings, "export", export),
            f"{HUB:,} claims fall": lambda: client.post("/v1/retractions", source_ref="doomed", reason="No."),
        }.items():
            with ThreadPoolExecutor(1 + len(others)) as threads:
                running = threads.submit(run)
                waits = {name: threads.submit(_waits, send, running) for name, send in others.items()}
                ended = running.result()
                assert ended.is_success if isinstance(ended, Response) else ended.returncode == 0
                for name, taken in waits.items():
                    cell = f"{duration(median(taken.result()))}; {duration(max(taken.result()))}"
                    bench.row("Others' median and longest wait while", f"{job}: {name}", cell)


def _waits(send, running):
    taken = [timed_request(send)[0]]
    while not running.done():
        time.sleep(0.01)
        taken.append(timed_request(send)[0])
    return taken
