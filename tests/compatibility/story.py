"""An invented story that leaves a record of nearly every type: a village prepares its bell for a festival."""

from tests.client import cited, data
from tests.context.packs import compiled
from tests.spaces.bound import Bound
from tests.work.running import hired, in_flight, new_task, started


def tell(owner, folder):
    """`folder` is the one under the organization's root that requests name "notes"."""
    space = owner.space(name="Bell tower")
    claim = _evidence(owner, space)
    session = _conversation(owner, space)
    _files(owner, space, folder)
    _proposal(owner, space)
    _work(owner, space, session, claim)


def post(client, path, /, **body):
    return data(client.post(f"/v1/{path}", body))


def _evidence(owner, space):
    place = {"subject_id": space, "project_id": space}
    ringer = owner.colleague(principal_id="ringer")
    team = owner.workspace("Ringers", ringer)
    ringer.observe("The rope is frayed.", visibility="team", workspace_id=team, **place)
    owner.observe("Ünïcödé, 鐘, a tab\tand a\r\nline break.", metadata={"n": 2**70, "none": None}, **place)
    survey, rumour, plaque, slip = (
        owner.observe(text, ref=ref, **place)
        for ref, text in (
            ("survey", "The bell has no cracks."),
            ("rumour", "The bell sounds cracked."),
            ("plaque", "The bell was cast in 1790."),
            ("slip", "The sexton's door code is 1234."),
        )
    )
    sound = owner.claim(survey, contradicts=[rumour], statement="The bell is sound.", **place)
    ringing = owner.claim(sound, statement="The bell can be rung.", **place)
    first, second = (
        owner.claim(plaque, statement=f"The bell dates from {year}.", attribute="year", value=year, **place)
        for year in (1709, 1790)
    )
    post(owner, f"claims/{first}/supersede", superseded_by=second, expected_version=1)
    post(owner, f"claims/{ringing}/sources", sources=cited(qualifies=[plaque]))
    post(
        owner,
        f"claims/{ringing}/sources/withdraw",
        sources=cited(qualifies=[plaque]),
        reason="Beside the point.",
    )
    context = compiled(owner, "bell", run_id="rehearsal", **place)["context_id"]
    post(owner, f"context/{context}/feedback", outcome="useful", claim_id=ringing)
    data(owner.post("/v1/retractions", source_ref="plaque", reason="It is a copy.", key="plaque"))
    data(owner.delete(f"/v1/observations/{slip}"))
    data(owner.patch("/v1/retention", days={"notifications": 3650}))
    post(
        owner,
        "memories",
        space_id=space,
        layer="space",
        category="custom",
        statement="Ring at noon.",
        sources=cited(supports=[survey]),
    )
    return ringing


def _conversation(owner, space):
    post(
        owner, f"spaces/{space}/context-pack", entries=[{"role": "constraints", "text": "Never ring alone."}]
    )
    book = post(owner, "resources", name="The ringer's handbook", kind="book")["id"]
    post(owner, f"resources/{book}/relationships", space_id=space)
    session = post(owner, "sessions", title="Festival plans", space_id=space)["id"]
    message = post(owner, f"sessions/{session}/messages", role="user", text="The festival is in May.")["id"]
    post(owner, f"messages/{message}/cite")
    post(owner, f"sessions/{session}/summaries", text="A date was set.")
    post(owner, "inbox", text="Ask about the bell tower's ladder.")
    return session


def _files(owner, space, folder):
    (folder / "ropes.md").write_text("# Ropes\n\nThe ropes are hemp.\n")
    post(owner, "knowledge/index", space_id=space, folder="notes")
    post(owner, "knowledge", space_id=space, path="ladder.md", text="# Ladder\n\nSee [[ropes]].\n")
    bound = Bound(owner, space, folder={"path": "notes"})
    bound.sync()
    bound.claim_on("hemp")
    (folder / "ropes.md").write_text("# Ropes\n\nThe ropes are flax.\n")
    bound.sync()


def _proposal(owner, space):
    decided = owner.observe("We ring on Sundays.", kind="decision", subject_id=space, project_id=space)
    post(owner, "extractions", observation_ids=[decided], rules_only=True)


def _work(owner, space, session, claim):
    post(owner, "notification-policy", group_seconds=0)
    post(owner, "notification-endpoints", name="Phone", kind="device")
    provider = post(owner, "providers", name="local", base_url="https://models.example.com/v1")["id"]
    post(owner, "routing/routes", name="usual", provider_id=provider, model="small")
    post(owner, "routing/policy", route="usual")

    task = new_task(
        owner, space_id=space, title="Order a rope", goal="A rope is ordered.", origin_session_id=session
    )
    post(owner, f"tasks/{task}/plan", steps=[{"key": "order", "title": "Place the order"}])
    run, agent = started(owner, task), owner.colleague(principal_id="buyer")
    worker = hired(owner, run, agent)
    post(owner, "routing/resolve", run_id=run)
    compiled(agent, "bell", subject_id=space, project_id=space, run_id=run)
    post(agent, f"runs/{run}/heartbeat", usage={"output_tokens": 9})
    post(agent, f"workers/{worker}/tool-invocations", tool="shop.order", risk="R0", arguments={"metres": 20})
    post(owner, f"tasks/{task}/steer", instruction="Prefer flax.")
    receipt = post(agent, "artifacts", name="receipt.txt", run_id=run)["id"]
    data(agent.request("POST", f"/v1/artifacts/{receipt}/content", content=b"One rope, twenty metres."))
    effect = in_flight(
        owner, run, intent="Order a rope", target="shop/rope", idempotency_key="rope", request={}
    )
    post(
        agent,
        "approvals",
        run_id=run,
        capability="shop.pay",
        target="shop",
        risk="R4",
        consequence="It pays.",
    )
    post(owner, f"effects/{effect}/finish", outcome="unknown")
    post(owner, f"claims/{claim}/expire", expected_version=1, reason="The festival is over.")
