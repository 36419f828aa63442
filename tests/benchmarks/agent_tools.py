"""Times each MCP tool through the official client, and counts its answer's tokens.

python -m tests.benchmarks.agent_tools --claims 10000
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from claimgraph.api.settings import Settings
from tests.mcp_server.agents import claim_in, over_http, over_stdio
from tests.servers import run_command, serving_as_process

WORDS = [f"{a}{b}" for a in "kiln glaze clay slip cone ash wheel shelf".split() for b in range(250)]  # noqa: SIM905
ROUNDS = 20


def sentence():
    return f"The {' and '.join(random.sample(WORDS, 3))} were checked."


def exercise(agent, tokens):
    """By tool, the seconds and the tokens of each call."""
    taken = defaultdict(list)

    def call(tool, **arguments):
        started = perf_counter()
        answer = agent.call(tool, **arguments)
        taken[tool].append((perf_counter() - started, tokens(answer)))
        return answer

    for _ in range(ROUNDS):
        call("recall", query=sentence())
        old, new = (claim_in(call("remember", statement=sentence(), evidence=sentence())) for _ in range(2))
        call("cite", claim_id=old, relation="contradicts", evidence=sentence())
        call("why", id=old)
        call("impact", id=old)
        call("disputes")
        call("supersede", claim_id=old, replacement_id=new)
        call("retract", id=new, reason="Misheard.")
    return taken


def main(claims, folder):
    tokenizer = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json")).compile()
    store, table = Settings(data=folder / "store"), folder / "claims.csv"

    def tokens(text):
        return len(tokenizer.encode(text).ids)

    rows = (f"{sentence()},{sentence()},supports,log {n}\n" for n in range(claims))
    table.write_text("claim,evidence,label,source\n" + "".join(rows))
    run_command(store, "import", table, check=True)
    started = perf_counter()
    with over_stdio(store) as agent:
        print(f"Start to first answer: {perf_counter() - started:.2f} s")
        listed = [[t.name, t.description, t.input_schema] for t in agent.tools().values()]
        print(f"Tool definitions: {tokens(json.dumps(listed, separators=(',', ':'))):,} tokens")
        local = exercise(agent, tokens)
    key = json.loads(run_command(store, "key", "create", "--scopes", "*", "--json").stdout)["api_key"]
    with serving_as_process(store) as server, over_http(f"{server.url}/mcp", key) as agent:
        remote = exercise(agent, tokens)

    print("| Tool | First call, ms | Standard streams, ms | HTTP, ms | Tokens |\n|---|---|---|---|---|")
    for tool, calls in local.items():
        times = calls[0][0], median(s for s, _ in calls), median(s for s, _ in remote[tool])
        cells = [*(seconds * 1000 for seconds in times), median(size for _, size in calls)]
        print(f"| `{tool}` | {' | '.join(f'{cell:,.0f}' for cell in cells)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--claims", type=int, default=10_000)
    with TemporaryDirectory() as scratch:
        main(parser.parse_args().claims, Path(scratch))
