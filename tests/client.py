"""A caller of the HTTP API, with shorthand for the records that most tests need."""

from contextlib import contextmanager

import httpx

from tests.waiting import GIVE_UP_SECONDS


def http_to(url, **options):
    return httpx.Client(base_url=url, timeout=GIVE_UP_SECONDS, trust_env=False, **options)


@contextmanager
def connected(url, issued):
    with http_to(url) as http:
        yield Client(http, issued)


def data(response, status=None):
    assert response.status_code in ((status,) if status else (200, 201)), response.text
    return response.json()["data"]


def refusal(response, status):
    """The message of an error with this status."""
    assert response.status_code == status, response.text
    return response.json()["error"]["message"]


def until_whole(client, answer):
    """Follows a page of the explorer that is not ready, as its refresh would."""
    while answer.status_code == 202:
        answer = client.get(answer.headers["location"])
    return answer


def cited(**relations):
    """`cited(supports=[a, b], contradicts=[c])` as a list of sources."""
    return [
        {"claim_id" if source.startswith("claim_") else "observation_id": source, "relation": relation}
        for relation, sources in relations.items()
        for source in sources
    ]


def observation(**fields):
    usual = {
        "subject_id": "kiln",
        "kind": "tool_result",
        "content": "The thermocouple read 1,240 degrees.",
        "source": {"type": "tool", "ref": fields.pop("ref", "firing-log")},
        "visibility": "organization",
    }
    return usual | fields


class Client:
    def __init__(self, http, issued):
        self.http = http
        self.secret, self.key_id = issued["api_key"], issued["key_id"]
        self.org_id, self.principal_id = issued["org_id"], issued["principal_id"]

    def request(self, method, path, headers=(), **options):
        headers = {"authorization": f"Bearer {self.secret}", **dict(headers)}
        return self.http.request(method, path, headers=headers, **options)

    def get(self, path, **query):
        return self.request("GET", path, params=query or None)

    def post(self, path, body=None, *, key=None, **fields):
        headers = {"idempotency-key": key} if key else {}
        return self.request("POST", path, headers, json=fields if body is None else body)

    def delete(self, path):
        return self.request("DELETE", path)

    def colleague(self, scopes=("*",), max_trust="verified", **fields):
        """Another principal of the same organization."""
        issued = self.post("/v1/keys", label="test", scopes=list(scopes), max_trust=max_trust, **fields)
        return Client(self.http, data(issued))

    def workspace(self, name, *members, role="member"):
        workspace_id = data(self.post("/v1/workspaces", name=name))["workspace_id"]
        for member in members:
            self.add_member(workspace_id, member, role)
        return workspace_id

    def add_member(self, workspace_id, member, role="member"):
        joining = {"principal_id": member.principal_id, "principal_kind": "agent", "role": role}
        data(self.post("/v1/memberships", workspace_id=workspace_id, **joining))

    def remove_member(self, workspace_id, member):
        listed = data(self.get("/v1/memberships", workspace_id=workspace_id))["memberships"]
        (membership,) = (each for each in listed if each["principal_id"] == member.principal_id)
        data(self.delete(f"/v1/memberships/{membership['id']}"))

    def project(self, reference):
        return data(self.post("/v1/projects/resolve", reference=reference, create=True))["project_id"]

    def observe(self, content="The thermocouple read 1,240 degrees.", **fields):
        return data(self.post("/v1/observations", observation(content=content, **fields)))["observation_id"]

    def consolidate(self, *supports, contradicts=(), qualifies=(), **fields):
        place = {
            name: fields.pop(name) for name in ("subject_id", "project_id", "workspace_id") if name in fields
        }
        sources = cited(supports=supports, contradicts=contradicts, qualifies=qualifies)
        claim = {
            "kind": "semantic_fact",
            "statement": "The kiln reaches cone 8.",
            "sources": sources,
        } | fields
        return self.post("/v1/consolidations", {"subject_id": "kiln", "claims": [claim]} | place)

    def claim(self, *supports, **fields):
        return data(self.consolidate(*supports, **fields))["claims"][0]["claim_id"]

    def standing(self, claim_id, **query):
        claim = data(self.get(f"/v1/claims/{claim_id}", **query))
        return claim["status"], claim["trust"]

    def patch(self, path, **fields):
        return self.request("PATCH", path, json=fields)

    def space(self, **fields):
        usual = {"name": "Kiln", "type": "area", "visibility": "organization"}
        return data(self.post("/v1/spaces", usual | fields))["id"]
