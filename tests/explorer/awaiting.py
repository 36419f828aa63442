"""Records that wait for someone's decision."""

from tests.client import cited, data
from tests.work.asking import agent_of, run_in


def proposal(owner, space, support, statement="Fire slowly."):
    fields = {"space_id": space, "subject_id": "kiln", "statement": statement}
    return data(owner.post("/v1/memories", sources=cited(supports=[support]), **fields))["id"]


def request_for_approval(owner, space, text="Clay is ordered."):
    agent = agent_of(owner)
    run = run_in(agent, space, title=text, goal=text)
    asked = {"capability": "shop.order", "target": text, "risk": "R3", "consequence": text}
    return run, data(agent.post("/v1/approvals", run_id=run, **asked))["id"]
