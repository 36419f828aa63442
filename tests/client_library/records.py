from tests.client import observation


def observe(client, content="Cone 8 bent.", **fields):
    return client.observe(content, **{"subject_id": "kiln", "kind": "tool_result", "source": "log"} | fields)


def claim(client, statement="The kiln reaches cone 8.", **fields):
    return client.claim(statement, subject_id="kiln", **fields)


def readings(client, count):
    return client.observe_all(observation(content=f"Reading {n}") for n in range(count))
