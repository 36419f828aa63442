"""Shorthand for a source binding, as a caller of the API sees it."""

from pydantic_core import to_jsonable_python

from claimgraph.graph.inputs import parse
from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.spaces.sources import bindings, syncing
from tests.client import data


class Bound:
    def __init__(self, client, space_id=None, **fields):
        self.client, self.space_id = client, space_id or client.space()
        self.id = self.bind({"name": "Studio", "space_id": self.space_id} | fields)
        self.path = f"/v1/sources/{self.id}"

    def bind(self, fields):
        return data(self.client.post("/v1/sources", fields), 201)["id"]

    def sync(self, client=None):
        return data((client or self.client).post(f"{self.path}/sync"))

    def counts(self):
        """Syncs, and gives the outcome and the counts that are not zero."""
        result = self.sync()
        return result["outcome"], {how: result[how] for how in ("added", "changed", "gone") if result[how]}

    def read(self, what="", **query):
        return data(self.client.get(self.path + what, **query))

    def records(self):
        return {record["native_id"]: record for record in self.read("/records", limit=1000)["items"]}

    def observations(self):
        listed = data(self.client.get("/v1/observations", subject_id=self.space_id, limit=1000))
        return {each["observation_id"]: each for each in listed["observations"]}

    def texts(self):
        """What each record says now."""
        stored = self.observations()
        return {
            native_id: [stored[each]["content"] for each in record["observation_ids"]]
            for native_id, record in self.records().items()
            if record["status"] == "present"
        }

    def saying(self, words):
        return [each for each in self.observations().values() if words in each["content"]][-1]

    def claim_on(self, words, **fields):
        place = {"subject_id": self.space_id, "project_id": self.space_id}
        return self.client.claim(self.saying(words)["observation_id"], statement=words, **place | fields)

    def stale_claims(self):
        return [claim["id"] for claim in self.read("/stale")["claims"]]

    def reconcile(self, decision, client=None, **fields):
        asked = {"decision": decision, "reason": "Checked by hand."} | (fields or {"all": True})
        return (client or self.client).post(f"{self.path}/reconcile", asked)


class BoundOutside(Bound):
    """Binds and syncs through the library, whose operator has listed loopback and some secrets."""

    def __init__(self, graph, client, monkeypatch, secrets=None, **fields):
        self.graph, self.operator = graph, graph.operator(client.org_id)
        monkeypatch.setattr(graph, "outside", Outside((), {client.org_id: secrets or {}}, ("127.0.0.1",)))
        super().__init__(client, **fields)

    def bind(self, fields):
        return self.graph.perform(self.operator, bindings.bind, parse(bindings.NewBinding, fields)).id

    def sync(self):
        return to_jsonable_python(self.graph.perform(self.operator, syncing.sync, self.id))
