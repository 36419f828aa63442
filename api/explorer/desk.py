"""Where people decide: disputes, proposed claims and memories, and approvals."""

from functools import partial
from typing import Any, NamedTuple

from fastapi import APIRouter
from fastapi.responses import RedirectResponse, Response

from claimgraph.api.explorer.computations import Computation
from claimgraph.api.explorer.record import BELIEF_FAMILIES, explanation_of
from claimgraph.api.explorer.rendering import link
from claimgraph.api.explorer.visit import PathId, Visit, Visiting
from claimgraph.graph.errors import Invalid, OutOfReach
from claimgraph.graph.evidence.lineage import Reached
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.extraction.records import Proposal

router = APIRouter(prefix="/explore")

PAGE = 10
MOST_SOURCES = 100


class Sources(NamedTuple):
    type: str
    by_relation: dict[str, list[NodeView]]
    cut: bool


@router.get("/desk")
async def disputes(visit: Visiting) -> Response:
    if about := visit.query.get("about"):
        return await visit.show("desk", queue="desk", found=None, cases=await _one_dispute(visit, about))
    # Putting the queue in order takes a look at every dispute.
    cursor = visit.query.get("cursor")
    work = partial(visit.ask, "disputes.list", limit=PAGE, cursor=cursor)
    if not (computed := await visit.compute(Computation("disputes.list", cursor, work, reusable=False))):
        return await visit.show("working", section="Desk", heading="Desk", doing="Weighing the disputes")
    found = computed.value
    cases = [(each, await _sources(visit, each.claim_id)) for each in found.disputes]
    return await visit.show("desk", queue="desk", found=found, cases=cases)


@router.get("/proposals")
async def proposals(visit: Visiting) -> Response:
    if about := visit.query.get("about"):
        memory = await visit.ask("memory.get", about)
        one = [(memory, await _sources(visit, about))] if memory.status == "proposed" else []
        return await visit.show("desk", queue="proposals", found=None, cases=one)
    found = await visit.ask("memory.query", status="proposed", limit=PAGE, cursor=visit.query.get("cursor"))
    cases = [(each, await _sources(visit, each.id)) for each in found.items]
    return await visit.show("desk", queue="proposals", found=found, cases=cases)


@router.get("/proposed-claims")
async def proposed_claims(visit: Visiting) -> Response:
    if about := visit.query.get("about"):
        found, listed = None, [await visit.ask("extraction.get_proposal", about)]
    else:
        cursor = visit.query.get("cursor")
        found = await visit.ask("extraction.list_proposals", status="proposed", limit=PAGE, cursor=cursor)
        listed = found.items
    cases = [(each, await _cited(visit, each)) for each in listed if each.status == "proposed"]
    return await visit.show("desk", queue="proposed-claims", found=found, cases=cases)


@router.get("/approvals")
async def approvals(visit: Visiting) -> Response:
    if about := visit.query.get("about"):
        approval = await visit.ask("approvals.inspect", about)
        one = [approval] if approval.status == "pending" else []
        return await visit.show("desk", queue="approvals", found=None, cases=one)
    found = await visit.ask("approvals.list", status="pending", limit=PAGE, cursor=visit.query.get("cursor"))
    return await visit.show("desk", queue="approvals", found=found, cases=found.items)


@router.post("/desk/{record_id}")
async def resolve(record_id: PathId, visit: Visiting) -> Response:
    if (family := BELIEF_FAMILIES.get(visit.form.get("type", "claim"))) is None:
        raise OutOfReach
    outcome = visit.form.get("outcome")
    dismiss = visit.form.getlist("dismiss") if outcome == "uphold" else None
    if dismiss == []:
        raise Invalid("To uphold a claim, tick the evidence against it that is to be set aside.")
    await _decide(visit, f"{family}.resolve", record_id, outcome=outcome, dismiss=dismiss)
    return RedirectResponse(link("desk", decided=record_id), 303)


@router.post("/proposals/{record_id}")
async def decide_memory(record_id: PathId, visit: Visiting) -> Response:
    await _decide(visit, f"memory.{_verdict(visit)}", record_id)
    return RedirectResponse(link("proposals", decided=record_id), 303)


@router.post("/proposed-claims/{record_id}")
async def decide_claim(record_id: PathId, visit: Visiting) -> Response:
    verdict = _verdict(visit)
    edits = {"statement": visit.form.get("statement"), "clear": visit.form.getlist("clear")}
    await _decide(visit, f"extraction.{verdict}", record_id, **(edits if verdict == "accept" else {}))
    return RedirectResponse(link("proposed-claims", decided=record_id), 303)


@router.post("/approvals/{record_id}")
async def decide_approval(record_id: PathId, visit: Visiting) -> Response:
    await _decide(visit, "approvals.decide", record_id, decision=visit.form.get("outcome"))
    return RedirectResponse(link("approvals", decided=record_id), 303)


def _verdict(visit: Visit) -> str:
    if (outcome := visit.form.get("outcome", "")) not in ("accept", "reject"):
        raise Invalid.field("outcome", 'must be "accept" or "reject"')
    return outcome


async def _decide(visit: Visit, operation: str, record_id: str, **fields: Any) -> None:
    """The version that was shown goes along, so nobody decides on something that they have not read."""
    version = visit.form.get("version", "")
    if not (version.isdecimal() and len(version) < 10):
        raise Invalid.field("version", "must be a whole number")
    reason = visit.form.get("reason")
    await visit.ask(operation, record_id, expected_version=int(version), reason=reason, **fields)


async def _one_dispute(visit: Visit, belief_id: str) -> list[tuple[dict[str, Any], Sources | None]]:
    node = (await visit.ask("provenance.lineage", belief_id, limit=1)).nodes[0]
    why = await explanation_of(visit, node, None)
    if not (why and why.disputes):
        return []
    dispute = {"claim_id": belief_id, "claim": why.claim, "grounds": why.disputes, "dependants": None}
    return [(dispute, await _sources(visit, belief_id))]


async def _cited(visit: Visit, proposal: Proposal) -> Sources | None:
    """Until it is accepted, its relations are in its fields and not on its edges."""
    if (behind := await _sources(visit, proposal.id)) is None:
        return None
    nodes, cited = {node.id: node for node in behind.by_relation["yielded"]}, dict[str, list[NodeView]]()
    for source in proposal.sources:
        cited.setdefault(source.relation, []).append(nodes[source.observation_id])
    return behind._replace(by_relation=cited)


async def _sources(visit: Visit, belief_id: str) -> Sources | None:
    reached: Reached | None = await visit.ask_if_allowed(
        "provenance.lineage", belief_id, depth=1, limit=MOST_SOURCES
    )
    if reached is None:
        return None
    nodes, cited = {node.id: node for node in reached.nodes}, dict[str, list[NodeView]]()
    for edge in reached.edges:
        if edge.target == belief_id and not edge.dismissed:
            cited.setdefault(edge.type, []).append(nodes[edge.source])
    return Sources(nodes[belief_id].type, cited, reached.cursor is not None)
