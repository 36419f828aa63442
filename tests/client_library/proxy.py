"""A proxy on loopback, in front of a test's own server, that breaks connections at chosen points."""

import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


@contextmanager
def breaking(url, *cuts):
    """Each cut breaks one connection. It sees what was answered so far, and may say how much to pass."""
    upstream, waiting = urlsplit(url), list(cuts)

    class Handler(BaseRequestHandler):
        def handle(self):
            cut, answered = waiting.pop(0) if waiting else lambda _: None, b""
            with socket.create_connection((upstream.hostname, upstream.port)) as server, suppress(OSError):
                threading.Thread(target=self.forward, args=(server,), daemon=True).start()
                while chunk := server.recv(65536):
                    passed, answered = len(answered), answered + chunk
                    self.request.sendall(answered[passed : (end := cut(answered))])
                    if end is not None:
                        proxy.broken += 1
                        break
                self.request.shutdown(socket.SHUT_RDWR)

        def forward(self, server):
            with suppress(OSError):
                while chunk := self.request.recv(65536):
                    proxy.sent += chunk
                    server.sendall(chunk)
                server.shutdown(socket.SHUT_RDWR)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads, proxy.sent, proxy.broken = True, b"", 0
        proxy.url = f"http://127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


def at_once(answered):
    """The server has begun to answer, so a write is already on disk."""
    return 0


def within(marker, occurrence=1):
    def cut(answered):
        before = answered.split(marker)
        return len(marker.join(before[:occurrence])) + len(marker) if len(before) > occurrence else None

    return cut
