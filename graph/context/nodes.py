"""The little that search keeps of each record, and of the edges between them."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from sys import intern

from claimgraph.graph.evidence.records import Belief
from claimgraph.graph.managed.records import Sensitivity


@lru_cache(maxsize=256)
def seconds(instant: str) -> float:
    return datetime.fromisoformat(instant).timestamp()


@lru_cache(maxsize=256)
def _shared(number: float) -> float:
    return number


class Facts:
    """What ranking needs of a belief, so that it reads nothing from the store."""

    __slots__ = (
        *("confidence", "created", "disputed", "kind", "observer_id", "sources", "statement"),
        *("project_id", "sensitivity", "supports", "trust", "valid_from", "valid_to"),
    )

    def __init__(self, belief: Belief, sources: tuple["Node", ...], supports: int) -> None:
        """The first `supports` of the sources support it."""
        self.kind, self.statement, self.confidence = belief.kind, belief.statement, _shared(belief.confidence)
        self.trust, self.disputed, self.observer_id = belief.trust, belief.disputed, belief.observer_id
        self.created, self.valid_from = seconds(belief.created_at), intern(belief.valid_from)
        self.valid_to, self.sources, self.supports = belief.valid_to, sources, supports
        self.project_id = belief.project_id and intern(belief.project_id)
        self.sensitivity = belief.__dict__.get("sensitivity", "normal")

    def forget(self, source: "Node") -> None:
        self.supports -= source in self.sources[: self.supports]
        self.sources = tuple(each for each in self.sources if each is not source)


class Node:
    __slots__ = (
        *("citers", "facts", "following", "id", "live", "member", "number", "previous"),
        *("sensitivity", "stale"),
    )

    def __init__(self, record_id: str) -> None:
        self.id = record_id
        self.member = False
        """One of the circle's own records, and not a source that it borrows from a wider one."""
        self.live: bool | None = None
        """None until the record has been read."""
        self.stale = False
        """Text that its source no longer holds is no context for what the source says now."""
        self.sensitivity: Sensitivity | None = None
        """Of an observation that holds a sensitive memory's or note's own words."""
        self.number: int | None = None
        """Its place in the text index, while it is there."""
        self.facts: Facts | None = None
        self.citers: list[Node] | tuple[Node, ...] = ()
        """Most records have one or none, and for those a tuple is smaller."""
        self.previous: Node | None = None
        self.following: Node | None = None
        """Its neighbours among the observations from one source."""

    def cite(self, sources: Iterable["Node"]) -> None:
        alone = (self,)  # One tuple serves all the sources that nothing else cites.
        for source in sources:
            if type(source.citers) is list:
                source.citers.append(self)
            else:
                source.citers = [*source.citers, self] if source.citers else alone

    @property
    def cited(self) -> bool:
        """Whether a live belief can be found through it."""
        if self.live:
            for citer in self.citers:
                if citer.live:
                    return True
        return False

    def surroundings(self) -> list["Node"]:
        """Up to two observations on each side of it."""
        around = []
        if before := self.previous:
            around.append(before)
            if before.previous:
                around.append(before.previous)
        if after := self.following:
            around.append(after)
            if after.following:
                around.append(after.following)
        return around
