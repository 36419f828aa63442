"""A web server on loopback that stands in for another host."""

import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme

from claimgraph.graph.outside import network


@contextmanager
def stand_in(answer, tls=None):
    """`answer(request)` gives a status, headers, and a body or its pieces. Gives the server."""

    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            server.requests.append(self)
            status, headers, body = answer(self)
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                for piece in [body] if isinstance(body, bytes) else body:
                    self.wfile.write(piece)

        do_GET = do_POST = serve

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests = []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()


def trusted_tls(name, monkeypatch):
    """A stand-in's `tls`, with a certificate for this name that claimgraph's own calls trust."""
    authority, serving = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(serving)
    trusting = ssl.create_default_context()
    authority.configure_trust(trusting)
    monkeypatch.setattr(network, "_tls", lambda: trusting)
    return serving
