"""Purging an observation: its secure deletion, answered in Titen's shape."""

from dataclasses import dataclass

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.erasure import erasing
from claimgraph.graph.erasure.preview import Remains, remains
from claimgraph.graph.evidence.changes import StandingChange, visible_changes
from claimgraph.graph.evidence.citations import SUPPORTS
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.inputs import DryRun, Query
from claimgraph.graph.ledger.transaction import Transaction


class PurgeOptions(Query):
    dry_run: DryRun = False


@dataclass(slots=True, kw_only=True)
class Purge(Remains):
    observation_id: str
    purged: bool
    """False only in a dry run."""
    already_purged: bool
    content_hash: None = None
    dependent_claims_redacted: int
    changes: list[StandingChange]
    """What this did to the beliefs that keep their text."""


def purge(errand: Errand, observation_id: str, options: PurgeOptions) -> Purge:
    purged = errand.finish(_purge, observation_id, options.dry_run)
    if not options.dry_run:
        erasing.scrub(errand)
    return purged


def _purge(tx: Transaction, caller: Caller, observation_id: str, dry_run: bool) -> Purge:
    tx.dry_run = dry_run
    observation = caller.fetch(tx, Observation, observation_id)
    caller.require_writable(observation)
    copies = erasing.copies_for(tx, caller, [observation])
    erasing.require_authority(tx, caller, copies)
    left = remains(tx, caller, observation, copies)
    supported = {
        link.edge.target
        for link in copies.edges
        if link.edge[:2] == (observation.id, SUPPORTS) and link.ended is None
    }
    return Purge(
        **left.fields(),
        observation_id=observation.id,
        purged=not dry_run or bool(observation.purged),
        already_purged=bool(observation.purged),
        dependent_claims_redacted=sum(caller.sees(copies.met[each]) for each in supported),
        changes=visible_changes(caller, erasing.erase(tx, copies)),
    )
