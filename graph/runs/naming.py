"""A `run_id` is a run's id, or else the caller's own label for one, which makes the run on first use."""

import re
from hashlib import sha256

import orjson

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import OutOfReach
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.runs.records import Run

_LIKE_AN_ID = re.compile(f"{Run.prefix}_[0-9a-f]{{32}}")


def named_run(tx: Transaction, caller: Caller, run_id: str, *, any_label: bool = False) -> Run:
    """A hidden run is answered as an absent one: both are refused or, with `any_label`, both are labels."""
    # Two principals that choose one label get two runs.
    owned = orjson.dumps([tx.org_id, caller.principal_id, caller.confinement, run_id])
    labelled = f"{Run.prefix}_{sha256(owned).hexdigest()[:32]}"
    found = tx.get_many(Run, {run_id, labelled})
    named = found.get(run_id)
    if named and not (caller.sees(named) or caller.principal_id in named.principal_ids):
        named = None
    if run := named or found.get(labelled):
        if caller.principal_id not in run.principal_ids or not caller.sees(run):
            raise OutOfReach(field="run_id")
        return run
    if not any_label and _LIKE_AN_ID.fullmatch(run_id):
        raise OutOfReach(field="run_id")
    run = Run(
        id=labelled,
        actor_id=caller.principal_id,
        visibility="private",
        label=run_id,
        status="running",
        created_at=tx.now,
        started_at=tx.now,
        updated_at=tx.now,
        updated_by=caller.principal_id,
        **caller.whereabouts,
    )
    tx.add("run.started", run, visibility="operator")
    return run
