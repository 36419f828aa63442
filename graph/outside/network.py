"""Calling other hosts for a caller, who must not be able to reach the operator's own network through us."""

import socket
import ssl
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from threading import Thread
from time import monotonic
from typing import Any

import httpcore
import httpx

from claimgraph.graph.errors import Invalid, Unavailable
from claimgraph.graph.outside.permissions import Outside

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python's own table of special addresses differs between its releases.
_SPECIAL = [ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "3fff::/20")]


class Barred(Invalid):
    """The address may not be called. Nothing was sent."""


class Unreachable(Unavailable):
    """No usable answer came. The message names the host, and never the rest of the URL."""

    def __init__(self, message: str, *, connected: bool) -> None:
        super().__init__(message)
        self.connected = connected
        """If so, the host may have acted on the request."""


def client(outside: Outside, *, seconds: float = 30, largest: int = 20_000_000) -> httpx.Client:
    """Each request has `seconds` in all, and an answer of at most `largest` bytes.

    A request raises `Barred` or `Unreachable`. A redirect is an answer like any other, less its Location.
    """
    return httpx.Client(
        transport=_Guarded(outside, seconds, largest),
        trust_env=False,
        follow_redirects=False,
        # A compressed answer could unpack to far more than the limit.
        headers={"accept-encoding": "identity", "user-agent": "claimgraph"},
    )


def retry_after(answer: httpx.Response) -> int | None:
    """The seconds that a host asks us to wait, if it gives a number."""
    wait = answer.headers.get("retry-after", "")
    return int(wait) if wait.isdecimal() and len(wait) < 10 else None


def checked_url(outside: Outside, text: str, field_name: str = "url") -> httpx.URL:
    """What can be told without a lookup, so that a mistake is named early. The client checks the rest."""
    try:
        url = httpx.URL(text)
        usable = url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 2**16
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise Invalid.field(field_name, "must be an http or https URL")
    if url.userinfo:
        raise Invalid.field(field_name, "must not hold a user name or password")
    with suppress(ValueError):
        if not may_connect(outside, url.host, url.host):
            raise Invalid.field(field_name, "is not public, and is not in CLAIMGRAPH_PRIVATE_HOSTS")
    return url


def may_connect(outside: Outside, host: str, address: str) -> bool:
    return is_public(address) or is_listed(outside, host) or is_listed(outside, address)


def is_public(address: str) -> bool:
    """An IPv6 address that carries an IPv4 one is judged by what it carries."""
    ip = _unmapped(address)
    if isinstance(ip, IPv6Address):
        if carried := IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.sixtofour:
            return is_public(str(carried))
        isatap = ip.packed[8:12] in (b"\0\0\x5e\xfe", b"\x02\0\x5e\xfe")
        if ip not in _GLOBAL_UNICAST or (isatap and not is_public(str(IPv4Address(ip.packed[-4:])))):
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in block for block in _SPECIAL)


def is_listed(outside: Outside, host: str) -> bool:
    """Whether the operator listed this name, or a network that holds this address."""
    for entry in outside.private_hosts:
        if entry.lower().rstrip(".") == host.lower().rstrip("."):
            return True
        with suppress(ValueError):
            if _unmapped(host) in ip_network(entry, strict=False):
                return True
    return False


def _unmapped(address: str) -> IPv4Address | IPv6Address:
    ip = ip_address(address)
    return (ip.ipv4_mapped or ip) if isinstance(ip, IPv6Address) else ip


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class _Guarded(httpx.BaseTransport):
    def __init__(self, outside: Outside, seconds: float, largest: int) -> None:
        self._outside, self._seconds, self._largest = outside, seconds, largest

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url, dialer = request.url, _Dialer(self._outside, monotonic() + self._seconds)
        if url.scheme not in ("http", "https"):
            raise Barred("Only http and https URLs can be called.")
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        sent: dict[str, Any] = {"headers": request.headers.raw, "content": request.read()}
        try:
            with (
                httpcore.ConnectionPool(ssl_context=_tls(), network_backend=dialer) as pool,
                pool.stream(request.method, target, **sent) as answer,
            ):
                # httpx prepares a redirect even when it will not follow it, and raises on a malformed one.
                headers = [header for header in answer.headers if header[0].lower() != b"location"]
                return httpx.Response(answer.status, headers=headers, content=self._body(url, answer))
        except httpcore.TimeoutException:
            problem = f"did not answer within {self._seconds:g} seconds"
        except httpcore.LocalProtocolError:
            # The library's message would quote the header, which may be a secret.
            problem = "was not asked, since a header holds a character that HTTP forbids"
        except httpcore.RemoteProtocolError:
            problem = "broke off its answer, or does not speak HTTP"
        except (httpcore.NetworkError, OSError, UnicodeError) as error:
            problem = f"could not be reached: {error}"
        raise Unreachable(f"{url.host} {problem}.", connected=dialer.connected)

    def _body(self, url: httpx.URL, answer: httpcore.Response) -> bytes:
        if httpx.Headers(answer.headers).get("content-encoding", "identity").lower() != "identity":
            raise Unreachable(f"{url.host} compressed its answer, though asked not to.", connected=True)
        body = bytearray()
        for piece in answer.iter_stream():
            body += piece
            if len(body) > self._largest:
                raise Unreachable(f"{url.host} sent more than {self._largest:,} bytes.", connected=True)
        return bytes(body)


class _Dialer(httpcore.NetworkBackend):
    """Looks a name up once, and connects to the very address that it checked."""

    def __init__(self, outside: Outside, deadline: float) -> None:
        self._outside, self._deadline = outside, deadline
        self.connected = False

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.NetworkStream:
        found = _addresses(host, port, self.time_left())
        allowed = [address for address in found if may_connect(self._outside, host, address)]
        failure: Exception = Barred(f"{host} is not public, and is not in CLAIMGRAPH_PRIVATE_HOSTS.")
        for tried, address in enumerate(allowed):
            share = self.time_left() / (len(allowed) - tried)
            try:
                stream = httpcore.SyncBackend().connect_tcp(address, port, share)
            except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
                failure = error
            else:
                self.connected = True
                return _Timed(stream, self)
        raise failure

    def time_left(self) -> float:
        if (left := self._deadline - monotonic()) <= 0:
            raise httpcore.ReadTimeout
        return left


def _addresses(host: str, port: int, seconds: float) -> list[str]:
    """A lookup takes no timeout, so a late one is left to end in its thread, which holds up no exit."""
    found: Future[list[str]] = Future()

    def look_up() -> None:
        try:
            entries = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            found.set_result([str(entry[4][0]) for entry in entries])
        except Exception as error:
            found.set_exception(error)

    Thread(target=look_up, name="claimgraph-lookup", daemon=True).start()
    try:
        return found.result(seconds)
    except TimeoutError:
        raise httpcore.ConnectTimeout from None


class _Timed(httpcore.NetworkStream):
    """The usual timeouts start again with each byte, so a host that drips its answer never meets them."""

    def __init__(self, stream: httpcore.NetworkStream, dialer: _Dialer) -> None:
        self._stream, self._dialer = stream, dialer

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._dialer.time_left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self._dialer.time_left())

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        secured = self._stream.start_tls(ssl_context, server_hostname, self._dialer.time_left())
        return _Timed(secured, self._dialer)

    def close(self) -> None:
        self._stream.close()
