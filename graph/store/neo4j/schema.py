"""Constraints and indexes. They follow from the declared records, and are created when a store is opened."""

import time
from collections.abc import Callable
from typing import Any

from neo4j.exceptions import ClientError

from claimgraph.cypher import statement
from claimgraph.graph.store.neo4j.properties import index_property
from claimgraph.graph.store.protocol import SCHEMA_VERSION, require_readable
from claimgraph.graph.store.records import EVERY, RECORD_TYPES

SECONDS_BETWEEN_TRIES = (0.1, 0.5, 2)


def definitions() -> dict[str, str]:
    def define(kind: str, name: str, label: str, *properties: str) -> tuple[str, str]:
        listed = ", ".join(f"n.{each}" for each in properties)
        return name, statement(f"schema/{kind}", name=name, label=label, properties=listed)

    indexes = {EVERY, *(index for model in RECORD_TYPES.values() for index in model.indexed)}
    return dict(
        [
            define("unique", "store", "ClaimgraphStore", "name"),
            define("unique", "ledger", "Ledger", "org_id"),
            define("unique", "record", "Record", "id"),
            define("unique", "event", "LedgerEvent", "org_id", "sequence"),
            define("index", "event_time", "LedgerEvent", "org_id", "_last_at", "sequence"),
            define("index", "event_record", "LedgerEvent", "resource_id", "sequence"),
            *(
                define("index", f"by_{name}", "Record", index_property(name), "_born")
                for name in sorted(indexes)
            ),
        ]
    )


def prepare(run: Callable[..., list[Any]], place: str, *, outdated: bool = False) -> None:
    version, present = next(iter(run(statement("schema/describe"))), (SCHEMA_VERSION, []))
    require_readable(version, place, outdated=outdated)
    if missing := {name: text for name, text in definitions().items() if name not in present}:
        for text in missing.values():
            _create(run, text)
        run(statement("schema/await_indexes"))
        run(statement("schema/save"), version=version, indexes=[*present, *missing])


def _create(run: Callable[..., list[Any]], definition: str) -> None:
    """IF NOT EXISTS still fails when another process is creating the same index at that moment."""
    for pause in SECONDS_BETWEEN_TRIES:
        try:
            run(definition)
            return
        except ClientError as error:
            if not error.code.endswith("AlreadyExists"):
                raise
            time.sleep(pause)
    run(definition)
