"""Times each page at 100,000 claims, on Linux: `python -m tests.explorer.timing`.

A tenth of the claims are disputed, and rest on one observation.
"""

import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from claimgraph.api.settings import Settings
from tests.benchmarks.workload import Workload
from tests.servers import serving_as_process

PAGES, CLAIMS_IN_A_PAGE = 200, 500


def fill(http, workload):
    for page in range(PAGES):
        lines = list(map(json.loads, workload.import_page(CLAIMS_IN_A_PAGE).splitlines()))
        if page < PAGES // 10:
            lines[0]["source_ref"] = "hub" if page == 0 else lines[0]["source_ref"]
            for claim in lines[2::3]:
                claim["sources"][0]["observation_id"] = workload.observation_ids[0]
                claim["sources"][1]["relation"], claim["status"] = "contradicts", "disputed"
        http.post("/v1/import", content="\n".join(map(json.dumps, lines))).raise_for_status()


def cpu_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def milliseconds(answer):
    return round(answer.raise_for_status().elapsed.total_seconds() * 1000)


def until_whole(http, answer):
    while answer.status_code == 202:
        answer = http.get(answer.headers["location"])
    answer.raise_for_status()


def time_page(http, server, page, meanwhile):
    began, cpu, waits = time.perf_counter(), cpu_seconds(server), [0]
    first = http.get(f"/explore/{page}")
    with ThreadPoolExecutor(1) as thread:
        filling = thread.submit(until_whole, http, first)
        while first.status_code == 202 and not filling.done():
            waits.append(milliseconds(http.get(meanwhile)))
            time.sleep(0.05)
        filling.result()
    whole, cpu = time.perf_counter() - began, cpu_seconds(server) - cpu
    again = median(milliseconds(http.get(f"/explore/{page}")) for _ in range(5))
    print(
        f"{page[:36]:36} first {milliseconds(first):4} ms, whole {whole:5.2f} s ({cpu:5.2f} s of CPU), "
        f"again {again:4} ms, another caller {median(waits):.0f} ms (at worst {max(waits)})",
        flush=True,
    )


def main():
    workload = Workload(1)
    with TemporaryDirectory() as folder, serving_as_process(Settings(data=Path(folder))) as server:
        headers = {"authorization": "Bearer " + re.search(r"claimgraph_sk_\S+", server.greeting)[0]}
        with httpx.Client(base_url=server.url, headers=headers, trust_env=False, timeout=300) as http:
            fill(http, workload)
            claim, hub = workload.claim_ids[-1], workload.observation_ids[0]
            pages = [
                "",
                claim,
                hub,
                f"search?q={workload.text(2)}",
                "search?kind=decision",
                "desk",
                "what-if",
            ]
            pages += ["what-if?source=log-7", "what-if?source=hub", "audit", "audit?kind=echo", "sources"]
            for page in pages:
                time_page(http, server, page, meanwhile=f"/v1/claims/{claim}")
    print("Load average:", round(os.getloadavg()[0], 1))


if __name__ == "__main__":
    main()
