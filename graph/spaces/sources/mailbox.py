"""An mbox file or a Maildir. Files are opened only to read, which the standard `mailbox` does not promise."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from claimgraph.graph.spaces.sources.files import Unreadable, contents, entries, opened, real_path
from claimgraph.graph.spaces.sources.items import (
    LARGEST_TEXT,
    Findings,
    Problem,
    Visit,
    digest,
    item,
    pieces,
    shortened,
)
from claimgraph.graph.spaces.sources.letters import read_letter
from claimgraph.graph.spaces.sources.records import MailboxSettings

LARGEST_MESSAGE = 50_000_000

# A sender and a time of day tell a separator from a sentence that its writer failed to escape.
_SEPARATOR = re.compile(rb"From \S* +\w{3},? .{0,30}\d:\d\d[^\r]*\r*$")
_ESCAPED = re.compile(rb">+From ")

Messages = Iterator[tuple[str, bytes] | Problem]


def check(visit: Visit, settings: MailboxSettings) -> None:
    if visit.outside.path(visit.org_id, settings.path, "mailbox.path").is_dir():
        _require_maildir(visit, Path(settings.path))
    else:
        next(_mbox(visit, Path(settings.path)), None)


def read(visit: Visit, settings: MailboxSettings) -> Findings:
    path, versions = Path(settings.path), dict(visit.versions)
    for found in (_maildir if real_path(visit, path).is_dir() else _mbox)(visit, path):
        if isinstance(found, Problem):
            yield found
            continue
        name, data = found
        try:
            letter = read_letter(data)
        except Exception:  # The parser meets malformed input with errors of many types.
            yield Problem(f"{name} is not a message that can be read.")
            continue
        if len(letter.text) > LARGEST_TEXT:
            yield Problem(f"{name} has more than {LARGEST_TEXT:,} characters of text.")
            continue
        passages = pieces(letter.text)
        version = digest(*passages)
        native_id = shortened(letter.message_id or version, 1000)
        # Different messages may share an id. Each keeps its record, whatever their order and whichever goes.
        if f"{native_id}#{version}" in versions or versions.setdefault(native_id, version) != version:
            native_id = f"{native_id}#{version}"
        if letter.message_id:
            locator = f"mid:{quote(letter.message_id, safe='@+=$', errors='replace')}"
        else:
            locator = f"file:{path.as_posix()}#{version}"
        yield item(native_id, locator, letter.subject, passages, version=version, occurred_at=letter.sent_at)


def _require_maildir(visit: Visit, path: Path) -> None:
    if not {"new", "cur"} <= {entry.name for entry in entries(visit, path)}:
        raise Unreadable(path, 'is not a Maildir, which has the folders "new" and "cur"')


def _maildir(visit: Visit, path: Path) -> Messages:
    _require_maildir(visit, path)
    # In this order, since a mail program moves messages from the first to the second.
    for folder in (path / "new", path / "cur"):
        for entry in entries(visit, folder):
            try:
                yield f'"{folder / entry.name}"', contents(visit, folder / entry.name, LARGEST_MESSAGE)
            except Unreadable as unreadable:
                yield Problem(unreadable.message)


def _mbox(visit: Visit, path: Path) -> Messages:
    with opened(visit, path) as stream:
        before, count, message = os.fstat(stream.fileno()), 0, bytearray()
        while line := stream.readline(LARGEST_MESSAGE):
            if _SEPARATOR.match(line):
                if count:
                    yield _message(path, count, message)
                count, message = count + 1, bytearray()
            elif not count and line.strip():
                form = 'whose first line is "From ", a sender and a date, and ends in LF or CRLF'
                raise Unreadable(path, f"is not an mbox, {form}")
            elif len(message) <= LARGEST_MESSAGE:
                message += line[1:] if _ESCAPED.match(line) else line
        after = os.fstat(stream.fileno())
    if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        # The last message may be half delivered.
        yield Problem(f'"{path}" changed while it was being read.')
    elif count:
        yield _message(path, count, message)


def _message(path: Path, number: int, data: bytearray) -> tuple[str, bytes] | Problem:
    name = f'Message {number} of "{path}"'
    if len(data) > LARGEST_MESSAGE:
        return Problem(f"{name} is larger than {LARGEST_MESSAGE:,} bytes.")
    return name, bytes(data)
