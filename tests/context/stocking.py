"""Ways to fill a subject with text to search."""

import random

from tests.client import cited, data
from tests.evidence.acts import cite, end, retract, undo, withdraw

WORDS = ["ash", "bisque", "cone", "dunt", "engobe", "flux", "grog", "heat", "iron", "jar", "kaolin", "lid"]


def said(client, statement, evidence="Noted.", **place):
    """A claim whose evidence has a source to itself, and so no neighbours."""
    source = client.observe(evidence, ref=f"note-{hash(statement)}", **place)
    return client.claim(source, statement=statement, **place)


def flood(client, statements, visibility="organization", **fields):
    source = cited(supports=[client.observe("Noted.", ref="flood", visibility=visibility)])
    claims = [{"kind": "semantic_fact", "statement": text, "sources": source} | fields for text in statements]
    for start in range(0, len(claims), 50):
        data(client.post("/v1/consolidations", subject_id="kiln", claims=claims[start : start + 50]))


def erase(tx, caller, model, record_id, **fields):
    tx.change(f"{model.noun}.purged", tx.get(model, record_id).but(**fields))


class Potters:
    """Two principals who act at random. Some acts are refused, which is as good."""

    def __init__(self, owner, seed):
        self.random, self.clients = random.Random(seed), [owner, owner.colleague()]
        self.team = owner.workspace("Glazes", *self.clients)
        self.observations, self.claims, self.retractions, self.sources = [], [], [], {}

    def text(self):
        return " ".join(self.random.choices(WORDS, k=self.random.randint(1, 5)))

    def act(self):
        pick = self.random.choice
        client = pick(self.clients[:1] * 3 + self.clients[1:])
        act = pick(["observe", "claim"] * 4 + ["cite", "withdraw"] * 2 + ["retract", "undo", "revoke"])
        if act == "observe" or not self.observations:
            place = pick(
                [{}] * 4 + [{"visibility": "private"}, {"visibility": "team", "workspace_id": self.team}]
            )
            self.observations.append(client.observe(self.text(), ref=pick("ab"), **place))
        elif act == "claim" or not self.claims:
            source = pick(self.observations + self.claims[:3])
            place = pick([{}, {}, {"visibility": "private"}, {"workspace_id": self.team}])
            if (made := client.consolidate(source, statement=self.text(), **place)).is_success:
                self.claims.append(data(made)["claims"][0]["claim_id"])
        elif act == "cite":
            claim, relation = pick(self.claims), pick(["supports", "supports", "contradicts"])
            link = {relation: [pick(self.observations + self.claims[:3])]}
            if cite(client, claim, **link).is_success:
                self.sources[claim] = link
        elif act == "withdraw" and self.sources:
            claim = pick(list(self.sources))
            withdraw(client, claim, **self.sources.pop(claim))
        elif act == "retract" and (made := retract(client, pick(self.observations))).is_success:
            self.retractions.append(data(made))
        elif act == "undo" and self.retractions:
            undo(client, self.retractions.pop())
        elif act == "revoke":
            end(client, pick(self.claims), "revoke")
