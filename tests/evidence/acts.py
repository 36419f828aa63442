"""Shorthand for acting on evidence over HTTP."""

from tests.client import cited, data


def cite(client, claim, **relations):
    return client.post(f"/v1/claims/{claim}/sources", sources=cited(**relations))


def withdraw(client, claim, **relations):
    return client.post(f"/v1/claims/{claim}/sources/withdraw", sources=cited(**relations), reason="A slip.")


def retract(client, *observation_ids, **fields):
    named = {"observation_ids": list(observation_ids)} if observation_ids else {}
    return client.post("/v1/retractions", {"reason": "The probe was cracked."} | named | fields)


def undo(client, retraction, **fields):
    return client.post(f"/v1/retractions/{retraction['retraction_id']}/undo", fields)


def uphold(client, claim, *dismiss, version=1):
    fields = {"outcome": "uphold", "dismiss": list(dismiss), "reason": "Wrong kiln."}
    return client.post(f"/v1/claims/{claim}/resolve", expected_version=version, **fields)


def end(client, claim, act, **fields):
    return client.post(f"/v1/claims/{claim}/{act}", {"expected_version": 1, "reason": "Decided."} | fields)


def moves(response):
    """The status before and after, for each claim that an act moved."""
    return {c["id"]: (c["before"]["status"], c["after"]["status"]) for c in data(response)["changes"]}


def history(client, claim):
    return data(client.get(f"/v1/claims/{claim}/history"))["history"]


def ids(records):
    return [record["id"] for record in records]
