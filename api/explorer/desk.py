"""Where people decide: disputes, proposed memories and approvals."""

from typing import Any, NamedTuple

from fastapi import APIRouter
from fastapi.responses import RedirectResponse, Response

from claimgraph.api.explorer.record import BELIEF_FAMILIES, explanation_of
from claimgraph.api.explorer.rendering import link
from claimgraph.api.explorer.visit import Visit, Visiting
from claimgraph.graph.errors import Invalid, OutOfReach
from claimgraph.graph.evidence.lineage import Reached
from claimgraph.graph.evidence.nodes import NodeView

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
    found = await visit.ask("disputes.list", limit=PAGE, cursor=visit.query.get("cursor"))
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


@router.get("/approvals")
async def approvals(visit: Visiting) -> Response:
    found = await visit.ask("approvals.list", status="pending", limit=PAGE, cursor=visit.query.get("cursor"))
    return await visit.show("desk", queue="approvals", found=found, cases=found.items)


@router.post("/desk/{record_id}")
async def resolve(record_id: str, visit: Visiting) -> Response:
    if (family := BELIEF_FAMILIES.get(visit.form.get("type", "claim"))) is None:
        raise OutOfReach
    outcome = visit.form.get("outcome")
    dismiss = visit.form.getlist("dismiss") if outcome == "uphold" else None
    await _decide(visit, f"{family}.resolve", record_id, outcome=outcome, dismiss=dismiss)
    return RedirectResponse(link("desk", decided=record_id), 303)


@router.post("/proposals/{record_id}")
async def decide_memory(record_id: str, visit: Visiting) -> Response:
    if (outcome := visit.form.get("outcome")) not in ("accept", "reject"):
        raise Invalid.field("outcome", 'must be "accept" or "reject"')
    await _decide(visit, f"memory.{outcome}", record_id)
    return RedirectResponse(link("proposals", decided=record_id), 303)


@router.post("/approvals/{record_id}")
async def decide_approval(record_id: str, visit: Visiting) -> Response:
    await _decide(visit, "approvals.decide", record_id, decision=visit.form.get("outcome"))
    return RedirectResponse(link("approvals", decided=record_id), 303)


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
