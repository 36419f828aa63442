"""The deletions that keep the text: unlinking, archiving and the trash. Each type's own rules do the work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.paging import Page, slice_of
from claimgraph.graph.access.records import Owned
from claimgraph.graph.erasure.preview import Named
from claimgraph.graph.errors import Conflict
from claimgraph.graph.evidence import curated, linking, retractions
from claimgraph.graph.evidence.changes import StandingChange
from claimgraph.graph.evidence.citations import RELATIONS
from claimgraph.graph.evidence.records import COMPUTED, Belief, Claim, Observation
from claimgraph.graph.evidence.sources import CitedSource
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import Listing
from claimgraph.graph.managed.records import Managed, Space
from claimgraph.graph.notifications import attention
from claimgraph.graph.notifications.records import Notification
from claimgraph.graph.spaces import resources, spaces
from claimgraph.graph.spaces.knowledge import revisions
from claimgraph.graph.spaces.knowledge.records import KnowledgeItem
from claimgraph.graph.spaces.memory.records import Memory
from claimgraph.graph.spaces.records import InboxItem, Resource, ResourceLink, Session
from claimgraph.graph.spaces.sources.records import SourceBinding
from claimgraph.graph.store.protocol import EventSearch
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.artifacts import writing as artifacts
from claimgraph.graph.work.artifacts.records import Artifact
from claimgraph.graph.work.routing import providers
from claimgraph.graph.work.routing.records import Provider, ProviderRoute

Move = Callable[[Transaction, Caller, str, Act], object]

_TRASHED = "It was put in the trash."


def _by(rule: Callable[..., object], before: tuple[Any, ...], *after: str) -> Move:
    """A rule that takes more arguments on either side of the record's id."""
    return lambda tx, caller, record_id, act: rule(tx, caller, *before, record_id, *after, act)


class Shelving(NamedTuple):
    put_away: Move
    bring_back: Move | None = None
    """A type that has this can go in the trash."""
    status: str = "archived"


def _plain(model: type[Managed], noun: str, back_to: str, back_event: str) -> Shelving:
    return Shelving(
        _by(changing.move, (model,), "archived", f"{noun}.archived"),
        _by(changing.move, (model,), back_to, f"{noun}.{back_event}"),
    )


SHELVING: dict[type[Owned], Shelving] = {
    Memory: Shelving(_by(curated.put_away, (Memory,), "archived"), _by(curated.accept, (Memory,))),
    KnowledgeItem: Shelving(_by(curated.put_away, (KnowledgeItem,), "deleted"), revisions.restore, "deleted"),
    Artifact: Shelving(artifacts.archive, artifacts.restore),
    Resource: _plain(Resource, "resource", "active", "restored"),
    Session: _plain(Session, "session", "closed", "closed"),
    InboxItem: _plain(InboxItem, "inbox", "kept", "kept"),
    SourceBinding: Shelving(_by(changing.move, (SourceBinding,), "archived", "source.archived")),
    Space: Shelving(_by(spaces.set_status, (), "archived")),
    Provider: Shelving(_by(providers.set_status, (Provider,), "archived")),
    ProviderRoute: Shelving(_by(providers.set_status, (ProviderRoute,), "archived")),
    Notification: Shelving(_by(attention.move, (), "archived")),
}
TRASHABLE: tuple[type[Owned], ...] = (
    Observation,
    *(model for model, shelving in SHELVING.items() if shelving.bring_back),
)
UNLINKABLE = (Observation, Claim, Resource, ResourceLink)


@dataclass(slots=True)
class Trashed(Named):
    trashed_at: str | None


@dataclass(slots=True)
class Restored(Named):
    changes: list[StandingChange]


def unlink(tx: Transaction, caller: Caller, record: Owned, reason: str | None) -> list[StandingChange]:
    """Take away the links from it that the caller can act on. The record itself stays as it is."""
    if isinstance(record, Resource | ResourceLink):
        linked = caller.reach.where(status="linked")
        own = [record] if isinstance(record, ResourceLink) else []
        for link in own or tx.find(ResourceLink, "resource_id", [record.id], linked):
            resources.unlink(tx, caller, link.resource_id, link.id, Act(reason=reason))
        return []
    edges = sorted(tx.links([record.id], RELATIONS, "downstream"))
    citing = tx.get_many(Belief, {edge.target for edge in edges})
    moved: dict[str, StandingChange] = {}
    for edge in edges:
        if caller.reach.admits(belief := citing[edge.target]) and belief.status in (*COMPUTED, "proposed"):
            cited = CitedSource(**{f"{record.noun}_id": record.id}, relation=RELATIONS[edge.type])
            withdrawal = linking.Withdrawal(sources=[cited], reason=reason or "Its source was unlinked.")
            for change in linking.withdraw(tx, caller, belief.id, withdrawal, Belief).changes:
                moved.setdefault(change.id, change).after = change.after
    return [change for change in moved.values() if change.before != change.after]


def archive(tx: Transaction, caller: Caller, record: Owned, reason: str | None) -> list[StandingChange]:
    SHELVING[type(record)].put_away(tx, caller, record.id, Act(reason=reason))
    return []


def trash(tx: Transaction, caller: Caller, record: Owned, reason: str | None) -> list[StandingChange]:
    """Out of force, as by a retraction or archiving, and also out of lists and searches."""
    changes, at = [], tx.now
    if isinstance(record, Managed):
        if record.status != SHELVING[type(record)].status:
            archive(tx, caller, record, reason)
        record = changing.to_alter(tx, caller, type(record), record.id)
    else:
        asked = retractions.NewRetraction(observation_ids=[record.id], reason=_TRASHED)
        retraction = retractions.retract(tx, caller, asked)
        changes, at = retraction.changes, retraction.created_at
        record = caller.fetch(tx, Observation, record.id)
    tx.change(f"{record.noun}.trashed", record.but(trashed_at=at))
    return changes


def restore(tx: Transaction, caller: Caller, record_id: str) -> Restored:
    """What was already archived or retracted when it went in the trash stays so."""
    record = caller.fetch(tx, Owned, record_id)
    caller.require_writable(record)
    if record.erased_at or not record.in_trash:
        raise Conflict("It has been erased." if record.erased_at else "It is not in the trash.")
    tx.change(f"{record.noun}.untrashed", record.but(trashed_at=None))
    changes = []
    if isinstance(record, Observation):
        caller.require_rank_over(record, record.trust)
        for mark in record.retractions or ():
            if (mark.retracted_at, mark.reason) == (record.trashed_at, _TRASHED):
                changes += retractions.undo(tx, caller, mark.retraction_id, retractions.Undoing()).changes
    elif isinstance(record, Managed):
        changing.to_alter(tx, caller, type(record), record.id)
        if record.updated_at == record.trashed_at and (bring_back := SHELVING[type(record)].bring_back):
            bring_back(tx, caller, record.id, Act())
    return Restored(record.id, record.noun, changes)


def in_trash(graph: Reader, caller: Caller, page: Page) -> Listing[Trashed]:
    search = EventSearch(kinds=[f"{model.noun}.trashed" for model in TRASHABLE], where=caller.sight)
    found = {
        record.id: Trashed(record.id, record.noun, record.trashed_at)
        for _, record in graph.events(search)
        if isinstance(record, Owned) and record.in_trash and not record.erased_at
    }
    return Listing(*slice_of(list(found.values()), page.cursor, page.limit))
