"""The page of any record: its graph, why it stands as it does, and its history."""

import re
from functools import partial
from typing import Any, NamedTuple, cast

from fastapi import APIRouter
from fastapi.responses import Response
from markupsafe import Markup

from claimgraph.api.explorer.mending import retractions_of
from claimgraph.api.explorer.rendering import link
from claimgraph.api.explorer.visit import PathId, Visit, Visiting
from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.events import EventView, visible_events
from claimgraph.graph.errors import Invalid, OutOfReach
from claimgraph.graph.evidence.explanation import Explanation
from claimgraph.graph.evidence.lineage import Reached
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.evidence.records import Retraction
from claimgraph.graph.formats.drawing import draw, legend_keys
from claimgraph.graph.spaces.sources.records import SourceBinding
from claimgraph.graph.store.protocol import EventSearch
from claimgraph.graph.store.reader import Reader

router = APIRouter(prefix="/explore")

BELIEF_FAMILIES = {"claim": "claims", "memory": "memory", "knowledge": "knowledge"}
USUAL_REACH, WIDEST_REACH = 300, 2000
MOST_LISTED = 200


class Happening(NamedTuple):
    at: str
    what: str
    actor_id: str
    status: str | None = None
    reason: str | None = None


@router.get("/{record_id}")
async def record(record_id: PathId, visit: Visiting) -> Response:
    known_at = _known_at(visit.query.get("known_at"))
    reach = WIDEST_REACH if visit.query.get("wide") else USUAL_REACH
    try:
        behind: Reached = await visit.ask("provenance.lineage", record_id, limit=reach, known_at=known_at)
    except OutOfReach:
        if known_at is None:
            raise
        today = (await visit.ask("provenance.lineage", record_id, limit=1)).nodes[0]
        return await visit.show("unborn", node=today, known_at=known_at, history=await _history(visit, today))
    ahead: Reached = await visit.ask("provenance.impact", record_id, limit=reach, known_at=known_at)
    node = behind.nodes[0]
    return await visit.show(
        "run" if node.type == "run" and visit.may("runs.inputs") else "record",
        node=node,
        known_at=known_at,
        picture=await visit.graph.in_thread(_picture, visit, behind, ahead, known_at),
        legend={meaning: Markup(key) for meaning, key in legend_keys(behind.edges + ahead.edges).items()},
        behind=behind,
        ahead=ahead,
        history=await _history(visit, node),
        **await _particulars(visit, node, known_at),
    )


async def explanation_of(visit: Visit, node: NodeView, known_at: str | None) -> Explanation | None:
    if (family := BELIEF_FAMILIES.get(node.type)) is None:
        return None
    operation = "provenance.explain" if family == "claims" else f"{family}.explain"
    return cast("Explanation", await visit.ask(operation, node.id, known_at=known_at))


def _known_at(given: str | None) -> str | None:
    """A browser's time field sends no zone, and is labelled as UTC."""
    if given is None:
        return None
    try:
        return clock.parse_instant(f"{given}Z" if re.fullmatch(r"[\d-]+T[\d:.]+", given) else given)
    except ValueError as error:
        raise Invalid.field("known_at", str(error)) from None


def _picture(visit: Visit, behind: Reached, ahead: Reached, known_at: str | None) -> Markup:
    focus, expanded = behind.nodes[0].id, visit.request.query_params.getlist("expand")
    nodes = {node.id: node for node in behind.nodes + ahead.nodes}
    edges = {(edge.source, edge.type, edge.target): edge for edge in behind.edges + ahead.edges}
    address = partial(link, known_at=known_at, view=visit.query.get("view"))
    drawn = draw(
        list(nodes.values()),
        list(edges.values()),
        focus=focus,
        href=address,
        expanded=expanded,
        legend=False,
        expand_href=lambda fold: address(focus, wide=visit.query.get("wide"), expand=[*expanded, fold]),
    )
    return Markup(drawn)


async def _particulars(visit: Visit, node: NodeView, known_at: str | None) -> dict[str, Any]:
    ask = visit.ask_if_allowed
    if node.type in BELIEF_FAMILIES:
        return {"why": await explanation_of(visit, node, known_at)}
    if node.type == "observation":
        observation = await ask("observations.get", node.id)
        in_force = await retractions_of(visit, [observation]) if observation and known_at is None else []
        return {"observation": observation, "retractions": in_force}
    if node.type == Retraction.noun and known_at is None:
        return {"retractions": [await visit.ask("retractions.get", node.id)]}
    if node.type == SourceBinding.noun and known_at is None:
        return {"staleness": await ask("sources.stale", node.id, limit=MOST_LISTED)}
    if node.type == "artifact" and known_at is None:
        return {"preview": await ask("artifacts.preview", node.id)}
    if node.type == "context" and known_at is None:
        return {"pack": await ask("context.manifest", node.id)}
    if node.type == "run":
        parts: dict[str, Any] = {"run_id": node.id, "known_at": known_at, "limit": MOST_LISTED}
        return {
            "inputs": await ask("runs.inputs", node.id, limit=20, cursor=visit.query.get("cursor")),
            "steps": await ask("runs.list_steps", **parts),
            "effects": await ask("effects.list", **parts),
            "approvals": await ask("approvals.list", **parts),
        }
    return {}


async def _history(visit: Visit, node: NodeView) -> list[Happening] | None:
    if node.type == "claim" and visit.may("claims.history"):
        moments = (await visit.ask("claims.history", node.id, limit=MOST_LISTED)).history
        return [Happening(each.at, each.event, each.actor_id, each.status, each.reason) for each in moments]
    if not visit.may("events.list"):
        return None
    events = await visit.graph.read(await visit.caller_for("events.list"), _events_that_wrote, node.id)
    return [Happening(each.created_at, each.kind, each.actor_id) for each in events]


def _events_that_wrote(graph: Reader, caller: Caller, record_id: str) -> list[EventView]:
    """Some of them are about another record, as an imported message's is about its session."""
    sequences = [version.began for version in graph.versions(record_id)[:MOST_LISTED]]
    return visible_events(graph, caller, EventSearch(sequences=sequences))
