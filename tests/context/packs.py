"""Shorthand for asking for a context."""

from claimgraph.graph.context.compiler import ContextRequest
from claimgraph.graph.spaces.context import preview
from tests.client import data


def asking(task="kiln", **fields):
    return {"subject_id": "kiln", "task": task, "max_tokens": 32_000} | fields


def compiled(client, task="kiln", **fields):
    return data(client.post("/v1/context/compile", asking(task, **fields)), 200)


def given(pack):
    return [item["claim_id"] for item in pack["items"]]


def found(client, task, **fields):
    return given(compiled(client, task, max_per_kind=1000, **fields))


def scores(client, task):
    return [(item["claim"], item["score"]) for item in compiled(client, task, max_per_kind=1000)["items"]]


def context(graph, caller, index, task, subject_id="kiln", **fields):
    asked = {"max_tokens": 32_000, "max_per_kind": 1000, "at": "2100-01-01"} | fields
    return graph.read(caller, preview, index, ContextRequest(subject_id=subject_id, task=task, **asked))
