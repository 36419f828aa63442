from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Document, Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.access import keys
from claimgraph.graph.errors import Refusal
from claimgraph.graph.formats.titen import exporting, importing
from claimgraph.graph.formats.titen.exporting import ExportQuery
from claimgraph.graph.formats.titen.importing import Imported

router = Router("transfer")

JSON_LINES = "application/x-ndjson"


@router.get("/export", "export:read", lenient=True, media_type=JSON_LINES)
async def export(query: ExportQuery, call: Call) -> Document:
    """One page of records of one type, as JSON Lines after a header."""
    if query.all == "true":
        await call.write(exporting.log_whole_export, query)
    page = await call.read(exporting.export_page, query)
    return Document(page.data, f"{JSON_LINES}; charset=utf-8".encode())


@router.post("/import", "import:write", refuses=(422,), lenient=True, media_type=JSON_LINES)
async def import_(body: bytes, call: Call) -> Envelope[Imported]:
    """Store exported records, all or none. Those that are already there are skipped."""
    try:
        request = await call.graph.in_thread(importing.read_request, call.caller, body)
    except Refusal:
        # If the key has been revoked, that is the first thing wrong.
        await call.read(keys.principal)
        raise
    return await call.write(importing.import_request, request)
