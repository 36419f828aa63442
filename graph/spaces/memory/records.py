"""A memory is a belief that is given to agents only once someone has accepted it."""

from typing import Literal

from claimgraph.graph.evidence.curated import Curated
from claimgraph.graph.inputs import Structured
from claimgraph.graph.lifecycle import Lifecycle

Layer = Literal["global_preference", "space", "source", "episodic"]
MemoryStatus = Literal[
    "proposed", "rejected", "active", "disputed", "unsupported", "superseded", "archived", "deleted"
]


class Memory(Curated):
    prefix = "mem"
    noun = "memory"
    lifecycle = Lifecycle(
        "memory",
        {
            "proposed": ("active", "rejected"),
            "active": ("superseded", "archived", "deleted"),
            "archived": ("active",),
            "superseded": ("deleted",),
        },
    )
    shared_with_replacement = ("layer",)

    status: MemoryStatus = "proposed"
    layer: Layer
    category: str
    value: Structured = None
    """If it has one, `statement` is its rendering."""
    source_ref: str | None = None
    """In the source layer: the source that it is about."""
    occurred_at: str | None = None
    """In the episodic layer: when it happened."""
    stated_in: str | None = None
    """The observation of its own words, if a person stated it instead of citing evidence."""
