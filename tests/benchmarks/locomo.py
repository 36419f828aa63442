"""Evidence recall@10 on LoCoMo (Maharana et al., 2024), through the HTTP API.

Each turn is an observation, with one source for each sitting. Each of the data set's summary statements is a
claim that cites the turns behind it. Recall is the share of the answering turns that the top ten cite.
"""

import json
import re
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import httpx

from claimgraph.api.settings import Settings
from tests.client import Client, cited, data
from tests.servers import run_command, serving_as_process

TURN = re.compile(r"D\d+:\d+")


def load(client, sample):
    """Gives each turn's observation."""
    subject, turns = sample["sample_id"], {}
    for sitting, said in sample["conversation"].items():
        if isinstance(said, list):
            shared = {
                "subject_id": subject,
                "kind": "user_statement",
                "source": {"type": "chat", "ref": sitting},
            }
            batch = [shared | {"content": f"{turn['speaker']}: {turn['text']}"} for turn in said]
            stored = data(client.post("/v1/observations/batch", observations=batch))["observations"]
            turns |= {turn["dia_id"]: each["observation_id"] for turn, each in zip(said, stored, strict=True)}
    for by_speaker in sample["observation"].values():
        claims = [
            {"kind": "semantic_fact", "statement": statement, "sources": cited(supports=sources)}
            for pairs in by_speaker.values()
            for statement, *ids in pairs
            if (sources := sorted({turns[turn] for turn in TURN.findall(str(ids)) if turn in turns}))
        ]
        if claims:
            data(client.post("/v1/consolidations", subject_id=subject, claims=claims))
    return turns


def recalls(client, sample):
    turns = load(client, sample)
    top_ten = {"subject_id": sample["sample_id"], "max_tokens": 32_000, "top_k": 10, "max_per_kind": 10}
    for task in sample["qa"]:
        answering = set(task["evidence"])
        if task["category"] != 5 and answering and answering <= turns.keys():
            items = data(client.post("/v1/context/compile", task=task["question"], **top_ten))["items"]
            given = {source for item in items for source in item["evidence_ids"]}
            yield mean(turns[turn] in given for turn in answering)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        settings = Settings(data=Path(folder), neo4j=None)
        issued = json.loads(run_command(settings, "org", "create", "LoCoMo", "--json", check=True).stdout)
        with (
            serving_as_process(settings) as server,
            httpx.Client(base_url=server.url, timeout=600, trust_env=False) as http,
        ):
            samples = json.loads(Path(sys.argv[1]).read_text("utf-8"))
            results = {sample["sample_id"]: list(recalls(Client(http, issued), sample)) for sample in samples}
    for name, scores in {**results, "all": [score for each in results.values() for score in each]}.items():
        print(f"{name}: recall@10 {mean(scores):.3f} over {len(scores)} tasks")
