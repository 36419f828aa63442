"""Pieces of SQL that several queries share. `n` is always the table of nodes."""

from collections.abc import Collection
from functools import lru_cache

import orjson

from claimgraph.graph.store.filters import Filter

AS_KNOWN = """iif(n.began <= :known_at, n.body, (
    SELECT p.body FROM past_versions p WHERE p.node = n.pk AND p.began <= :known_at AND p.ended > :known_at
))"""
"""A node's body as it stood at `:known_at`, or null if it was not there yet."""


def body(known_at: int | None) -> str:
    return "n.body" if known_at is None else AS_KNOWN


def limit(most: int | None) -> int:
    return -1 if most is None else most


def array(values: Collection[object]) -> str:
    """A list as one parameter, for `json_each`, so that a statement is prepared once for any length."""
    return orjson.dumps(list(values)).decode()


@lru_cache(maxsize=1024)
def condition(where: Filter, body: str) -> tuple[str, dict[str, str]]:
    """A filter as SQL, with its parameters. Field names come from the source, never from a caller."""
    parameters: dict[str, str] = {}

    def test(name: str, allowed: tuple[str | None, ...]) -> str:
        parameter = f"allowed{len(parameters)}"
        parameters[parameter] = array([value or "" for value in allowed])
        return f"coalesce({body} ->> '$.{name}', '') IN (SELECT value FROM json_each(:{parameter}))"

    clauses = [" AND ".join(test(*field) for field in clause) or "1" for clause in where.clauses]
    return f"({' OR '.join(clauses) or '0'})", parameters
