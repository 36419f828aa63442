"""How much rests on each source and how each has fared, and any subgraph as a file."""

from functools import partial
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response

from claimgraph.api.explorer.computations import Computation
from claimgraph.api.explorer.visit import Visiting, download
from claimgraph.graph.audit.analysis import SourceQuery, both_rankings
from claimgraph.graph.inputs import parse

router = APIRouter(prefix="/explore")

USUAL_SOURCES, MOST_SOURCES = 20, 200


@router.get("/sources")
async def sources(visit: Visiting) -> Response:
    visit.require("analysis.critical_sources")
    visit.require("analysis.track_records")
    space_id = visit.query.get("space_id")
    query = parse(SourceQuery, {"space_id": space_id, "limit": MOST_SOURCES})
    work = partial(visit.graph.read, await visit.caller_for("analysis.track_records"), both_rankings, query)
    return await visit.show(
        "sources",
        computed=await visit.compute(
            Computation("analysis.track_records", space_id, work, lambda _: 50 * MOST_SOURCES)
        ),
        most=MOST_SOURCES if visit.query.get("more") else USUAL_SOURCES,
        spaces=await visit.ask_if_allowed("spaces.list", limit=200),
    )


@router.get("/export")
async def export(visit: Visiting) -> Response:
    notation = visit.query.get("format", "node-link")
    extent: dict[str, Any] = {name: visit.query.get(name) for name in ("space_id", "known_at")}
    if direction := visit.query.get("direction"):
        extent["impact_of" if direction == "impact" else "lineage_of"] = visit.query.get("id", "")
    file = await visit.ask("analysis.subgraph", format=notation, **extent)
    name = f"{visit.query['id']}.{direction}" if direction else extent["space_id"] or "claimgraph"
    return download(file, f"{name}.{'json' if notation == 'node-link' else notation}")
