"""The routes that memories and knowledge items have in the same form."""

from typing import Any

from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Handler, Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.evidence import curated, explanation, linking, resolution
from claimgraph.graph.evidence.curated import Curated
from claimgraph.graph.evidence.endings import Supersession
from claimgraph.graph.evidence.explanation import ExplainQuery, Explanation
from claimgraph.graph.evidence.linking import Attachment, RevisedClaim, Withdrawal
from claimgraph.graph.evidence.records import BeliefStatus
from claimgraph.graph.evidence.resolution import Resolution
from claimgraph.graph.managed.changing import Act


class CuratedRoutes(StandardRoutes):
    def __init__(self, router: Router, path: str, model: type[Curated]) -> None:
        super().__init__(router, path, model)
        self._curated = model

    def put_away(self, verb: str, to: BeliefStatus) -> None:
        async def handler(id: str, body: Act, call: Call) -> Envelope[Any]:
            return await call.write(curated.put_away, self._curated, id, to, body)

        self._act(verb, self._named(handler, verb, f"Make one {self._noun} {to}.", self._model))

    def supersede(self) -> None:
        async def handler(id: str, body: Supersession, call: Call) -> Envelope[Any]:
            return await call.write(curated.supersede, self._curated, id, body)

        about = f"Replace one {self._noun} with another."
        self._act("supersede", self._named(handler, "supersede", about, self._model))

    def evidence(self) -> None:
        """The same questions and acts that a claim has."""
        model = self._curated

        async def explain(id: str, query: ExplainQuery, call: Call) -> Envelope[Explanation]:
            """Why it has its status, trust and visibility, and what it cannot stand without."""
            return await call.read(explanation.explain, id, query, model)

        async def cite(id: str, body: Attachment, call: Call) -> Envelope[RevisedClaim]:
            """Attach evidence for it or against it."""
            return await call.write(linking.cite, id, body, model)

        async def withdraw(id: str, body: Withdrawal, call: Call) -> Envelope[RevisedClaim]:
            """Take away links that were made by mistake."""
            return await call.write(linking.withdraw, id, body, model)

        async def resolve(id: str, body: Resolution, call: Call) -> Envelope[RevisedClaim]:
            """Uphold it by dismissing named contradictions, or reject it, which deletes it."""
            return await call.write(resolution.resolve, id, body, model)

        self._router.get(f"{self._path}/{{id}}/explain", "evidence:read")(explain)
        self._act("sources", cite, creates=True)
        self._act("sources/withdraw", withdraw)
        self._act("resolve", resolve)

    def _act(self, suffix: str, handler: Handler, *, creates: bool = False) -> None:
        self._router.post(f"{self._path}/{{id}}/{suffix}", f"{self._domain}:write", creates=creates)(handler)
