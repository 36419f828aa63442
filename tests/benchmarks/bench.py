"""A running server with its data, and the table that measurements go into."""

import json
import time
from contextlib import contextmanager
from statistics import median

import httpx

from tests.benchmarks.floor import serving_floor
from tests.benchmarks.load import rate
from tests.client import Client, data
from tests.servers import run_command, serving_as_process


class Bench:
    def __init__(self, settings, workload, seconds):
        self.settings, self.workload, self.seconds = settings, workload, seconds
        self._issued = json.loads(
            run_command(settings, "org", "create", "Benchmark", "--json", check=True).stdout
        )
        with serving_floor() as url:
            requests = [("POST", "/floor", {"subject": "benchmark", "text": workload.text()})]
            httpx.post(f"{url}/floor", json=requests[0][2], timeout=30, trust_env=False).raise_for_status()
            self.floor_rate = rate(url, "", requests, connections=16, seconds=seconds)
            self.floor_latency = 1 / rate(url, "", requests, connections=1, seconds=seconds)
        print("| Measure | Result | Against the floor | Target |\n|---|---|---|---|")
        self.row("The floor", f"{self.floor_rate:,.0f}/s; {self.floor_latency * 1000:.3f} ms")

    @contextmanager
    def serving(self, *arguments):
        with (
            serving_as_process(self.settings, *arguments) as self.server,
            httpx.Client(base_url=self.server.url, timeout=600, trust_env=False) as http,
        ):
            self.client = Client(http, self._issued)
            data(self.client.get("/v1/principal"))
            yield

    def row(self, name, result, ratio="", target=""):
        print(f"| {name} | {result} | {ratio} | {target} |", flush=True)

    def rate_row(self, name, per_second, target=""):
        self.row(name, f"{per_second:,.0f}/s", f"{per_second / self.floor_rate:.2f} of its rate", target)

    def latency_row(self, name, seconds, target=""):
        times = seconds / self.floor_latency
        self.row(
            name,
            f"{seconds * 1000:,.2f} ms",
            f"{times:,.{0 if times > 100 else 1}f} times its latency",
            target,
        )

    def rate(self, requests, connections, **options):
        return rate(
            self.server.url,
            self.client.secret,
            requests,
            connections=connections,
            seconds=self.seconds,
            **options,
        )

    def timed(self, send, times=1):
        """The median seconds that a request takes, and its last answer."""
        taken = []
        for _ in range(times):
            started = time.perf_counter()
            response = send()
            taken.append(time.perf_counter() - started)
            answer = data(response)
        return median(taken), answer
