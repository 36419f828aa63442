"""Deleting any record, in whichever of four ways its type allows."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.records import Owned
from claimgraph.graph.context.records import Usefulness
from claimgraph.graph.erasure import erasing, preview, putting_away
from claimgraph.graph.erasure.copies import Copies
from claimgraph.graph.erasure.preview import Listed, Remains
from claimgraph.graph.erasure.use import in_use
from claimgraph.graph.errors import Conflict, Forbidden, Invalid
from claimgraph.graph.evidence.changes import StandingChange, visible_changes
from claimgraph.graph.evidence.lineage import PROVENANCE
from claimgraph.graph.evidence.records import Evidence
from claimgraph.graph.inputs import DryRun, Input, Prose
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.authority import answers_for, manages_organization
from claimgraph.graph.managed.records import CONTAINS, Space
from claimgraph.graph.notifications.records import NotificationPolicy
from claimgraph.graph.spaces.records import Holding
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.routing.records import RoutingPolicy

Mode = Literal["unlink", "archive", "trash", "secure"]

_INDISPENSABLE = (RoutingPolicy, NotificationPolicy, Holding, Usefulness)
"""Rules and totals, which hold nobody's prose. Erasing a rule would lift it."""
_GENTLE = {"unlink": putting_away.unlink, "archive": putting_away.archive, "trash": putting_away.trash}


class Deletion(Input):
    mode: Mode
    reason: Prose | None = Field(None, description="Kept with an unlinking or an archiving.")
    dry_run: DryRun = False


@dataclass(slots=True, kw_only=True)
class Preview(Remains):
    """The inherited fields say what a secure deletion would do."""

    id: str
    type: str
    allowed: list[Mode]
    dependants: Listed
    view: View


@dataclass(slots=True, kw_only=True)
class Deleted(Remains):
    """The inherited fields are filled only by a secure deletion."""

    id: str
    type: str
    mode: Mode
    dry_run: bool
    changes: list[StandingChange]


def allowed_for(record: Owned) -> list[Mode]:
    in_place = not (record.erased_at or record.in_trash)
    modes: dict[Mode, bool] = {
        "unlink": isinstance(record, putting_away.UNLINKABLE),
        "archive": in_place and type(record) in putting_away.SHELVING,
        "trash": in_place and isinstance(record, putting_away.TRASHABLE),
        "secure": not isinstance(record, _INDISPENSABLE),
    }
    return [mode for mode, fits in modes.items() if fits]


def preview_of(graph: Reader, caller: Caller, record_id: str) -> Preview:
    record = caller.fetch(graph, Owned, record_id)
    allowed = allowed_for(record)
    copies = erasing.copies_for(graph, caller, [record] if "secure" in allowed else [])
    return Preview(
        **preview.remains(graph, caller, record, copies).fields(),
        id=record.id,
        type=record.noun,
        allowed=allowed,
        dependants=Listed.of(caller, preview.downstream(graph, caller, [record.id], (*PROVENANCE, CONTAINS))),
        view=caller.view,
    )


def delete(errand: Errand, record_id: str, asked: Deletion) -> Deleted:
    deleted = errand.finish(_delete, record_id, asked)
    if asked.mode == "secure" and not asked.dry_run:
        erasing.scrub(errand)
    return deleted


def _delete(tx: Transaction, caller: Caller, record_id: str, asked: Deletion) -> Deleted:
    record = caller.fetch(tx, Owned, record_id)
    caller.require_writable(record)
    if asked.mode not in (allowed := allowed_for(record)):
        instead = f"It allows {', '.join(allowed)}." if allowed else "It cannot be deleted."
        state = "is erased, and " if record.erased_at else "is in the trash, and " if record.in_trash else ""
        raise Invalid(f'This {record.noun} {state}does not allow "{asked.mode}". {instead}', allowed=allowed)
    if asked.mode == "secure":
        copies = erasing.copies_for(tx, caller, [record])
        _require_erasable(tx, caller, record, copies)
        left = preview.remains(tx, caller, record, copies)
        changes = visible_changes(caller, erasing.erase(tx, copies))
    else:
        left, changes = Remains(), _GENTLE[asked.mode](tx, caller, record, asked.reason)
    # Last, since the rules above each set it for themselves.
    tx.dry_run = asked.dry_run
    return Deleted(
        **left.fields(),
        id=record.id,
        type=record.noun,
        mode=asked.mode,
        dry_run=asked.dry_run,
        changes=changes,
    )


def _require_erasable(tx: Transaction, caller: Caller, record: Owned, copies: Copies) -> None:
    erasing.require_authority(tx, caller, copies)
    # Evidence is guarded by its trust. Other records have little or none.
    if not (isinstance(record, Evidence) or record.actor_id == caller.principal_id):
        space = tx.get(Space, record.project_id or "")
        if not (manages_organization(caller) or (space and answers_for(caller, space))):
            raise Forbidden("Only its author, its Space's creator, an admin or an owner can erase it.")
    if busy := in_use(tx, copies.whole.values()):
        seen = Listed.of(caller, map(copies.whole.__getitem__, sorted(busy))).records
        named = [each.id for each in seen]
        which = f": {', '.join(named[:3])}{' and more' if len(named) > 3 else ''}" if named else ""
        raise Conflict(
            f"The {record.noun} is part of work that is under way{which}. "
            "Finish, cancel or revoke that first, and reconcile any effect whose outcome is unknown.",
            under_way=named,
        )
