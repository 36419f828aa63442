"""uvicorn's HTTP connection, with the limit that it lacks: it would keep a URL or a header of any length."""

from uvicorn.protocols.http.httptools_impl import STATUS_LINE

from claimgraph.api.wire import envelope
from claimgraph.api.wire.pacing import Paced
from claimgraph.graph.errors import Invalid, Refusal
from claimgraph.graph.store.records import new_id

LARGEST_HEAD = 65_535


class Connection(Paced):
    _unused = 0
    """Bytes received since the parser last finished a head or handed over a piece of a body."""

    def data_received(self, data: bytes) -> None:
        self._unused += len(data)
        super().data_received(data)
        if self._unused > LARGEST_HEAD and not self.transport.is_closing():
            self.send_400_response("")

    def on_headers_complete(self) -> None:
        # What was received may include a body, so only then is the head itself measured.
        if self._unused > LARGEST_HEAD and self._head_size() > LARGEST_HEAD:
            raise OverflowError  # The parser stops, and uvicorn calls `send_400_response`.
        self._unused = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unused = 0
        super().on_body(body)

    def send_400_response(self, msg: str) -> None:
        refusal: Refusal = Invalid("The request is not valid HTTP.")
        if self._unused > LARGEST_HEAD:
            refusal = envelope.HeadTooLarge(f"The URL and headers are larger than {LARGEST_HEAD:,} bytes.")
        answer = envelope.failure(refusal, new_id("req"))
        self.transport.write(
            STATUS_LINE[envelope.STATUS_OF[refusal.code]]
            + b"content-type: %b\r\ncontent-length: %d\r\nconnection: close\r\n\r\n%b"
            % (answer.media_type, len(answer.content), answer.content)
        )
        self.transport.close()

    def _head_size(self) -> int:
        return len(self.url) + sum(len(name) + len(value) + len(": \r\n") for name, value in self.headers)
