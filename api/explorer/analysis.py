"""How much rests on each source and how each has fared, and any subgraph as a file."""

from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response

from claimgraph.api.explorer.visit import Visiting, download

router = APIRouter(prefix="/explore")


@router.get("/sources")
async def sources(visit: Visiting) -> Response:
    space_id = visit.query.get("space_id")
    return await visit.show(
        "sources",
        critical=await visit.ask("analysis.critical_sources", space_id=space_id),
        records=await visit.ask("analysis.track_records", space_id=space_id),
        spaces=await visit.ask_if_allowed("spaces.list", limit=200),
    )


@router.get("/export")
async def export(visit: Visiting) -> Response:
    notation = visit.query.get("format", "node-link")
    extent: dict[str, Any] = {name: visit.query.get(name) for name in ("space_id", "known_at")}
    if direction := visit.query.get("direction"):
        extent["impact_of" if direction == "impact" else "lineage_of"] = visit.query.get("id", "")
    file = await visit.ask("analysis.subgraph", format=notation, **extent)
    return download(file, f"claimgraph.{'json' if notation == 'node-link' else notation}")
