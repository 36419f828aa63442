from claimgraph.api.wire.call import Call
from claimgraph.api.wire.curated import CuratedRoutes
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import Listing
from claimgraph.graph.spaces.memory import reading, writing
from claimgraph.graph.spaces.memory.reading import MemoryQuery, Retrievals
from claimgraph.graph.spaces.memory.records import Memory
from claimgraph.graph.spaces.memory.writing import MemoryEdit, NewMemory

router = Router("memory")

standard = CuratedRoutes(router, "/memories", Memory)
standard.get()
standard.history()
standard.put_away("reject", "rejected")
standard.put_away("archive", "archived")
standard.put_away("delete", "deleted")
standard.supersede()
standard.evidence()


@router.post("/memories", "memory:write", creates=True)
async def propose(body: NewMemory, call: Call) -> Envelope[Memory]:
    """Propose a memory. It is given to no one until it is accepted."""
    return await call.write(writing.propose, body)


@router.get("/memories", "memory:read")
async def query(query: MemoryQuery, call: Call) -> Envelope[Listing[Memory]]:
    """Live memories, or those in the status that is named: oldest first or, with `q`, best match first."""
    return await call.read(reading.query, call.index, query)


@router.post("/memories/{id}/accept", "memory:write")
async def accept(id: str, body: Act, call: Call) -> Envelope[Memory]:
    """Accept a proposed memory, or bring back an archived one."""
    return await call.write(writing.accept, id, body)


@router.patch("/memories/{id}", "memory:write")
async def edit(id: str, body: MemoryEdit, call: Call) -> Envelope[Memory]:
    """Make a new version. For an accepted memory, this takes a key that could have accepted it."""
    return await call.write(writing.edit, id, body)


@router.get("/memories/{id}/retrievals", "memory:read")
async def retrievals(id: str, call: Call) -> Envelope[Retrievals]:
    """How often and when a memory was given, in the contexts that the caller can see."""
    return await call.read(reading.retrievals, id)
