from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.access import keys
from claimgraph.graph.access.keys import IssuedKey, KeyList, NewKey, Principal, RevokedKey
from claimgraph.graph.access.paging import LongPage

router = Router("keys")


@router.post("/keys", "keys:manage", creates=True)
async def create(body: NewKey, call: Call) -> Envelope[IssuedKey]:
    """Issue a key, with no more scopes, trust or reach than the caller's own."""
    return await call.write(keys.issue, body)


@router.get("/keys", "keys:manage", lenient=True)
async def list_(query: LongPage, call: Call) -> Envelope[KeyList]:
    """The organization's keys, oldest first."""
    return await call.read(keys.list_keys, query)


@router.delete("/keys/{key_id}", "keys:manage", lenient=True)
async def revoke(key_id: str, call: Call) -> Envelope[RevokedKey]:
    """Revoke a key, from the next request on."""
    return await call.write(keys.revoke, key_id)


@router.get("/principal", None, lenient=True)
async def principal(call: Call) -> Envelope[Principal]:
    """Who this key is, and what it may do."""
    return await call.read(keys.principal)
