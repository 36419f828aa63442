"""The steps from each schema version to the next. There is no way back but the backup that comes first."""

from collections.abc import Callable
from typing import NamedTuple


class Migration(NamedTuple):
    """Changes how the engines lay data out. It never rewrites a record, whose bytes the ledger has digested.

    So an old backup restores into a new store with no migration at all.
    """

    version: int
    """The schema version that it leads to."""
    sqlite: tuple[str, ...] = ()
    neo4j: tuple[str, ...] = ()
    """Data statements only: Neo4j's indexes follow from the declared records."""


Plan = Callable[[int], list[Migration]]
"""Given the store's version while all writers are held off, gives the migrations to run."""

MIGRATIONS: list[Migration] = []
"""One for each version after the first, in order."""
