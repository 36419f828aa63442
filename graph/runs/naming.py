"""A `run_id` is a run's id, or else the caller's own label for one, which makes the run on first use."""

from hashlib import sha256

import orjson

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import OutOfReach
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.runs.records import Run


def named_run(tx: Transaction, caller: Caller, run_id: str) -> Run:
    # Two principals that choose one label get two runs.
    owned = orjson.dumps([tx.org_id, caller.principal_id, caller.confinement, run_id])
    labelled = f"{Run.prefix}_{sha256(owned).hexdigest()[:32]}"
    found = tx.get_many(Run, {run_id, labelled})
    if run := found.get(run_id) or found.get(labelled):
        if caller.principal_id not in run.principal_ids or not caller.sees(run):
            raise OutOfReach(field="run_id")
        return run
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
