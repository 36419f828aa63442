"""The calls that give an agent its context, and say later what it was given."""

from collections.abc import AsyncGenerator
from typing import Unpack

from claimgraph.api.client import keywords
from claimgraph.api.client.operations import Operation
from claimgraph.api.client.references import ClaimRef, ContextRef, id_of
from claimgraph.api.client.session import Session
from claimgraph.api.client.twins import Answers, Yields
from claimgraph.graph.context.compiler import ContextRequest
from claimgraph.graph.context.feedback import FeedbackReceipt, NewFeedback
from claimgraph.graph.context.manifests import StoredPack
from claimgraph.graph.context.packs import Pack
from claimgraph.graph.context.records import Outcome
from claimgraph.graph.context.told import Telling, Tellings, ToldQuery
from claimgraph.graph.inputs import Query

COMPILE = Operation("POST", "/v1/context/compile", ContextRequest, Pack)
FEEDBACK = Operation("POST", "/v1/context/{context_id}/feedback", NewFeedback, FeedbackReceipt)
MANIFEST = Operation("GET", "/v1/context/{context_id}", Query, StoredPack)
TOLD = Operation("GET", "/v1/context", ToldQuery, Tellings)


class Contexts:
    _session: Session

    @Answers
    async def compile(
        self,
        /,
        task: str,
        *,
        subject_id: str | None = None,
        max_tokens: int = 2000,
        **fields: Unpack[keywords.Compiling],
    ) -> Pack:
        """The claims that best serve a task. What was given is put on the record."""
        asked = {"task": task, "subject_id": subject_id, "max_tokens": max_tokens}
        return await self._session.ask(COMPILE, (), {**asked, **fields})

    @Answers
    async def feedback(
        self,
        /,
        context: ContextRef,
        outcome: Outcome,
        *,
        claim: ClaimRef | None = None,
        **fields: Unpack[keywords.Feedback],
    ) -> FeedbackReceipt:
        """Say what came of a context, or of one claim in it."""
        new = {"outcome": outcome, "claim_id": None if claim is None else id_of(claim)}
        return await self._session.ask(FEEDBACK, [id_of(context)], {**new, **fields})

    @Answers
    async def manifest(self, context: ContextRef) -> StoredPack:
        """A context exactly as it was given, beside what has changed since."""
        return await self._session.ask(MANIFEST, [id_of(context)], {})

    @Yields
    def told(
        self,
        /,
        q: str | None = None,
        *,
        claim: ClaimRef | None = None,
        limit: int | None = None,
        **fields: Unpack[keywords.ToldListing],
    ) -> AsyncGenerator[Telling, None]:
        """Who was told what, oldest first. Other principals' contexts need the organization view."""
        asked = {"q": q, "claim_id": None if claim is None else id_of(claim)}
        return self._session.each(TOLD, (), {**asked, **fields}, "contexts", limit)
