"""A Space gathers the records of one body of work."""

from typing import Literal

from claimgraph.graph.store.records import Record


class Space(Record):
    prefix = "project"
    noun = "space"
    indexed = ("reference",)

    type: Literal["project"] = "project"
    reference: str
    created_at: str
