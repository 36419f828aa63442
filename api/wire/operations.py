"""The operator's side of a serving process: its token, and what the `system` routes work with."""

import asyncio
import logging
from collections.abc import Callable
from hashlib import sha256
from hmac import compare_digest
from pathlib import Path
from typing import NamedTuple

from claimgraph.api.wire import request
from claimgraph.api.wire.metrics import Meter
from claimgraph.graph.errors import Refusal, Unauthenticated
from claimgraph.graph.serving import ServedGraph
from claimgraph.graph.system.health import HealthWatch

SECONDS_BETWEEN_HEALTH_CHECKS = 30
SECONDS_BETWEEN_POOLING_COUNTS = 1

log = logging.getLogger("claimgraph")
access_log = logging.getLogger("claimgraph.access")


class OperatorSettings(NamedTuple):
    token: str | None = None
    backups: Path | None = None
    metrics_folder: Path | None = None


class NotTheOperator(Refusal):
    code = Unauthenticated.code

    def __init__(self) -> None:
        super().__init__(
            "This route needs the token that is set as CLAIMGRAPH_OPERATOR_TOKEN. No API key will do."
        )


class Operations:
    def __init__(self, served: ServedGraph, settings: OperatorSettings) -> None:
        self._served, self._pooled = served, settings.metrics_folder is not None
        self._token = _digest(settings.token) if settings.token else None
        self.backups = settings.backups
        self.meter = Meter(served.graph.ledger, settings.metrics_folder)
        self.health = HealthWatch(served.graph)
        self._logs_access = access_log.isEnabledFor(logging.INFO)

    def note_answer(self, request_id: str, operation: str, status: int, seconds: float) -> None:
        self.meter.note(operation, status, seconds)
        if self._logs_access:
            facts = {"request_id": request_id, "operation": operation, "status": status}
            access_log.info(
                "A request was answered", extra=facts | {"milliseconds": round(seconds * 1000, 3)}
            )

    def admit(self, headers: dict[bytes, bytes]) -> None:
        """The answer is the same whether the token is wrong or none is set."""
        try:
            offered = _digest(request.bearer_secret(headers))
        except Unauthenticated:
            raise NotTheOperator from None
        if self._token is None or not compare_digest(offered, self._token):
            raise NotTheOperator

    async def keep_watch(self) -> None:
        pooling = [self._repeat(self.meter.publish, SECONDS_BETWEEN_POOLING_COUNTS)] if self._pooled else []
        await asyncio.gather(self._repeat(self.health.check, SECONDS_BETWEEN_HEALTH_CHECKS), *pooling)

    async def _repeat(self, work: Callable[[], object], every_seconds: float) -> None:
        while True:
            await asyncio.sleep(every_seconds)
            try:
                await self._served.watching(work)
            except Exception:
                log.exception("Background work failed")


def _digest(token: str) -> bytes:
    """Digests have one length, so comparing them does not show the token's."""
    return sha256(token.encode()).digest()
