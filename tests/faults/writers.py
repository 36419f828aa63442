"""Mixed load. A writer has a subject to itself, so it knows exactly what the store must hold about it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import httpx

from tests.client import cited, data, observation

ERASED_OBSERVATION, ERASED_CLAIM = "[redacted]", "[redacted: purged evidence]"
WEIGHTS = {
    "observing": 6,
    "claiming": 5,
    "citing": 3,
    "retracting": 3,
    "undoing": 2,
    "compiling": 2,
    "purging": 1,
}


class Write(NamedTuple):
    method: str
    path: str
    body: dict | None
    remember: Callable[[dict], object]


@dataclass
class Claim:
    statement: str
    supports: set[str]


class Writer:
    def __init__(self, subject, issued, random):
        self.subject, self.issued, self.random = subject, issued, random
        self.observations, self.claims, self.contexts = {}, {}, set()
        self.retractions, self.undone, self.erased_marks = {}, set(), set()
        self.unanswered = self.key = self.answer = None
        self._kind, self.counts = "observing", Counter()

    def write(self, client):
        """Send the write that is still unanswered, or else a new one. Says whether it was acknowledged."""
        retried = self.unanswered is not None
        while self.unanswered is None:
            (self._kind,) = self.random.choices(list(WEIGHTS), WEIGHTS.values())
            self.unanswered, self.key = getattr(self, self._kind)(), self._mark()
        method, path, body, remember = self.unanswered
        try:
            self.answer = client.request(method, path, {"idempotency-key": self.key}, json=body)
        except httpx.TransportError:
            return False
        if self.answer.status_code == 503:
            self.counts["503 in mid-commit"] += "did not confirm" in self.answer.text
            return False
        remember(data(self.answer))
        self.unanswered = None
        self.counts[self._kind] += 1
        if retried:
            self.counts["retry replayed" if self.answer.json()["meta"]["replayed"] else "retry stored"] += 1
        return True

    def check(self, client):
        """The store holds what was acknowledged, once, and nothing else."""

        def listed(path, name, **query):
            page = data(client.get(path, limit=1000, **query))
            return page[name] + (
                listed(path, name, **query | {"cursor": page["cursor"]}) if page["cursor"] else []
            )

        own = {"subject_id": self.subject}
        _require_same(
            "observations",
            {
                each["observation_id"]: (each["content"], {r["retraction_id"] for r in each["retractions"]})
                for each in listed("/v1/observations", "observations", **own)
            },
            {id: (content, self._in_force_on(id)) for id, content in self.observations.items()},
        )

        def supports(claim_id):
            evidence = data(client.get(f"/v1/claims/{claim_id}/evidence"))["evidence"]
            return sorted(each["observation_id"] for each in evidence["supporting"])

        _require_same(
            "claims",
            {
                each["claim_id"]: (each["claim"], each["status"], supports(each["claim_id"]))
                for each in listed("/v1/claims", "claims", **own)
            },
            {id: (c.statement, self._status(c), sorted(c.supports)) for id, c in self.claims.items()},
        )
        told = listed("/v1/context", "contexts")
        _require_same(
            "contexts",
            {each["context_id"]: True for each in told if each["subject_id"] == self.subject},
            dict.fromkeys(self.contexts, True),
        )

    def _mark(self):
        return f"mark{self.random.getrandbits(64):016x}"

    def _in_force_on(self, observation_id):
        return {id for id, covered in self.retractions.items() if covered == observation_id} - self.undone

    def _status(self, claim):
        if claim.statement == ERASED_CLAIM:
            return "revoked"
        return "unsupported" if all(map(self._in_force_on, claim.supports)) else "active"

    def _some_live(self, most, besides=()):
        live = [
            id
            for id, content in self.observations.items()
            if content != ERASED_OBSERVATION and id not in besides and not self._in_force_on(id)
        ]
        return self.random.sample(live, min(len(live), self.random.randint(1, most)))

    def observing(self):
        sizes = self.random.choices([1, 30, 1000], k=self.random.choice([1, 1, 4]))
        contents = [f"{self._mark()} {'kiln ' * size}".strip() for size in sizes]
        sent = [observation(subject_id=self.subject, content=content) for content in contents]

        def remember(answer):
            ids = [each["observation_id"] for each in answer.get("observations", [answer])]
            self.observations.update(zip(ids, contents, strict=True))

        if len(sent) == 1:
            return Write("POST", "/v1/observations", sent[0], remember)
        return Write("POST", "/v1/observations/batch", {"observations": sent}, remember)

    def claiming(self):
        made = [Claim(f"The kiln is {self._mark()}.", set(self._some_live(2))) for _ in range(2)]
        claims = [
            {"kind": "semantic_fact", "statement": each.statement, "sources": cited(supports=each.supports)}
            for each in made
        ]

        def remember(answer):
            self.claims.update(zip([each["claim_id"] for each in answer["claims"]], made, strict=True))

        body = {"subject_id": self.subject, "claims": claims}
        return Write("POST", "/v1/consolidations", body, remember) if made[0].supports else None

    def citing(self):
        if not (kept := [id for id, claim in self.claims.items() if claim.statement != ERASED_CLAIM]):
            return None
        claim = self.claims[claim_id := self.random.choice(kept)]
        if not (more := self._some_live(2, besides=claim.supports)):
            return None
        body = {"sources": cited(supports=more)}
        return Write("POST", f"/v1/claims/{claim_id}/sources", body, lambda _: claim.supports.update(more))

    def retracting(self):
        if not (ids := self._some_live(1)):
            return None

        def remember(answer):
            self.retractions[answer["retraction_id"]] = ids[0]

        return Write("POST", "/v1/retractions", {"observation_ids": ids, "reason": "Misread."}, remember)

    def undoing(self):
        if not (in_force := [id for id in self.retractions if id not in self.undone]):
            return None
        chosen = self.random.choice(in_force)
        return Write("POST", f"/v1/retractions/{chosen}/undo", {}, lambda _: self.undone.add(chosen))

    def compiling(self):
        body = {"subject_id": self.subject, "task": "kiln", "max_tokens": 500}
        return Write("POST", "/v1/context/compile", body, lambda made: self.contexts.add(made["context_id"]))

    def purging(self):
        if not (ids := self._some_live(1)):
            return None

        def remember(_):
            self.erased_marks.add(self.observations[ids[0]].split()[0])
            self.observations[ids[0]] = ERASED_OBSERVATION
            for claim in self.claims.values():
                if ids[0] in claim.supports:
                    claim.statement = ERASED_CLAIM

        return Write("DELETE", f"/v1/observations/{ids[0]}", None, remember)


def _require_same(noun, stored, acknowledged):
    assert not (lost := acknowledged.keys() - stored), f"Acknowledged {noun} are lost: {sorted(lost)}"
    assert not (extra := stored.keys() - acknowledged), f"Nobody was told of these {noun}: {sorted(extra)}"
    for id, expected in acknowledged.items():
        assert stored[id] == expected, f"{id} is {stored[id]!r:.400}, and should be {expected!r:.400}"
