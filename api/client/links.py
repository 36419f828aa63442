"""What carries a request to the routes."""

from collections.abc import AsyncGenerator
from typing import Protocol

from claimgraph.api.client.operations import Request


class Link(Protocol):
    """A blocking link has the same coroutines, but does its waiting in place and never suspends."""

    place: str
    lossy: bool
    """Whether a request or its answer can be lost on the way."""

    async def send(self, request: Request, timeout: float) -> bytes:
        """The body of a success. Anything else is raised as a `Refusal`."""

    def stream(self, request: Request, timeout: float) -> AsyncGenerator[bytes, None]: ...

    async def sleep(self, seconds: float) -> None: ...

    async def close(self) -> None: ...
