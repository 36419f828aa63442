from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Document, Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.audit import analysis
from claimgraph.graph.audit.analysis import CriticalSources, SourceQuery, TrackRecords
from claimgraph.graph.formats import subgraphs
from claimgraph.graph.formats.exports import render
from claimgraph.graph.formats.selection import select
from claimgraph.graph.formats.subgraphs import SubgraphQuery

router = Router("analysis")


@router.get("/analysis/critical-sources", "evidence:read")
async def critical_sources(query: SourceQuery, call: Call) -> Envelope[CriticalSources]:
    """The sources that most claims cannot stand without."""
    return await call.read(analysis.critical_sources, query)


@router.get("/analysis/track-records", "evidence:read")
async def track_records(query: SourceQuery, call: Call) -> Envelope[TrackRecords]:
    """Each source's record of being contradicted or retracted."""
    return await call.read(analysis.track_records, query)


@router.get(
    "/analysis/subgraph",
    "audit:export",
    refuses=(413,),
    documents=dict.fromkeys(subgraphs.MEDIA_TYPES.values()),
)
async def subgraph(query: SubgraphQuery, call: Call) -> Document:
    """A lineage, an impact, a Space or the organization as GraphML, node-link JSON, CSV or SVG."""
    selection = await call.read(select, query)
    content = await call.graph.in_thread(render, selection.data, query.format)
    return Document(content, f"{subgraphs.MEDIA_TYPES[query.format]}; charset=utf-8".encode())
