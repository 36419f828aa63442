"""Asking over a link: once, again after a passing failure, a page at a time, or as a stream."""

import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from os import urandom
from typing import Any, TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt
from tenacity import wait_random_exponential as back_off

from claimgraph.api.client.failures import PASSING_STATUSES, Unreachable, Unreadable, refusal
from claimgraph.api.client.headers import plain
from claimgraph.api.client.links import Link
from claimgraph.api.client.operations import Fields, Operation, Request
from claimgraph.graph.access.caller import View
from claimgraph.graph.errors import ExtractionFailed, Invalid, Refusal

T = TypeVar("T")

TIMEOUT_SECONDS, RETRIES = 60, 4
LONGEST_WAIT_SECONDS = 60
LONGEST_SILENCE_SECONDS = 45
"""Of a stream, whose server says something every 15 seconds."""

_BACK_OFF = back_off(multiplier=0.5, min=0.1, max=8)

log = logging.getLogger("claimgraph.client")


@dataclass(frozen=True, slots=True)
class Session:
    link: Link
    timeout: float = TIMEOUT_SECONDS
    retries: int = RETRIES
    view: View | None = None
    idempotency_key: str | None = None

    def __post_init__(self) -> None:
        if not (self.timeout > 0 and self.retries >= 0):
            raise Invalid("The timeout must be above 0, and retries at least 0.")
        if self.idempotency_key is not None:
            plain(self.idempotency_key, "An idempotency key")

    async def ask(
        self, operation: Operation[T], ids: Sequence[str], fields: Fields, content: bytes = b""
    ) -> T:
        request, key = operation.request(ids, fields, self.view, content), None
        if operation.method != "GET" and operation.repeatable and (self.link.lossy or self.idempotency_key):
            request.headers["idempotency-key"] = key = self.idempotency_key or urandom(16).hex()
        try:
            return operation.read(await self._send(request, operation.repeatable))
        except Refusal as failed:
            if key:
                failed.details["idempotency_key"] = key
            raise

    async def pages(
        self, operation: Operation[T], ids: Sequence[str], fields: Fields
    ) -> AsyncGenerator[T, None]:
        asked = dict(fields)
        while True:
            yield (page := await self.ask(operation, ids, asked))
            # A list of events has no last page, and in the end gives back the cursor that it was sent.
            if (cursor := getattr(page, "cursor", None)) in (None, asked.get("cursor")):
                return
            asked.pop("after", None)
            asked["cursor"] = cursor

    async def each(
        self, operation: Operation[Any], ids: Sequence[str], fields: Fields, items: str, limit: int | None
    ) -> AsyncGenerator[Any, None]:
        """The field `items` of every page, up to `limit` in all."""
        if limit is not None:
            fields = {**fields, "limit": min(limit, operation.model.model_fields["limit"].default)}
        async with aclosing(self.pages(operation, ids, fields)) as pages:
            async for page in pages:
                found = getattr(page, items)[:limit]
                for item in found:
                    yield item
                limit = limit and limit - len(found)
                if limit == 0 or (items == "events" and not found):
                    return

    async def follow(self, operation: Operation[T], fields: Fields) -> AsyncGenerator[T, None]:
        """Once begun, a stream is taken up again after its last whole message, however long that takes."""
        request = operation.request((), fields, self.view)
        failures = RetryCallState(AsyncRetrying(), None, (), {})
        while True:
            asked_to_wait = 0.0
            try:
                async with aclosing(self._messages(request)) as messages:
                    async for message in messages:
                        failures.attempt_number = 1
                        if message.get(b"event") == b"refused":
                            raise refusal(message[b"data"])
                        if b"id" in message:
                            request.headers["last-event-id"] = message[b"id"].decode()
                        if message.get(b"data") and b"event" not in message:
                            yield operation.read_message(message[b"data"])
                if "last-event-id" not in request.headers:
                    raise Unreadable(f"What {self.link.place} answered is not a stream of events.")
            except Refusal as failed:
                begun = "last-event-id" in request.headers
                if not (_passing(failed) and (begun or failures.attempt_number <= self.retries)):
                    raise
                log.warning("A stream will be taken up again: %s", failed)
                asked_to_wait = _asked_to_wait(failed)
            await self.link.sleep(asked_to_wait + _BACK_OFF(failures))
            failures.attempt_number += 1

    async def _messages(self, request: Request) -> AsyncGenerator[dict[bytes, bytes], None]:
        """A message that the connection cut short is dropped."""
        unfinished = b""
        async with aclosing(self.link.stream(request, LONGEST_SILENCE_SECONDS)) as chunks:
            async for chunk in chunks:
                *whole, unfinished = (unfinished + chunk).split(b"\n\n")
                for message in whole:
                    lines = (line.partition(b":") for line in message.split(b"\n"))
                    yield {name: value.removeprefix(b" ") for name, _, value in lines}

    async def _send(self, request: Request, repeatable: bool) -> bytes:
        if not self.link.lossy:
            return await self.link.send(request, self.timeout)
        arrived = False

        def worth_repeating(failed: BaseException) -> bool:
            nonlocal arrived
            if not isinstance(failed, Refusal):
                return False
            arrived = arrived or bool(failed.details.get("sent", True))
            if isinstance(failed, Unreachable):
                failed.details["sent"] = arrived
            patient = _asked_to_wait(failed) <= LONGEST_WAIT_SECONDS
            return _passing(failed) and patient and (repeatable or not arrived)

        retrying = AsyncRetrying(
            sleep=self.link.sleep,
            stop=stop_after_attempt(self.retries + 1),
            wait=lambda state: _BACK_OFF(state) + _asked_to_wait(state.outcome and state.outcome.exception()),
            retry=retry_if_exception(worth_repeating),
            reraise=True,
        )
        return await retrying(self.link.send, request, self.timeout)


def _passing(failed: Refusal) -> bool:
    if isinstance(failed, ExtractionFailed):
        return False  # Under the same idempotency key, it would only be told of the same failure.
    return failed.code == Unreachable.code or failed.details.get("status") in PASSING_STATUSES


def _asked_to_wait(failed: object) -> float:
    seconds = failed.details.get("retry_after") if isinstance(failed, Refusal) else None
    return seconds if isinstance(seconds, float) else 0
