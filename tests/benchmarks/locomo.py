"""Evidence recall@10 on LoCoMo (Maharana et al., 2024), through the HTTP API.

Each turn is an observation, with one source for each sitting. Each of the data set's summary statements is a
claim that cites the turns behind it. Recall is the share of the answering turns that the top ten cite.
"""

import argparse
import json
import re
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import httpx

from claimgraph.api.settings import Settings
from tests.client import Client, cited, data
from tests.servers import run_command, serving_as_process

TURN = re.compile(r"D\d+:\d+")


def load(client, sample, *, speakers=True, dates=False):
    """Gives each turn's observation."""
    subject, conversation, turns = sample["sample_id"], sample["conversation"], {}
    for sitting, said in conversation.items():
        if isinstance(said, list):
            shared = {
                "subject_id": subject,
                "kind": "user_statement",
                "source": {"type": "chat", "ref": sitting},
            }
            if dates:
                when = datetime.strptime(conversation[f"{sitting}_date_time"], "%I:%M %p on %d %B, %Y")  # noqa: DTZ007
                shared["occurred_at"] = when.replace(tzinfo=UTC).isoformat()
            batch = [shared | {"content": f"{turn['speaker']}: " * speakers + turn["text"]} for turn in said]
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


def recalls(client, sample, **loading):
    turns = load(client, sample, **loading)
    top_ten = {"subject_id": sample["sample_id"], "max_tokens": 32_000, "top_k": 10, "max_per_kind": 10}
    for task in sample["qa"]:
        answering = set(task["evidence"])
        if task["category"] != 5 and answering and answering <= turns.keys():
            items = data(client.post("/v1/context/compile", task=task["question"], **top_ten))["items"]
            given = {source for item in items for source in item["evidence_ids"]}
            yield mean(turns[turn] in given for turn in answering)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.locomo")
    parser.add_argument("file", type=Path)
    parser.add_argument(
        "--no-speakers", action="store_true", help="leave the speaker's name out of each turn"
    )
    parser.add_argument("--dates", action="store_true", help="give each turn its sitting's `occurred_at`")
    parser.add_argument("--embeddings", action="store_true")
    options = parser.parse_args()
    loading = {"speakers": not options.no_speakers, "dates": options.dates}
    with TemporaryDirectory() as folder:
        settings = Settings(data=Path(folder), neo4j=None)
        settings.embeddings |= options.embeddings
        issued = json.loads(run_command(settings, "org", "create", "LoCoMo", "--json", check=True).stdout)
        with (
            serving_as_process(settings) as server,
            httpx.Client(base_url=server.url, timeout=600, trust_env=False) as http,
        ):
            results = {
                sample["sample_id"]: list(recalls(Client(http, issued), sample, **loading))
                for sample in json.loads(options.file.read_text("utf-8"))
            }
    for name, scores in {**results, "all": [score for each in results.values() for score in each]}.items():
        print(f"{name}: recall@10 {mean(scores):.3f} over {len(scores)} tasks")
