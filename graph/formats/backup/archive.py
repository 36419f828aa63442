"""The file: gzip around a header, the entries, and a last line that holds the digest of all before it."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from gzip import BadGzipFile, GzipFile
from hashlib import sha256
from io import BufferedReader, BufferedWriter
from pathlib import Path
from typing import IO, Literal

import orjson
from pydantic import BaseModel, ValidationError

from claimgraph.graph.errors import Invalid, TooLarge
from claimgraph.graph.formats.backup.entries import Entry, OrganizationHead, UnknownKind, as_line, from_line
from claimgraph.graph.store.protocol import SCHEMA_VERSION, EdgeVersion, Version

FORMAT_VERSION = 1
LONGEST_HEADER = 4096
LONGEST_LINE = 256 * 2**20
BUFFER = 2**18
LINES_BETWEEN_REPORTS = 2000
COMPRESSION = 1
"""Salts and digests do not compress, so a higher level costs much time and saves little."""

Progress = Callable[[int, int], None]


class Header(BaseModel, defer_build=True):
    format: Literal["claimgraph-backup"]
    version: int
    schema_version: int = 0
    created_at: str = ""


@dataclass(slots=True)
class Holdings:
    org_id: str
    sequence: int
    head_hash: str
    records: int = 0
    past_versions: int = 0
    edges: int = 0
    events: int = 0


@dataclass(slots=True)
class Contents:
    created_at: str
    organizations: list[Holdings] = field(default_factory=list)

    def count(self, entry: Entry) -> None:
        if isinstance(entry, OrganizationHead):
            self.organizations.append(Holdings(entry.org_id, entry.head.sequence, entry.head.hash.hex()))
            return
        held = self.organizations[-1]
        if isinstance(entry, Version):
            held.records += entry.ended is None
            held.past_versions += entry.ended is not None
        elif isinstance(entry, EdgeVersion):
            held.edges += 1
        else:
            held.events += 1


def write_archive(
    file: IO[bytes], entries: Iterable[Entry], created_at: str, schema_version: int = SCHEMA_VERSION
) -> Contents:
    header = Header(
        format="claimgraph-backup",
        version=FORMAT_VERSION,
        schema_version=schema_version,
        created_at=created_at,
    )
    first = f"{header.model_dump_json()}\n".encode()
    contents, digest = Contents(created_at), sha256(first)
    with BufferedWriter(GzipFile("", "wb", COMPRESSION, file), BUFFER) as lines:
        lines.write(first)
        for entry in entries:
            if len(line := as_line(entry)) > LONGEST_LINE:
                raise TooLarge(f"The store holds an entry of more than {LONGEST_LINE:,} bytes.")
            lines.write(line)
            digest.update(line)
            contents.count(entry)
        lines.write(_last_line(digest.hexdigest()))
    return contents


class Archive:
    """A backup to read, as often as needed and in bounded memory. Whatever is wrong with it is `Invalid`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise Invalid(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
        first = next(self._lines(LONGEST_HEADER), b"")
        try:
            self.header = Header.model_validate_json(first)
        except ValidationError:
            raise self._foreign() from None

    def check(self, progress: Progress) -> Contents:
        """Read it all, and say what it holds."""
        contents = Contents(self.header.created_at)
        for entry in self.entries(progress):
            contents.count(entry)
        if not contents.organizations:
            raise self._damaged("it holds no organization")
        return contents

    def entries(self, progress: Progress) -> Iterator[Entry]:
        """The entries can be relied on only once they have all been given."""
        if self.header.version > FORMAT_VERSION:
            raise self._newer(f"format {self.header.version}; this one reads up to {FORMAT_VERSION}")
        if self.header.schema_version > SCHEMA_VERSION:
            raise self._newer(f"schema {self.header.schema_version}; this one reads up to {SCHEMA_VERSION}")
        lines = self._sealed_lines(progress)
        for number, line in enumerate(lines, 2):
            try:
                entry = from_line(line)
                if number == 2 and not isinstance(entry, OrganizationHead):
                    raise ValueError("belongs to no organization")
            except UnknownKind as unknown:
                for _ in lines:  # Damage can look like a new kind, and the digest tells them apart.
                    pass
                raise self._newer(f'it holds the unknown type "{str(unknown)[:80]}"') from None
            except ValueError:
                raise self._damaged(f"line {number:,} cannot be read") from None
            yield entry

    def _sealed_lines(self, progress: Progress) -> Iterator[bytes]:
        lines = self._lines(LONGEST_LINE, progress)
        digest = sha256(next(lines, b""))
        for line in lines:
            if line.startswith(b'["end"'):
                # Asking for more also makes gzip check its own sum.
                if next(lines, None) is not None:
                    raise self._damaged("there is more after its last line")
                if line != _last_line(digest.hexdigest()):
                    raise self._damaged("its digest does not match its contents")
                return
            digest.update(line)
            yield line
        raise self._cut_short()

    def _lines(self, longest: int, progress: Progress | None = None) -> Iterator[bytes]:
        try:
            with self.path.open("rb") as file, GzipFile(fileobj=file) as unpacked:
                lines, size = BufferedReader(unpacked, BUFFER), self.path.stat().st_size
                for number, line in enumerate(iter(partial(lines.readline, longest), b"")):
                    if progress and number % LINES_BETWEEN_REPORTS == 0:
                        progress(file.tell(), size)
                    yield line
        except EOFError:
            raise self._cut_short() from None
        except BadGzipFile:
            is_gzip = unpacked.mtime is not None
            raise self._damaged("it fails gzip's own check") if is_gzip else self._foreign() from None
        except zlib.error:
            raise self._damaged("it cannot be decompressed") from None
        except OSError as error:
            raise Invalid(f"{self.path} cannot be read: {error.strerror}.") from None

    def _foreign(self) -> Invalid:
        return Invalid(
            f"{self.path} is not a claimgraph backup. If it is one that was unpacked, compress it again "
            "with gzip. Tables are for `claimgraph import`."
        )

    def _cut_short(self) -> Invalid:
        return Invalid(f"{self.path} is cut short: its end is missing.")

    def _damaged(self, how: str) -> Invalid:
        return Invalid(f"{self.path} is damaged: {how}.")

    def _newer(self, sign: str) -> Invalid:
        return Invalid(f"{self.path} was written by a newer claimgraph ({sign}). Upgrade to restore it.")


def _last_line(digest: str) -> bytes:
    return orjson.dumps(["end", digest], option=orjson.OPT_APPEND_NEWLINE)
