"""Context packs. A change publishes a new one, so a session keeps the pack that it began with."""

from typing import Annotated

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict, OutOfReach
from claimgraph.graph.inputs import Prose, Query, Whole
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.placing import Place, open_space
from claimgraph.graph.managed.records import Space
from claimgraph.graph.spaces.records import ContextPack, PackFields, slot
from claimgraph.graph.spaces.spaces import require_steward
from claimgraph.graph.store.reader import Reader


class NewPack(PackFields):
    replaces: Annotated[int, Field(ge=0), Whole] | None = Field(
        None, description="Refuse unless this is the current pack's number, or 0 and there is none."
    )
    reason: Prose | None = None


class PackQuery(Query):
    number: Annotated[int, Field(ge=1)] | None = Field(None, description="By default, the current one.")


def numbered(graph: Reader, space_id: str, number: int) -> ContextPack | None:
    """Whoever can see a Space can see its packs."""
    return next(iter(graph.find(ContextPack, "slot", [slot(space_id, number)] if number else [])), None)


def get(graph: Reader, caller: Caller, space_id: str, query: PackQuery) -> ContextPack:
    space = caller.fetch(graph, Space, space_id)
    if pack := numbered(graph, space.id, query.number or space.context_pack_version):
        return pack
    raise OutOfReach


def publish(tx: Transaction, caller: Caller, space_id: str, new: NewPack) -> ContextPack:
    space = changing.to_act_on(tx, caller, Space, space_id)
    require_steward(caller, space)
    open_space(tx, caller, space_id)
    if new.replaces not in (None, current := space.context_pack_version):
        raise Conflict(
            f"The context pack is at number {current}, not {new.replaces}.", current_number=current
        )
    # A private record is read by its `actor_id`, which must be the Space's even if the operator publishes.
    reader = space.actor_id if space.visibility == "private" else tx.actor_id
    pack = changing.drafted(tx, ContextPack, Place.of(space), new, number=current + 1, actor_id=reader)
    changing.create(tx, "space.context_pack_published", pack, {"number": pack.number})
    changing.revise(tx, "space.updated", space, new.reason, context_pack_version=pack.number)
    return pack
