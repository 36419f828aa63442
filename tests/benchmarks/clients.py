"""Times a call through each Python client beside plain httpx: `python -m tests.benchmarks.clients`."""

import asyncio
import inspect
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from claimgraph.api.client import AsyncClient, Client
from claimgraph.api.settings import Settings
from claimgraph.graph.access.organizations import NewOrganization
from tests.servers import serving_as_process

ROUNDS, CALLS = 9, 150
NEW = {
    "subject_id": "kiln",
    "kind": "tool_result",
    "content": "Cone 8 bent.",
    "source": {"type": "a", "ref": "b"},
}


def by_hand(http, claim_id):
    def blocking(*arguments, **options):
        return http.request(*arguments, **options).raise_for_status().json()

    async def awaited(*arguments, **options):
        return (await http.request(*arguments, **options)).raise_for_status().json()

    send = blocking if isinstance(http, httpx.Client) else awaited
    return {
        "get_claim": lambda: send("GET", f"/v1/claims/{claim_id}"),
        "observe": lambda: send("POST", "/v1/observations", json=NEW),
        "100 claims": lambda: send("GET", "/v1/claims"),
    }


def through(client, claim_id):
    return {
        "get_claim": lambda: client.get_claim(claim_id),
        "observe": lambda: client.observe(**NEW),
        "100 claims": lambda: client.call("claims.list"),
    }


async def timed(call):
    wall, processor = time.perf_counter(), time.process_time()
    for _ in range(CALLS):
        if inspect.isawaitable(answer := call()):
            await answer
    return (time.perf_counter() - wall) / CALLS * 1000, (time.process_time() - processor) / CALLS * 1000


async def compare(store, url, key):
    client, plain = Client(url, key=key), {"base_url": url, "headers": {"authorization": f"Bearer {key}"}}
    seen = client.observe(**NEW)
    for n in range(100):
        claim_id = client.claim(f"Fact {n}.", subject_id="kiln", supports=seen).claim_id
    ways = {
        "httpx": by_hand(httpx.Client(**plain, trust_env=False), claim_id),
        "Client": through(client, claim_id),
        "httpx, async": by_hand(httpx.AsyncClient(**plain, trust_env=False), claim_id),
        "AsyncClient": through(AsyncClient(url, key=key), claim_id),
        "Client.open": through(Client.open(store), claim_id),
        "AsyncClient.open": through(AsyncClient.open(store), claim_id),
    }
    print("Milliseconds a call, and in brackets of this process's processor time")
    for name in ways["httpx"]:
        # The ways take turns, so that a busy moment slows them all.
        rounds = [[await timed(calls[name]) for calls in ways.values()] for _ in range(ROUNDS)]
        for way, times in zip(ways, zip(*rounds, strict=True), strict=True):
            wall, processor = map(median, zip(*times, strict=True))
            print(f"{name:12}{way:18}{wall:.2f} ({processor:.2f})")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        store = Settings(data=Path(folder))
        with store.open_graph() as graph:
            key = graph.create_organization(NewOrganization(name="Bench")).api_key
        with serving_as_process(store) as server:
            asyncio.run(compare(store, server.url, key))
