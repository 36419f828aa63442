"""The evidence that an agent brings with a call, stored as an observation of its run."""

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import Trust, lower
from claimgraph.graph.agents.connection import Connection
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence import observations
from claimgraph.graph.evidence.citations import Citation, Relation
from claimgraph.graph.evidence.observations import Content, NewObservation, Source
from claimgraph.graph.evidence.records import Evidence, Observation, ObservationKind
from claimgraph.graph.evidence.sources import CitedSource
from claimgraph.graph.inputs import Identifier, Input
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.placing import Place

SOURCE_TYPE, THE_USER = "mcp", "user"


class Testimony(Input):
    evidence: Content | None = Field(
        None, description="What was actually said or seen, word for word where you can."
    )
    evidence_kind: ObservationKind = Field(
        "user_statement",
        description="tool_result for a tool's output, imported_source for a document or web page. "
        "Never use those two for what you only recalled.",
    )
    source: Identifier | None = Field(
        None,
        description="Where the evidence came from: a URL, path, command or name. Spell one source the same "
        f'way each time. Required, except that a user_statement defaults to "{THE_USER}".',
    )

    @property
    def ref(self) -> str:
        return self.source or THE_USER

    def require_whole(self, caller: Caller) -> None:
        if self.evidence is None:
            if self.source:
                raise Invalid.field("evidence", 'is required with "source": quote what the source says')
            return
        caller.require_scope("observations:write")
        if not self.source and self.evidence_kind != "user_statement":
            raise Invalid.field("source", f'is required when "evidence_kind" is {self.evidence_kind}')

    def among(self, citations: list[Citation], relation: Relation) -> Observation | None:
        """The observation that already says this, in this relation."""
        said = self.evidence, self.ref, self.evidence_kind
        for each in (citation.source for citation in citations if citation.relation == relation):
            if isinstance(each, Observation) and (each.content, each.source_ref, each.kind) == said:
                return each
        return None


def trust_of(caller: Caller) -> Trust:
    """An agent's word is never more than asserted, whatever its key could vouch for."""
    return lower("asserted", caller.key.max_trust)


def observe(
    tx: Transaction,
    caller: Caller,
    connection: Connection,
    testimony: Testimony,
    subject_id: str,
    place: Place,
    occasion: str,
) -> Observation:
    """One run that gives the same evidence on the same `occasion` twice gets one observation."""
    new = NewObservation(
        subject_id=subject_id,
        kind=testimony.evidence_kind,
        content=str(testimony.evidence),
        source=Source(type=SOURCE_TYPE, ref=testimony.ref, id=occasion),
        trust=trust_of(caller),
        run_id=connection.run_id,
        **place._asdict(),
    )
    return caller.fetch(tx, Observation, observations.observe(tx, caller, new).observation_id)


def cited(source: Evidence, relation: Relation = "supports") -> CitedSource:
    if isinstance(source, Observation):
        return CitedSource(observation_id=source.id, relation=relation)
    return CitedSource(claim_id=source.id, relation=relation)
