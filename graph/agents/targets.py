"""What `impact` and `retract` are aimed at: one record, or everything from one source."""

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.agents.answers import UNTRUSTED
from claimgraph.graph.agents.connection import named
from claimgraph.graph.agents.quoting import quoted
from claimgraph.graph.errors import Invalid, NotFound
from claimgraph.graph.evidence.records import Evidence, Observation
from claimgraph.graph.evidence.spellings import near_spellings
from claimgraph.graph.inputs import Identifier, Input
from claimgraph.graph.store.reader import Reader

MOST_SUGGESTED = 5


class Target(Input):
    id: Identifier | None = Field(None, description="The id of a claim or an observation.")
    source: Identifier | None = Field(None, description="In place of id: a source, spelt as why shows it.")

    def records(self, graph: Reader, caller: Caller) -> list[Evidence]:
        """At least one."""
        if bool(self.id) == bool(self.source):
            raise Invalid('Give either "id" or "source".')
        if self.source is None:
            return [named(graph, caller, Evidence, str(self.id), "id")]
        if found := graph.find(Observation, "source_ref", [self.source], caller.sight):
            return list(found)
        near = near_spellings(graph, caller, [self.source])[:MOST_SUGGESTED]
        spellings = ", ".join(quoted(each.source_ref) for each in near)
        hint = f" {UNTRUSTED} Near spellings: {spellings}" if near else ""
        raise NotFound(f"No evidence that you can see has that source.{hint}")

    def task(self, tool: str) -> str:
        return f"{tool} {self.id or 'by source'}"
