"""The calls that ask what is believed, and why. A list's `limit` is the most that it gives in all."""

from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING, Unpack

from claimgraph.api.client import keywords
from claimgraph.api.client.operations import Fields, Operation
from claimgraph.api.client.references import ClaimRef, ObservationRef, Ref, id_of
from claimgraph.api.client.session import Session
from claimgraph.api.client.twins import Answers, Yields
from claimgraph.graph.access.paging import Page
from claimgraph.graph.context.finding import ClaimSearch, ObservationSearch
from claimgraph.graph.evidence.briefing import Briefing, BriefingQuery
from claimgraph.graph.evidence.claims import AsOf, ClaimEvidence, ClaimList
from claimgraph.graph.evidence.disputes import Dispute, DisputeList, DisputeQuery
from claimgraph.graph.evidence.explanation import ExplainQuery, Explanation
from claimgraph.graph.evidence.history import History, Moment
from claimgraph.graph.evidence.lineage import LARGEST_WALK, Reached, WalkQuery
from claimgraph.graph.evidence.observations import ObservationList
from claimgraph.graph.evidence.views import ClaimView, ObservationView
from claimgraph.graph.inputs import Query

if TYPE_CHECKING:
    from claimgraph.api.client.provenance import Provenance

GET_CLAIM = Operation("GET", "/v1/claims/{claim_id}", AsOf, ClaimView)
GET_OBSERVATION = Operation("GET", "/v1/observations/{observation_id}", Query, ObservationView)
CLAIMS = Operation("GET", "/v1/claims", ClaimSearch, ClaimList)
OBSERVATIONS = Operation("GET", "/v1/observations", ObservationSearch, ObservationList)
DISPUTES = Operation("GET", "/v1/disputes", DisputeQuery, DisputeList)
EXPLAIN = Operation("GET", "/v1/claims/{claim_id}/explain", ExplainQuery, Explanation)
EVIDENCE = Operation("GET", "/v1/claims/{claim_id}/evidence", AsOf, ClaimEvidence)
HISTORY = Operation("GET", "/v1/claims/{claim_id}/history", Page, History)
LINEAGE = Operation("GET", "/v1/nodes/{node_id}/lineage", WalkQuery, Reached)
IMPACT = Operation("GET", "/v1/nodes/{node_id}/impact", WalkQuery, Reached)
BRIEF = Operation("GET", "/v1/impact", BriefingQuery, Briefing)


class Asking:
    _session: Session

    @Answers
    async def get_claim(self, /, claim: ClaimRef, **fields: Unpack[keywords.AsOf]) -> ClaimView:
        """One claim, as it stands now or did at `known_at`."""
        return await self._session.ask(GET_CLAIM, [id_of(claim)], fields)

    @Answers
    async def get_observation(self, observation: ObservationRef) -> ObservationView:
        """One observation, with its content and source."""
        return await self._session.ask(GET_OBSERVATION, [id_of(observation)], {})

    @Yields
    def claims(
        self, /, q: str | None = None, *, limit: int | None = None, **fields: Unpack[keywords.ClaimListing]
    ) -> AsyncGenerator[ClaimView, None]:
        """Claims in any status: oldest first or, with words to search for, best match first."""
        return self._session.each(CLAIMS, (), {"q": q, **fields}, "claims", limit)

    @Yields
    def observations(
        self,
        /,
        q: str | None = None,
        *,
        limit: int | None = None,
        **fields: Unpack[keywords.ObservationListing],
    ) -> AsyncGenerator[ObservationView, None]:
        """Observations: oldest first or, with words to search for, best match first."""
        return self._session.each(OBSERVATIONS, (), {"q": q, **fields}, "observations", limit)

    @Yields
    def disputes(
        self, /, *, limit: int | None = None, **fields: Unpack[keywords.DisputeListing]
    ) -> AsyncGenerator[Dispute, None]:
        """Open disputes with their grounds. The one that most rests on comes first."""
        return self._session.each(DISPUTES, (), fields, "disputes", limit)

    @Answers
    async def why(self, /, claim: ClaimRef, **fields: Unpack[keywords.Explaining]) -> Explanation:
        """Why a claim has its status, trust and visibility, and what it cannot stand without."""
        return await self._session.ask(EXPLAIN, [id_of(claim)], fields)

    explain = why

    @Answers
    async def evidence(self, /, claim: ClaimRef, **fields: Unpack[keywords.AsOf]) -> ClaimEvidence:
        """A claim, with what directly supports, contradicts and qualifies it."""
        return await self._session.ask(EVIDENCE, [id_of(claim)], fields)

    @Yields
    def history(self, claim: ClaimRef, *, limit: int | None = None) -> AsyncGenerator[Moment, None]:
        """Everything that happened to a claim, with who and why."""
        return self._session.each(HISTORY, [id_of(claim)], {}, "history", limit)

    @Answers
    async def lineage(
        self, /, record: Ref, *, limit: int | None = None, **fields: Unpack[keywords.Walking]
    ) -> "Provenance":
        """Everything that a record came from, as a networkx graph."""
        return await self._walk(LINEAGE, id_of(record), limit, fields)

    @Answers
    async def impact(
        self, /, record: Ref, *, limit: int | None = None, **fields: Unpack[keywords.Walking]
    ) -> "Provenance":
        """Everything that came of a record, as a networkx graph."""
        return await self._walk(IMPACT, id_of(record), limit, fields)

    @Answers
    async def what_if(self, /, source_ref: str, **fields: Unpack[keywords.Briefing]) -> Briefing:
        """What would fall, weaken or stand if a source were retracted."""
        asked = {"source_ref": source_ref, "limit": LARGEST_WALK, **fields}
        return await self._session.ask(BRIEF, (), asked)

    async def _walk(
        self, walk: Operation[Reached], start: str, limit: int | None, fields: Fields
    ) -> "Provenance":
        from claimgraph.api.client.provenance import Provenance  # networkx is slow to load.

        if limit is not None:
            return Provenance.of(start, [await self._session.ask(walk, [start], {**fields, "limit": limit})])
        pages = self._session.pages(walk, [start], {**fields, "limit": LARGEST_WALK})
        return Provenance.of(start, [page async for page in pages])
