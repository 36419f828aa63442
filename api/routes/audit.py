from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import JSON, Document, Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.audit import bundles, checkpoints, signing
from claimgraph.graph.audit.bundle_format import Bundle
from claimgraph.graph.audit.bundles import BundleQuery
from claimgraph.graph.audit.report import report
from claimgraph.graph.audit.verification import Verification, verify_for

router = Router("audit")

PEM = "application/x-pem-file"
_INERT = ((b"content-security-policy", b"default-src 'none'; style-src 'unsafe-inline'; sandbox"),)


@router.get("/audit/checkpoint", "audit:read", documents={"application/json": checkpoints.Checkpoint})
async def checkpoint(call: Call) -> Document:
    """A signed checkpoint of the ledger as it stands, as a file to keep."""
    signed = await call.perform(checkpoints.sign)
    return Document(signed.data.as_file(), JSON)


@router.get("/audit/public-key", "audit:read or audit:export", media_type=PEM)
async def public_key(call: Call) -> Document:
    """The key that checks checkpoints and bundles. Keep it from the start, and not only when in doubt."""
    pem = await call.perform(lambda errand: signing.public_pem(errand.outside))
    return Document(pem.data, PEM.encode())


@router.get("/audit/verification", "audit:read")
async def verification(call: Call) -> Envelope[Verification]:
    """Hold every record against the ledger, and recompute every standing. Needs `view=organization`."""
    found = await call.perform(lambda errand: verify_for(call.graph.graph.store, errand.caller))
    return Envelope(found.data, {})


@router.get("/nodes/{node_id}/bundle", "audit:export", documents={"application/json": Bundle})
async def bundle(node_id: str, query: BundleQuery, call: Call) -> Document:
    """A record's lineage with inclusion proofs, as a file that can be checked with no server."""
    file = await call.perform(lambda errand: bundles.bundle(errand, node_id, query).as_file())
    return Document(file.data, JSON)


@router.get("/nodes/{node_id}/bundle/report", "audit:export", media_type="text/html")
async def bundle_report(node_id: str, query: BundleQuery, call: Call) -> Document:
    """What the bundle holds, as one page for people to read."""
    page = await call.perform(lambda errand: report(bundles.bundle(errand, node_id, query)))
    return Document(page.data.encode(), b"text/html; charset=utf-8", _INERT)
