"""A stand-in for a model, and shorthand for asking it."""

import json

from tests.client import data, refusal


def suggestion(statement="The kiln reaches cone 8.", supports=(1,), **fields):
    return {"statement": statement, "kind": "semantic_fact", "supports": list(supports)} | fields


def completion(content, finish_reason="stop", **fields):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return 200, {}, json.dumps({"choices": [choice], "usage": {"total_tokens": 70}} | fields).encode()


def saying(*claims, **fields):
    return completion(json.dumps({"claims": claims}), **fields)


class Model:
    def __init__(self):
        self.reply = saying(suggestion())
        self.meanwhile = lambda: None

    def serve(self, request):
        self.meanwhile()
        return self.reply

    def join(self, owner, server, name, **provider):
        self.requests, self.url = server.requests, f"{server.url}/v1"
        self.provider_id = data(owner.post("/v1/providers", name=name, base_url=self.url, **provider))["id"]
        data(owner.post("/v1/routing/routes", name=name, provider_id=self.provider_id, model=f"{name}-1"))
        earlier = data(owner.get("/v1/routing/policy"))["fallbacks"]
        data(owner.post("/v1/routing/policy", fallbacks=[*earlier, name]))

    @property
    def shown(self):
        """The texts in each request."""
        asked = [json.loads(json.loads(each.body)["messages"][1]["content"]) for each in self.requests]
        return [[each["text"] for each in one["evidence"]] for one in asked]

    def spent(self, owner):
        spent = data(owner.get(f"/v1/providers/{self.provider_id}/quota"))["spent"]
        return spent["requests"], spent["tokens"]


def extract(client, **fields):
    return data(client.post("/v1/extractions", **fields))


def failed(client, **fields):
    """What is on record of an extraction that must fail."""
    answer = client.post("/v1/extractions", **fields)
    message, meta = refusal(answer, 502), answer.json()["meta"]
    extraction = data(client.get(f"/v1/extractions/{meta['extraction_id']}"))
    assert (extraction["status"], extraction["problem"]) == ("failed", meta["problem"])
    assert extraction["detail"] in message
    made = proposals(client, extraction_id=extraction["id"])
    assert [each["id"] for each in made] == meta["proposal_ids"]
    return {"extraction": extraction, "proposals": made}


def proposed(client, **fields):
    (proposal,) = extract(client, **fields)["proposals"]
    return proposal["id"]


def proposals(client, **query):
    return data(client.get("/v1/proposals", **query))["items"]


def accept(client, proposal_id, **fields):
    return client.post(f"/v1/proposals/{proposal_id}/accept", **fields)


def reject(client, proposal_id, reason="It is a guess."):
    return client.post(f"/v1/proposals/{proposal_id}/reject", reason=reason)
