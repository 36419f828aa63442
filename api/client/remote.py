"""Links to a server over HTTP."""

import asyncio
import os
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, closing, contextmanager
from typing import Any

import httpx

from claimgraph.api.client.failures import Unreachable, failure
from claimgraph.api.client.headers import bearer
from claimgraph.api.client.operations import Request
from claimgraph.graph.errors import Invalid

URL_VARIABLE, KEY_VARIABLE = "CLAIMGRAPH_URL", "CLAIMGRAPH_KEY"
USUAL_URL = "http://127.0.0.1:8787"
SECONDS_TO_CONNECT = 10
MOST_AT_ONCE = 8

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


class _Remote:
    lossy = True
    _http: httpx.Client | httpx.AsyncClient

    def __init__(self, url: str | None, key: str | None) -> None:
        self._url = _base((os.environ.get(URL_VARIABLE) or USUAL_URL) if url is None else url)
        key = os.environ.get(KEY_VARIABLE) if key is None else key
        if not key:
            raise Invalid(f"There is no API key. Pass key=, or set {KEY_VARIABLE}.")
        self._authorization = bearer(key)
        self._prefix = self._url.raw_path.rstrip(b"/")
        self.place = str(self._url).rstrip("/")

    def _pool(self) -> dict[str, Any]:
        secure, here = self._url.scheme == "https", self._url.host in ("127.0.0.1", "localhost", "::1")
        return {
            # A proxy named in the environment must not be handed the key to a server on this machine.
            "trust_env": secure or not here,
            # Loading certificates is slow, and plain HTTP with no redirects never meets one.
            "verify": secure,
        }

    def _built(self, request: Request, timeout: float) -> httpx.Request:
        target = f"{request.path}?{request.query}" if request.query else request.path
        try:
            url = self._url.copy_with(raw_path=self._prefix + target.encode())
        except httpx.InvalidURL:
            raise Invalid("The ids and options are too long for a URL.") from None
        limits = {
            "connect": min(timeout, SECONDS_TO_CONNECT),
            "read": timeout,
            "write": timeout,
            "pool": timeout,
        }
        return httpx.Request(
            request.method,
            url,
            headers=request.headers | {"authorization": self._authorization},
            content=request.body,
            extensions={"timeout": limits},
        )

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        if self._http.is_closed:
            raise RuntimeError("The client is closed.")
        try:
            yield
        except httpx.RequestError as error:
            cause = ": ".join(filter(None, [type(error).__name__, str(error)]))
            sent = not isinstance(error, _NEVER_SENT)
            raise Unreachable(f"No answer came from {self.place} ({cause}).", sent=sent) from None


class BlockingRemote(_Remote):
    def __init__(self, url: str | None, key: str | None) -> None:
        super().__init__(url, key)
        self._http: httpx.Client = httpx.Client(**self._pool())

    async def send(self, request: Request, timeout: float) -> bytes:
        with self._reaching():
            return _content(self._http.send(self._built(request, timeout)))

    async def stream(self, request: Request, timeout: float) -> AsyncGenerator[bytes, None]:
        with self._reaching(), closing(self._http.send(self._built(request, timeout), stream=True)) as answer:
            if not answer.is_success:
                answer.read()
                _content(answer)
            for chunk in answer.iter_bytes():
                yield chunk

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        self._http.close()


class AwaitedRemote(_Remote):
    def __init__(self, url: str | None, key: str | None) -> None:
        super().__init__(url, key)
        self._http: httpx.AsyncClient = httpx.AsyncClient(**self._pool())
        # httpx's pool goes through all that waits in it at each step, so a crowd waits here instead.
        self._turns = asyncio.Semaphore(MOST_AT_ONCE)
        self._loop: asyncio.AbstractEventLoop | None = None

    def _require_own_loop(self) -> None:
        """Its connections would otherwise fail in the middle of a request, which may have been sent."""
        self._loop = self._loop or asyncio.get_running_loop()
        if self._loop is not asyncio.get_running_loop():
            raise RuntimeError(
                "This AsyncClient was used in another event loop. "
                "Make one in each asyncio.run(), or use Client."
            )

    async def send(self, request: Request, timeout: float) -> bytes:
        self._require_own_loop()
        async with self._turns:
            with self._reaching():
                return _content(await self._http.send(self._built(request, timeout)))

    async def stream(self, request: Request, timeout: float) -> AsyncGenerator[bytes, None]:
        self._require_own_loop()
        with self._reaching():
            async with aclosing(await self._http.send(self._built(request, timeout), stream=True)) as answer:
                if not answer.is_success:
                    await answer.aread()
                    _content(answer)
                async for chunk in answer.aiter_bytes():
                    yield chunk

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        await self._http.aclose()


def _content(answer: httpx.Response) -> bytes:
    if not answer.is_success:
        raise failure(answer.status_code, answer.content, answer.headers.get("retry-after"))
    return answer.content


def _base(url: str) -> httpx.URL:
    """No message quotes the URL, which may be a key that was passed in its place."""
    try:
        base = httpx.URL(url.strip())
    except httpx.InvalidURL:
        base = httpx.URL()
    if base.scheme not in ("http", "https") or not base.host:
        raise Invalid(f"The URL must be like {USUAL_URL}. For a data folder, use Client.open().")
    if base.userinfo or base.query or base.fragment:
        raise Invalid("The URL must hold no credentials, query or fragment.")
    return base
