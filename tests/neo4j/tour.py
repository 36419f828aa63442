"""The requests that do the service's work, each on inputs of a given size."""

from contextlib import contextmanager

from claimgraph.graph import clock
from tests.client import Client, cited, data, http_to, observation
from tests.neo4j.bolt import listening
from tests.servers import new_owner_in, serving_in_thread


@contextmanager
def quiet_service(store):
    """Gives a way to make organizations, on a service that nobody else uses."""
    with (
        store.open_graph() as graph,
        serving_in_thread(store) as url,
        http_to(url) as http,
    ):
        yield lambda: Client(http, new_owner_in(graph))


def tour(client, size):
    """What each request sent to Neo4j, by the request's name."""
    sent = {}

    def post(name, path, **body):
        with listening() as sent[name]:
            return data(client.post(path, key=name, **body))

    def get(name, path, **query):
        with listening() as sent[name]:
            return data(client.get(path, **query))

    def claims(name, sources_of, **fields):
        drafts = [
            {"kind": "semantic_fact", "statement": f"{name} {n}", "sources": sources_of(n), **fields}
            for n in range(size)
        ]
        made = post(name, "/v1/consolidations", subject_id="kiln", claims=drafts)
        return [claim["claim_id"] for claim in made["claims"]]

    # A key's first use is noted in the background, ahead of the next write.
    client.observe(ref="first")
    against = client.observe(ref="second")
    readings = [observation(source={"type": "tool", "ref": "log", "id": str(n)}) for n in range(size)]
    batch = post("observe many", "/v1/observations/batch", observations=readings)
    seen = [receipt["observation_id"] for receipt in batch["observations"]]
    post("observe", "/v1/observations", **observation(ref="letter"))
    roots = claims("consolidate", lambda n: cited(supports=seen[n : n + 5]))
    derived = claims("derive", lambda n: cited(supports=[roots[0], roots[n]][: n + 1]))
    claims("give a value", lambda n: cited(supports=[seen[n]]), attribute="cone", value=8)
    claims("give a rival value", lambda n: cited(supports=[seen[n]]), attribute="cone", value=9)
    top, then = client.claim(*derived[:20]), clock.now()
    root, contradiction = f"/v1/claims/{roots[0]}", cited(contradicts=[against])
    post("cite", f"{root}/sources", sources=contradiction)

    get("claim", root)
    get("evidence", f"/v1/claims/{top}/evidence")
    get("evidence then", f"/v1/claims/{top}/evidence", known_at=then)
    get("explain", f"/v1/claims/{top}/explain")
    get("history", f"{root}/history")
    get("lineage", f"/v1/nodes/{top}/lineage")
    get("impact", f"/v1/nodes/{seen[0]}/impact")
    get("impact of a source", "/v1/impact", source_ref="log")
    get("disputes", "/v1/disputes", limit=size)
    get("disputed claims", "/v1/claims", status="disputed", limit=size)
    get("observations", "/v1/observations", source_ref="log", limit=size)
    get("more claims", "/v1/claims", limit=size, cursor=get("claims", "/v1/claims", limit=size)["cursor"])
    get("more events", "/v1/events", limit=size, cursor=get("events", "/v1/events", limit=size)["cursor"])

    post("withdraw", f"{root}/sources/withdraw", sources=contradiction, reason="A slip.")
    retraction = post("retract", "/v1/retractions", source_ref=["log"], reason="Wrong.")
    post("undo", f"/v1/retractions/{retraction['retraction_id']}/undo", reason="Right.")
    post("supersede", f"{root}/supersede", superseded_by=roots[1], expected_version=1)
    return sent
