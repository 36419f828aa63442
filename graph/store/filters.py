"""Conditions on records that an engine can apply itself."""

from collections.abc import Collection
from typing import NamedTuple

from claimgraph.graph.store.records import Record

Allowed = Collection[str | None] | str | None
Clause = tuple[tuple[str, tuple[str | None, ...]], ...]


class Filter(NamedTuple):
    """Admits a record that meets any one clause. A clause lists fields and the values that each may have."""

    clauses: tuple[Clause, ...] = ((),)

    def where(self, **fields: Allowed) -> "Filter":
        """Narrow the filter. A field given as None is not constrained; `[None]` asks for an empty one."""
        added = tuple(
            (name, (allowed,) if isinstance(allowed, str) else tuple(allowed))
            for name, allowed in fields.items()
            if allowed is not None
        )
        return Filter(tuple(clause + added for clause in self.clauses))

    def __or__(self, other: "Filter") -> "Filter":
        return Filter(self.clauses + other.clauses)

    def admits(self, record: Record) -> bool:
        fields = record.__dict__
        for clause in self.clauses:
            for name, allowed in clause:
                if fields.get(name) not in allowed:
                    break
            else:
                return True
        return False


ANYTHING = Filter()
