from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Document
from claimgraph.api.wire.routes import Router
from claimgraph.graph.formats import prov
from claimgraph.graph.formats.exports import render
from claimgraph.graph.formats.prov import ProvQuery
from claimgraph.graph.formats.selection import select

router = Router("audit")


@router.get("/audit/prov", "audit:export", refuses=(413,), documents=dict.fromkeys(prov.MEDIA_TYPES.values()))
async def prov_(query: ProvQuery, call: Call) -> Document:
    """A lineage, a Space or the organization as W3C PROV: PROV-JSON, PROV-N or Turtle."""
    selection = await call.read(select, query)
    content = await call.graph.in_thread(render, selection.data, query.format)
    return Document(content, f"{prov.MEDIA_TYPES[query.format]}; charset=utf-8".encode())
