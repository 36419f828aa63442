"""A checkpoint is the operator's signed word on what a ledger held. Whoever keeps one can hold them to it."""

import re
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.audit.ledger_tree import LedgerTree
from claimgraph.graph.audit.records import DailyCheckpoint
from claimgraph.graph.audit.signing import Hash, Signed, create_once, private_key
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.store.reader import Reader

INTERVAL = timedelta(days=1)

Count = Annotated[int, Field(ge=1, lt=2**53)]


class Checkpoint(Signed, frozen=True):
    format: Literal["claimgraph-checkpoint-1"]
    org_id: str
    size: Count
    root: Hash
    signed_at: str
    public_key: Hash
    """Says which key to ask for. It is never the one that a signature is checked against."""


def sign(errand: Errand, tree: LedgerTree | None = None) -> Checkpoint:
    """By default, of the ledger as it stands."""
    key = private_key(errand.outside)
    tree = tree or LedgerTree(errand, errand.read(lambda graph, _: graph.head.sequence))
    return Checkpoint.sign(
        key,
        format="claimgraph-checkpoint-1",
        org_id=errand.caller.org_id,
        size=tree.size,
        root=tree.root.hex(),
        signed_at=errand.now(),
        public_key=key.public_key().public_bytes_raw().hex(),
    )


def sign_daily(errand: Errand) -> None:
    """One that could not be sent is tried again each round, until a newer one covers it."""
    # With nowhere to send it, nobody would ever hold it, and the first one reads the whole ledger.
    if not (destination := errand.outside.checkpoints_to):
        return
    daily, size = errand.read(_last)
    if daily is None or _is_outgrown(daily, size, errand.now()):
        document = sign(errand).as_file().decode()
        new = DailyCheckpoint(id=DailyCheckpoint.id_for(errand.caller.org_id), document=document)
        if not errand.write(_succeed, daily, new):
            return
        daily = new
    if not daily.sent:
        _send(errand.outside, destination, daily.document.encode())
        errand.write(_succeed, daily, daily.but(sent=True))


def _last(graph: Reader, caller: Caller) -> tuple[DailyCheckpoint | None, int]:
    return graph.get(DailyCheckpoint, DailyCheckpoint.id_for(graph.org_id)), graph.head.sequence


def _is_outgrown(daily: DailyCheckpoint, size: int, now: str) -> bool:
    last = Checkpoint.model_validate_json(daily.document)
    return size > last.size and clock.shifted(last.signed_at, INTERVAL) <= now


def _succeed(tx: Transaction, caller: Caller, old: DailyCheckpoint | None, new: DailyCheckpoint) -> bool:
    """False if another process got there first."""
    if tx.get(DailyCheckpoint, new.id) != old:
        return False
    tx.keep(new, replacing=old)
    return True


def _send(outside: Outside, destination: str, document: bytes) -> None:
    if destination.startswith("https://"):
        _post(outside, destination, document)
        return
    checkpoint = Checkpoint.model_validate_json(document)
    name = re.sub(r"\W", "", f"{checkpoint.org_id}_{checkpoint.signed_at}")
    try:
        create_once(Path(destination).expanduser() / f"{name}.checkpoint.json", document)
    except OSError as error:
        raise Unavailable(f"A checkpoint cannot be written to {destination}: {error.strerror}.") from None


def _post(outside: Outside, url: str, document: bytes) -> None:
    import httpx  # Most commands call no host.

    from claimgraph.graph.outside import network

    # The operator chose this host, so it need not be public. Callers gain no access to it.
    host = httpx.URL(url).host
    with network.client(replace(outside, private_hosts=(host,))) as client:
        answer = client.post(url, content=document, headers={"content-type": "application/json"})
    if not answer.is_success:
        raise Unavailable(f"{host} answered a checkpoint with status {answer.status_code}.")
