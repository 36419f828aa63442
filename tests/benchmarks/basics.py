"""Importing, observing, consolidating and reading evidence."""

from tests.benchmarks.bench import timed_request
from tests.benchmarks.workload import SUBJECT

CLAIMS_PER_PAGE = 500


def fill(bench):
    taken, floors = [], []
    with bench.serving():
        for _ in range(max(1, bench.claims // CLAIMS_PER_PAGE)):
            page = bench.workload.import_page(CLAIMS_PER_PAGE)
            bench.cache_store()
            floors.append(bench.floor.recent(16))
            seconds, _ = timed_request(lambda p=page: bench.client.request("POST", "/v1/import", content=p))
            taken.append(seconds)
    for name, pages in (
        ("`POST /v1/import`, claims with their observations", len(taken)),
        ("The same, over its last tenth", max(1, len(taken) // 10)),
    ):
        claims, spans = CLAIMS_PER_PAGE * pages, zip(taken[-pages:], floors[-pages:], strict=True)
        bench.rate_row(name, claims / sum(taken[-pages:]), "0.5", claims / sum(s * f for s, f in spans))
    if not bench.settings.neo4j:
        # With no server running, the log has been folded into the database.
        size = sum(file.stat().st_size for file in bench.settings.folder.iterdir())
        each = size / len(bench.workload.claim_ids) / 1000
        bench.row("Size", "Disk per claim with its observations", f"{each:.2f} kB", "2.9 kB")


def reads(bench):
    def getting(path):
        return lambda: ("GET", path.format(bench.workload.any_claim()), None)

    evidence = getting("/v1/claims/{}/evidence")
    with bench.serving():
        bench.load_row("Evidence of one claim, 16 connections", evidence, 16, "0.6")
        bench.load_row("A page of 100 claims", getting(f"/v1/claims?subject_id={SUBJECT}&cursor={{}}"), 1)
        bench.load_row("Explaining one claim", getting("/v1/claims/{}/explain"), 1)
    with bench.serving("--workers", "2"):
        bench.load_row("Evidence of one claim, two workers", evidence, 16, "1.2")


def writes(bench):
    with bench.serving():
        for name, path, body, rate_target, time_target in (
            ("Observation", "/v1/observations", bench.workload.observation, "0.40", "4.5"),
            ("Consolidation", "/v1/consolidations", bench.workload.consolidation, "0.25", "6.5"),
        ):

            def request(path=path, body=body):
                return "POST", path, body()

            bench.load_row(f"{name}s, 16 connections", request, 16, rate_target, may_repeat=False)
            bench.load_row(f"{name}, one connection", request, 1, time_target, may_repeat=False)
