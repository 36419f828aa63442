"""Shorthand for asking for a context."""

from tests.client import data


def asking(task="kiln", **fields):
    return {"subject_id": "kiln", "task": task, "max_tokens": 32_000} | fields


def compiled(client, task="kiln", **fields):
    return data(client.post("/v1/context/compile", asking(task, **fields)), 200)


def given(pack):
    return [item["claim_id"] for item in pack["items"]]
