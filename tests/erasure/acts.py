from tests.client import cited, data


def delete(client, record_id, mode="secure", **fields):
    return client.post(f"/v1/nodes/{record_id}/deletion", mode=mode, **fields)


def preview(client, record_id):
    return data(client.get(f"/v1/nodes/{record_id}/deletion"))


def ids(listed):
    return {each["id"] for each in listed["records"]}


def remembered(client, space, statement, *supports):
    sources = cited(supports=supports) or None
    memory = data(client.post("/v1/memories", space_id=space, statement=statement, sources=sources))
    return data(client.post(f"/v1/memories/{memory['id']}/accept"))


def conversation(client, space, text):
    """A session, and its one message."""
    session = data(client.post("/v1/sessions", space_id=space, type="discussion", title="Talk"))["id"]
    return session, data(client.post(f"/v1/sessions/{session}/messages", role="user", text=text))["id"]


def artifact(client, content, **fields):
    made = data(client.post("/v1/artifacts", name="accounts.txt", **fields))["id"]
    data(client.request("POST", f"/v1/artifacts/{made}/content", content=content.encode()))
    return made


def told(client, space, task="crowns"):
    return data(client.post("/v1/context/compile", space_id=space, task=task, max_tokens=2000))
