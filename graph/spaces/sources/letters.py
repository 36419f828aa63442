"""The text of one email message."""

import re
from contextlib import suppress
from datetime import UTC
from email import message_from_bytes
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage
from email.policy import default
from email.utils import parsedate_to_datetime
from html.parser import HTMLParser
from typing import NamedTuple, cast

from claimgraph.graph import clock
from claimgraph.graph.spaces.sources.items import labelled

_SHOWN = ("From", "To", "Cc", "Date", "Subject")

# These are only quoted, and the parsers for their grammars raise on much real mail.
_HEADERS = HeaderRegistry()
for _name in (*_SHOWN, "Message-ID"):
    _HEADERS.map_to_type(_name, UnstructuredHeader)  # type: ignore[arg-type]
_POLICY = default.clone(header_factory=_HEADERS)


class Letter(NamedTuple):
    message_id: str | None
    subject: str
    text: str
    sent_at: str | None


def read_letter(data: bytes) -> Letter:
    message = message_from_bytes(data, policy=_POLICY)
    headers = {name: " ".join(str(message.get(name, "")).split()) for name in _SHOWN}
    attached = ", ".join(filter(None, (part.get_filename() for part in message.walk())))
    named = str(message.get("message-id", "")).strip()
    bracketed = re.search(r"<([^<>]*)>", named)
    return Letter(
        (bracketed[1] if bracketed else named).strip() or None,
        headers["Subject"] or "(no subject)",
        f"{labelled(headers | {'Attachments': attached})}\n\n{_body(message)}",
        _instant(headers["Date"]),
    )


def _body(message: EmailMessage) -> str:
    undivided = message.get_content_maintype() == "multipart" and not message.is_multipart()
    part = message if undivided else message.get_body(("plain", "html"))
    if part is None:
        return ""
    data = cast("bytes", part.get_payload(decode=True))
    try:
        text = data.decode(part.get_content_charset("utf-8"), "replace")
    except (LookupError, ValueError):
        # Nobody can mend a message that was received, so it must not hold up its mailbox for good.
        text = data.decode(errors="replace")
    return _Page.text_of(text) if part.get_content_subtype() == "html" else text


def _instant(date: str) -> str | None:
    with suppress(ValueError, OverflowError):
        sent = parsedate_to_datetime(date)
        # "-0000" is UTC, from a sender whose own zone is not known.
        if sent.tzinfo or "-0000" in date:
            return clock.instant(sent.replace(tzinfo=sent.tzinfo or UTC))
    return None


class _Page(HTMLParser):
    _UNSEEN = ("script", "style", "title")
    _BREAKING = ("p", "div", "br", "li", "tr", "blockquote", "pre", "h1", "h2", "h3", "h4", "h5", "h6")

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[str] = []
        self._unseen = False

    @classmethod
    def text_of(cls, html: str) -> str:
        page = cls()
        page.feed(html)
        page.close()
        lines = (" ".join(line.split()) for line in "".join(page._parts).split("\n"))
        return "\n".join(filter(None, lines))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._unseen = tag in self._UNSEEN

    def handle_endtag(self, tag: str) -> None:
        self._unseen = False
        self._parts.append("\n" if tag in self._BREAKING else " " if tag in ("td", "th") else "")

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._parts.append(data.replace("\n", " "))
