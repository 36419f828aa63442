"""The calls that record evidence and change what is believed. `fields` are the rest of the route's own."""

from collections.abc import Iterable, Mapping
from typing import TypeVar, Unpack

from claimgraph.api.client import keywords
from claimgraph.api.client.asking import GET_CLAIM
from claimgraph.api.client.operations import Fields, Operation
from claimgraph.api.client.references import (
    ClaimRef,
    Evidence,
    ObservationRef,
    RetractionRef,
    cited,
    id_of,
    ids_of,
)
from claimgraph.api.client.session import Session
from claimgraph.api.client.twins import Answers
from claimgraph.graph.evidence.consolidation import Consolidated, Consolidation, MadeClaim
from claimgraph.graph.evidence.disputes import Dispute
from claimgraph.graph.evidence.endings import Decision, EndedClaim, Supersession
from claimgraph.graph.evidence.linking import Attachment, RevisedClaim, Withdrawal
from claimgraph.graph.evidence.observations import NewObservation, ObservationBatch, Receipt, Receipts, Source
from claimgraph.graph.evidence.records import ClaimKind, ObservationKind
from claimgraph.graph.evidence.resolution import Resolution
from claimgraph.graph.evidence.retractions import NewRetraction, RetractionResult, Undoing

T = TypeVar("T")

SOURCE_TYPE = "reference"
"""Of a source that is given as text alone."""

OBSERVE = Operation("POST", "/v1/observations", NewObservation, Receipt)
OBSERVE_ALL = Operation("POST", "/v1/observations/batch", ObservationBatch, Receipts)
CONSOLIDATE = Operation("POST", "/v1/consolidations", Consolidation, Consolidated)
CITE = Operation("POST", "/v1/claims/{claim_id}/sources", Attachment, RevisedClaim)
WITHDRAW = Operation("POST", "/v1/claims/{claim_id}/sources/withdraw", Withdrawal, RevisedClaim)
RESOLVE = Operation("POST", "/v1/claims/{claim_id}/resolve", Resolution, RevisedClaim)
SUPERSEDE = Operation("POST", "/v1/claims/{claim_id}/supersede", Supersession, EndedClaim)
REVOKE = Operation("POST", "/v1/claims/{claim_id}/revoke", Decision, EndedClaim)
EXPIRE = Operation("POST", "/v1/claims/{claim_id}/expire", Decision, EndedClaim)
RETRACT = Operation("POST", "/v1/retractions", NewRetraction, RetractionResult)
UNDO = Operation("POST", "/v1/retractions/{retraction_id}/undo", Undoing, RetractionResult)


class Writing:
    _session: Session

    @Answers
    async def observe(
        self,
        /,
        content: str,
        *,
        subject_id: str,
        kind: ObservationKind,
        source: str | Source,
        **fields: Unpack[keywords.Observing],
    ) -> Receipt:
        """Record a piece of evidence. It is private unless `visibility` says otherwise."""
        new = {"content": content, "subject_id": subject_id, "kind": kind, "source": source}
        return await self._session.ask(OBSERVE, (), _sourced({**new, **fields}))

    @Answers
    async def observe_all(self, observations: Iterable[NewObservation | Fields]) -> list[Receipt]:
        """Record up to 1,000 observations: all of them, or none."""
        new = [_sourced(each) if isinstance(each, Mapping) else each for each in observations]
        return (await self._session.ask(OBSERVE_ALL, (), {"observations": new})).observations

    @Answers
    async def claim(
        self,
        /,
        statement: str,
        *,
        subject_id: str,
        supports: Evidence,
        contradicts: Evidence = (),
        qualifies: Evidence = (),
        kind: ClaimKind = "semantic_fact",
        project_id: str | None = None,
        workspace_id: str | None = None,
        **fields: Unpack[keywords.Claiming],
    ) -> MadeClaim:
        """Make a claim from observations or other claims."""
        new = {"statement": statement, "kind": kind, "sources": cited(supports, contradicts, qualifies)}
        place = {"subject_id": subject_id, "project_id": project_id, "workspace_id": workspace_id}
        return (await self._session.ask(CONSOLIDATE, (), {**place, "claims": [{**new, **fields}]})).claims[0]

    @Answers
    async def cite(
        self,
        /,
        claim: ClaimRef,
        *,
        supports: Evidence = (),
        contradicts: Evidence = (),
        qualifies: Evidence = (),
        **fields: Unpack[keywords.Citing],
    ) -> RevisedClaim:
        """Attach evidence to a claim; everything that rests on it is re-evaluated."""
        sources = cited(supports, contradicts, qualifies)
        return await self._session.ask(CITE, [id_of(claim)], {"sources": sources, **fields})

    @Answers
    async def withdraw(
        self,
        /,
        claim: ClaimRef,
        *,
        reason: str,
        supports: Evidence = (),
        contradicts: Evidence = (),
        qualifies: Evidence = (),
        **fields: Unpack[keywords.Rehearsing],
    ) -> RevisedClaim:
        """Take away links that were made by mistake."""
        sources = cited(supports, contradicts, qualifies)
        return await self._session.ask(
            WITHDRAW, [id_of(claim)], {"sources": sources, "reason": reason, **fields}
        )

    @Answers
    async def resolve(
        self,
        /,
        claim: ClaimRef,
        *,
        reason: str,
        dismiss: Evidence = (),
        reject: bool = False,
        **fields: Unpack[keywords.Deciding],
    ) -> RevisedClaim:
        """Uphold a disputed claim by dismissing named contradictions, or reject it."""
        verdict = {"outcome": "reject" if reject else "uphold", "dismiss": ids_of(dismiss), "reason": reason}
        return await self._decide(RESOLVE, claim, {**verdict, **fields})

    @Answers
    async def supersede(
        self, /, claim: ClaimRef, *, by: ClaimRef, reason: str, **fields: Unpack[keywords.Deciding]
    ) -> EndedClaim:
        """Replace a claim with another."""
        return await self._decide(SUPERSEDE, claim, {"superseded_by": id_of(by), "reason": reason, **fields})

    @Answers
    async def revoke(
        self, /, claim: ClaimRef, *, reason: str, **fields: Unpack[keywords.Deciding]
    ) -> EndedClaim:
        """Withdraw a claim that was wrong."""
        return await self._decide(REVOKE, claim, {"reason": reason, **fields})

    @Answers
    async def expire(
        self, /, claim: ClaimRef, *, reason: str, **fields: Unpack[keywords.Deciding]
    ) -> EndedClaim:
        """End a claim that was true until now."""
        return await self._decide(EXPIRE, claim, {"reason": reason, **fields})

    @Answers
    async def retract(
        self,
        /,
        observations: ObservationRef | Iterable[ObservationRef] | None = None,
        *,
        source_ref: str | list[str] | None = None,
        reason: str | None = None,
        dry_run: bool = False,
        **fields: Unpack[keywords.SourceNarrowing],
    ) -> RetractionResult:
        """Retract observations, or everything from a source. Only a dry run needs no reason."""
        named = None if observations is None else ids_of(observations)
        new = {"observation_ids": named, "source_ref": source_ref, "reason": reason, "dry_run": dry_run}
        return await self._session.ask(RETRACT, (), {**new, **fields})

    @Answers
    async def undo(
        self, /, retraction: RetractionRef, *, reason: str, **fields: Unpack[keywords.Rehearsing]
    ) -> RetractionResult:
        """Bring back what a retraction took out of force."""
        return await self._session.ask(UNDO, [id_of(retraction)], {"reason": reason, **fields})

    async def _decide(self, act: Operation[T], claim: ClaimRef, fields: dict[str, object]) -> T:
        """The version expected is the one that the caller holds or, given only an id, the current one."""
        if fields.get("expected_version") is None:
            held = getattr(claim.claim if isinstance(claim, Dispute) else claim, "version", None)
            fields["expected_version"] = (
                held or (await self._session.ask(GET_CLAIM, [id_of(claim)], {})).version
            )
        return await self._session.ask(act, [id_of(claim)], fields)


def _sourced(observation: Fields) -> Fields:
    source = observation.get("source")
    return {
        **observation,
        **({"source": {"type": SOURCE_TYPE, "ref": source}} if isinstance(source, str) else {}),
    }
