"""Walks and retractions, on shapes that punish any work that is worse than linear."""

from tests.benchmarks.bench import timed_request
from tests.client import data

HUB, CHAIN, DIAMONDS = 10_000, 5000, 30


def _source(bench, ref):
    new = bench.workload.observation(source={"type": "tool", "ref": ref})
    return data(bench.client.post("/v1/observations", new))["observation_id"]


def _claims(bench, *citing):
    """One claim for each list of sources."""
    body = bench.workload.consolidation(*(bench.workload.claim(*sources) for sources in citing))
    return [claim["claim_id"] for claim in data(bench.client.post("/v1/consolidations", body))["claims"]]


def _retraction(bench, name, ref, reaching, target=""):
    seconds, answer = timed_request(
        lambda: bench.client.post("/v1/retractions", source_ref=ref, reason="Timing.")
    )
    assert len(answer["changes"]) == reaching
    bench.time_row(name, seconds, target)


def _walk(bench, name, path, reaching, target=""):
    seconds, answer = timed_request(lambda: bench.client.get(path, limit=20_000), times=5)
    assert len(answer["nodes"]) == reaching
    bench.time_row(name, seconds, target)


def lineage(bench):
    level = [_source(bench, f"root-{n}") for n in range(11)]
    for _ in range(8):
        level = _claims(bench, *([level[n], level[n - 1]] for n in range(11)))
    (top,) = _claims(bench, level)
    path = f"/v1/nodes/{top}/lineage"
    assert len(data(bench.client.get(path))["nodes"]) == 100
    bench.load_row("Lineage, 10 levels and 100 nodes", lambda: ("GET", path, None), 1, "30")


def much_cited(bench, ref):
    source = _source(bench, ref)
    for _ in range(HUB // 50):
        _claims(bench, *[[source]] * 50)
    return source


def hub(bench):
    source = much_cited(bench, "hub")
    _walk(bench, f"Impact that reaches {HUB:,} claims", f"/v1/nodes/{source}/impact", HUB + 1, "2,500")
    seconds, _ = timed_request(lambda: bench.client.get("/v1/impact", source_ref="hub"))
    bench.time_row("A briefing on the same source", seconds)
    _retraction(bench, f"A retraction that reaches {HUB:,} claims", "hub", HUB, "10,000")


def chain(bench):
    last = _source(bench, "chain")
    for _ in range(CHAIN):
        (last,) = _claims(bench, [last])
    _walk(bench, f"Lineage of a chain {CHAIN:,} deep", f"/v1/nodes/{last}/lineage", CHAIN + 1)
    _retraction(bench, "Retracting that chain's root", "chain", CHAIN)


def diamonds(bench):
    top = _source(bench, "diamonds")
    for _ in range(DIAMONDS):
        (top,) = _claims(bench, _claims(bench, [top], [top]))
    _walk(bench, f"Explaining {DIAMONDS} stacked diamonds", f"/v1/claims/{top}/explain", 3 * DIAMONDS + 1)
    _retraction(bench, "Retracting those diamonds' root", "diamonds", 3 * DIAMONDS)


def walks(bench):
    with bench.serving():
        for shape in (lineage, hub, chain, diamonds):
            shape(bench)
        bench.memory_row("while walking and retracting")
