"""Shorthand for sessions."""

from tests.client import data


def start(client, space=None, **fields):
    return data(
        client.post("/v1/sessions", {"space_id": space or client.space(), "title": "Firing"} | fields)
    )


def say(client, session, text, role="user", **fields):
    return data(client.post(f"/v1/sessions/{session['id']}/messages", role=role, text=text, **fields))["id"]


def texts(client, session, **query):
    return [
        each["text"] for each in data(client.get(f"/v1/sessions/{session['id']}/messages", **query))["items"]
    ]


def branch(client, session, **fields):
    return data(client.post(f"/v1/sessions/{session['id']}/branch", **fields), 201)


def reached(client, record_id, way):
    return {node["id"] for node in data(client.get(f"/v1/nodes/{record_id}/{way}"))["nodes"]} - {record_id}
