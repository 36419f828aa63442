"""The explorer's heaviest pages. One that takes long answers 202 at once, and then fills in."""

from tests.benchmarks.bench import timed
from tests.benchmarks.results import duration
from tests.client import cited, data, until_whole

CLAIMS_IN_A_REQUEST = 50


def _dispute_a_tenth(bench):
    client, workload = bench.client, bench.workload
    hub = data(client.post("/v1/observations", workload.observation(source={"type": "tool", "ref": "feed"})))
    for _ in range(bench.claims // 10 // CLAIMS_IN_A_REQUEST):
        sources = cited(supports=[hub["observation_id"]], contradicts=[workload.any_observation()])
        claims = [workload.claim() | {"sources": sources} for _ in range(CLAIMS_IN_A_REQUEST)]
        data(client.post("/v1/consolidations", workload.consolidation(*claims)))
    return hub["observation_id"]


def heaviest(bench):
    with bench.serving():
        client, hub = bench.client, _dispute_a_tenth(bench)
        # A process's first pages load their code.
        for page in ("", bench.workload.any_claim()):
            until_whole(client, client.get(f"/explore/{page}")).raise_for_status()
        for name, page in {
            "Overview": "",
            "Desk, with a tenth of the claims disputed": "desk",
            "The observation that those cite": hub,
            "What if its source is wrong": "what-if?source=feed",
            "A process's first search by words": f"search?q={bench.workload.text(2)}",
            "Audit": "audit",
            "Sources": "sources",
        }.items():
            first, answer = timed(lambda page=page: client.get(f"/explore/{page}"))
            rest, _ = timed(lambda answer=answer: until_whole(client, answer).raise_for_status())
            cell = duration(first) + (f"; {duration(first + rest)}" if answer.status_code == 202 else "")
            bench.row("A page's answer, and when it is filled in", name, cell, "100 ms")
