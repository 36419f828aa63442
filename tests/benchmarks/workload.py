"""One subject whose claims each have two supporting observations, in words from a Zipf vocabulary."""

import json
import random
from itertools import accumulate
from string import ascii_lowercase

SUBJECT = "benchmark"
VOCABULARY = 20_000
WHEN = "2026-01-01T00:00:00.000Z"


class Workload:
    def __init__(self, seed):
        self.random = random.Random(seed)
        lengths = (self.random.randint(3, 9) for _ in range(VOCABULARY))
        self._words = ["".join(self.random.choices(ascii_lowercase, k=length)) for length in lengths]
        self._weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
        self.observation_ids, self.claim_ids, self._imported_sources = [], [], []

    def text(self, words=None):
        count = words or self.random.randint(12, 25)
        return " ".join(self.random.choices(self._words, cum_weights=self._weights, k=count))

    def observation(self, **fields):
        source = {"type": "tool", "ref": f"log-{self.random.randrange(10_000)}"}
        return {
            "subject_id": SUBJECT,
            "kind": "tool_result",
            "content": self.text(),
            "source": source,
        } | fields

    def claim(self, *sources):
        cited = [
            {"claim_id" if source.startswith("claim") else "observation_id": source, "relation": "supports"}
            for source in sources or self.random.sample(self.observation_ids, 2)
        ]
        return {"kind": "semantic_fact", "statement": self.text(), "sources": cited}

    def consolidation(self, *claims):
        return {"subject_id": SUBJECT, "claims": list(claims) or [self.claim()]}

    def task(self, subject=SUBJECT):
        return {"subject_id": subject, "task": self.text(8), "max_tokens": 1200}

    def any_claim(self):
        return self.random.choice(self.claim_ids)

    def any_observation(self):
        return self.random.choice(self.observation_ids)

    def any_source(self):
        return self.random.choice(self._imported_sources)

    def import_page(self, claims):
        """A body for `POST /v1/import`, with the random ids that another server's export would have."""
        shared = {"subject_id": SUBJECT, "actor_id": "owner", "trust": "asserted", "visibility": "private"}
        lines = []
        for _ in range(claims):
            for _ in range(2):
                self.observation_ids.append(f"obs_{self.random.getrandbits(128):032x}")
                new = self.observation(type="observation", id=self.observation_ids[-1], ingested_at=WHEN)
                source = new.pop("source")
                self._imported_sources.append(source["ref"])
                lines.append(new | shared | {"source_type": source["type"], "source_ref": source["ref"]})
            self.claim_ids.append(f"claim_{self.random.getrandbits(128):032x}")
            state = {
                "status": "active",
                "version": 1,
                "confidence": 0.8,
                "valid_from": WHEN,
                "created_at": WHEN,
            }
            claim = self.claim(*self.observation_ids[-2:])
            claim["sources"] = [source | {"created_at": WHEN} for source in claim["sources"]]
            lines.append({"type": "claim", "id": self.claim_ids[-1]} | claim | shared | state)
        return "\n".join(map(json.dumps, lines)).encode()
