"""Shorthand for notes and their revisions."""

from tests.client import data

OLD, NEW = "# Iron glaze\nFire to cone 9.\n", "# Iron glaze\nFire to cone 10.\n"


def index(client, space, **fields):
    return data(client.post("/v1/knowledge/index", {"space_id": space, "folder": "notes"} | fields))


def read(client, note, suffix="", **query):
    return data(client.get(f"/v1/knowledge/{note}{suffix}", **query))


def revise(client, note, text=NEW, **fields):
    version = read(client, note)["version"]
    return data(
        client.post(f"/v1/knowledge/{note}/revisions", text=text, expected_version=version, **fields), 201
    )["id"]


def decide(client, revision, verb="accept", **fields):
    return client.post(f"/v1/knowledge/revisions/{revision}/{verb}", **fields)
