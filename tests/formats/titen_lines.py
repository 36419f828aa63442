"""Small exports for tests. Ids are unique across a store, so each line gets a fresh one."""

import json
from hashlib import sha256
from uuid import uuid4

from tests.client import data

THEN = "2026-03-04T05:06:07.000Z"
SOURCE_ORG = "org_elsewhere"
TYPES = ["keys", "workspaces", "memberships", "projects", "observations", "claims"]


def fresh(prefix):
    return f"{prefix}_{uuid4().hex}"


def header(version=4, **fields):
    return {"type": "titen.export.header", "format_version": version, "org_id": SOURCE_ORG} | fields


def page(record_type, *lines, **fields):
    return [header(record_type=record_type, **{"count": len(lines), "complete": True} | fields), *lines]


def actor_map(source, destination=None, org_id=SOURCE_ORG):
    mapping = {"source_actor_id": source, "destination_actor_id": destination or source}
    return {"type": "titen.import.actor_map", "source_org_id": org_id} | mapping


def key(secret, **fields):
    usual = {"principal_id": "potter", "principal_kind": "agent", "label": "moved", "scopes": "claims:read"}
    usual |= {"key_hash": sha256(secret.encode()).hexdigest(), "max_trust": "asserted"}
    return {"type": "api_key", "id": fresh("key"), "created_at": THEN, "not_before": THEN} | usual | fields


def workspace(name="Studio"):
    return {"type": "workspace", "id": fresh("ws"), "name": name, "created_at": THEN}


def membership(principal_id, role, **fields):
    usual = {"principal_id": principal_id, "principal_kind": "human", "role": role, "created_at": THEN}
    return {"type": "membership", "id": fresh("mbr")} | usual | fields


def project(reference="acme/kiln"):
    return {"type": "project", "id": fresh("project"), "reference": reference, "created_at": THEN}


_PLACE = {"subject_id": "kiln", "actor_id": "owner", "trust": "asserted", "visibility": "organization"}


def observation(**fields):
    usual = {"kind": "tool_result", "content": "It read 1,240.", "source_type": "tool", "source_ref": "log"}
    return {"type": "observation", "id": fresh("obs"), "ingested_at": THEN} | _PLACE | usual | fields


def source(line, relation="supports", **fields):
    return {f"{line['type']}_id": line["id"], "relation": relation, "created_at": THEN} | fields


def claim(*supports, contradicts=(), **fields):
    usual = {"kind": "semantic_fact", "statement": "The kiln reaches cone 8.", "confidence": 0.8}
    usual |= {"status": "active", "version": 1, "valid_from": THEN, "created_at": THEN}
    usual |= {"enrichment_key": None, "enrichment_key_archived": 0, "enrichments": []}
    usual["sources"] = [*map(source, supports), *(source(each, "contradicts") for each in contradicts)]
    return {"type": "claim", "id": fresh("claim")} | _PLACE | usual | fields


def replaced(line, by):
    return line | {"status": "superseded", "version": 2, "superseded_by": by["id"]}


def as_text(lines):
    return "".join(json.dumps(line) + "\n" for line in lines)


def send(client, *lines, **options):
    return client.request("POST", "/v1/import", content=as_text(lines), **options)


def imported(client, *lines):
    """How many of each type were stored, leaving out zeros."""
    return {kind: n for kind, n in data(send(client, *lines), 200)["inserted"].items() if n}


def pages(client, record_type, **query):
    while True:
        response = client.get("/v1/export", type=record_type, **query)
        assert response.status_code == 200, response.text
        lines = [json.loads(text) for text in response.text.splitlines()]
        yield lines
        if lines[0]["complete"]:
            return
        query["after"] = lines[0]["next_cursor"]


def exported(client, record_type, **query):
    return [line for each in pages(client, record_type, **query) for line in each[1:]]


def ids(lines):
    return [line["id"] for line in lines]


def renamed(lines):
    """The same records under other ids, as if they came from another store."""
    text, suffix = as_text(lines), uuid4().hex[:8]
    retractions = {mark["retraction_id"] for line in lines for mark in line.get("retractions") or ()}
    for record_id in {line["id"] for line in lines if "id" in line} | retractions:
        text = text.replace(f'"{record_id}"', f'"{record_id}{suffix}"')
    return [json.loads(line) for line in text.splitlines()]
