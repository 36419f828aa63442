"""Erasure: take records out of force, rewrite every version of them, and then clear the store's files."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.levels import outranks
from claimgraph.graph.access.records import Owned
from claimgraph.graph.erasure.copies import Copies
from claimgraph.graph.erasure.records import Unscrubbed
from claimgraph.graph.erasure.redaction import redacted, redacted_edge
from claimgraph.graph.evidence.endings import acted_on, require_rank_over_belief
from claimgraph.graph.evidence.propagation import Change, propagate_each
from claimgraph.graph.evidence.records import Belief, Claim, Observation
from claimgraph.graph.ledger import replies
from claimgraph.graph.ledger.transaction import EventClass, Redacted, Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.authority import manages_organization
from claimgraph.graph.managed.records import Managed
from claimgraph.graph.spaces.knowledge.records import KnowledgeItem
from claimgraph.graph.spaces.sources.records import SourceRecord, SyncState
from claimgraph.graph.store.protocol import Event
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record

PURGED_EVIDENCE = "[redacted: purged evidence]"


def erases_for_everyone(caller: Caller) -> bool:
    return manages_organization(caller) and not outranks("verified", caller.key.max_trust)


def copies_for(graph: Reader, caller: Caller, named: Iterable[Record]) -> Copies:
    """A refusal would disclose a hidden belief, so one that the caller has no right to erase is spared."""
    if erases_for_everyone(caller):
        return Copies(graph, named)
    return Copies(graph, named, spares=lambda belief: not caller.sees(belief))


def require_authority(graph: Reader, caller: Caller, copies: Copies) -> None:
    """Erasure cannot be undone, so the ceiling covers all that it takes and not only what was named.

    Otherwise a weak key could cite its own observation for a trusted claim, and then purge that.
    """
    for record in filter(caller.sees, copies.whole.values()):
        if isinstance(record, Belief):
            require_rank_over_belief(graph, caller, record)
        elif isinstance(record, Observation):
            caller.require_rank_over(record, record.trust)
        elif isinstance(record, Managed):
            caller.require_rank_over(record, record.rank)


def erase(tx: Transaction, copies: Copies) -> list[Change]:
    """Gives what this did to the beliefs that keep their text. `scrub` must follow the commit."""
    # First, while the claims still say whose rivals they were.
    causes = {each.id: event for each in copies.whole.values() if (event := _retire(tx, each))}
    changes = propagate_each(tx, causes)

    rewrites: defaultdict[str, list[Redacted]] = defaultdict(list)
    current: dict[str, Record] = {}
    for version in tx.versions(*dict.fromkeys([*copies.whole, *copies.trims.ids])):
        current[version.record.id] = version.record
        if (left := _left_of(version.record, copies, tx.now)) != version.record:
            rewrites[left.id].append((version, left))
    for link in sorted(copies.edges, key=lambda link: (link.began, link.edge[:3])):
        if (edge := redacted_edge(link.edge)) != link.edge:
            rewrites[edge.source if edge.source in copies.whole else edge.target].append((link, edge))
    revalued: dict[str, Event] = {}
    for record_id, erased in rewrites.items():
        record = current[record_id]
        whole = record_id in copies.whole and isinstance(record, Owned)
        shown: EventClass = "user-summary" if whole else "internal"
        facts = {"versions": len(erased)}
        event = tx.emit(f"{record.noun}.erased", record, facts, erase=erased, visibility=shown)
        if not whole and isinstance(record, Claim) and record.topic:
            revalued[record_id] = event
    changes += propagate_each(tx, revalued)

    if rewrites:
        replies.blank(tx, {*copies.whole, *copies.trims.ids})
        _stop_syncs(tx, {each.binding_id for each in current.values() if isinstance(each, SourceRecord)})
        marker = Unscrubbed(id=Unscrubbed.id_for(tx.org_id), sequence=tx.head.sequence)
        tx.keep(marker, replacing=tx.get(Unscrubbed, marker.id))
    return [change for change in changes if change.after.id not in copies.whole]


def scrub(errand: Errand) -> None:
    """Clear the store's files, if anything has been erased since that was last done."""
    if marker := errand.read(lambda graph, _: graph.get(Unscrubbed, Unscrubbed.id_for(graph.org_id))):
        errand.scrub()
        errand.write(_note_scrubbed, marker)


def _note_scrubbed(tx: Transaction, caller: Caller, marker: Unscrubbed) -> None:
    if tx.get(Unscrubbed, marker.id) == marker:
        tx.discard([marker])


def _retire(tx: Transaction, record: Record) -> Event | None:
    """Take it out of use. Gives the event, if it was evidence."""
    if not isinstance(record, Owned) or record.erased_at:
        return None
    if isinstance(record, Observation):
        return None if record.purged else tx.change("observation.purged", record.but(purged=True))
    if isinstance(record, Belief):
        facts = {"status": record.if_rejected, "version": record.version + 1}
        # A note that was deleted because its file went would come back with the file.
        unfollowed = {"file_missing": False} if isinstance(record, KnowledgeItem) else {}
        ended = acted_on(tx, record, None, dispute_reasons=None, stale=None, **facts, **unfollowed)
        return tx.change(f"{ended.noun}.{ended.status}", ended, facts)
    if isinstance(record, Managed) and "archived" in record.lifecycle.moves.get(record.stage, ()):
        changing.revise(tx, f"{record.noun}.archived", record, status="archived")
    return None


def _left_of(record: Record, copies: Copies, now: str) -> Record:
    if record.id not in copies.whole:
        return copies.trims.left_of(record, now)
    left = redacted(record, now)
    if isinstance(record, Claim) and (record.erased_at or record.id not in copies.named):
        return left.but(statement=record.statement if record.erased_at else PURGED_EVIDENCE)
    return left


def _stop_syncs(tx: Transaction, binding_ids: Collection[str]) -> None:
    """One that is running has already read the text. Cached pages hold digests of it."""
    for state in tx.get_many(SyncState, list(map(SyncState.id_for, binding_ids))).values():
        tx.keep(state.but(turn=None, pages={}), replacing=state)
