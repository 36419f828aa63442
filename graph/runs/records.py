"""A run is one stretch of an agent's work."""

from claimgraph.graph.access.records import Owned


class Run(Owned):
    prefix = "run"
    noun = "run"
    indexed = ("label",)

    subject_id: str | None = None
    label: str
    """What its principal calls it."""
    created_at: str

    @property
    def summary(self) -> str:
        return f"{self.label}, by {self.actor_id}"
