"""The first reading of a whole export: is every line well formed, and is all of it there?"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import BinaryIO, NamedTuple

from claimgraph.graph.errors import Invalid
from claimgraph.graph.formats.titen.authors import Authors
from claimgraph.graph.formats.titen.lines import ActorMap, Header
from claimgraph.graph.formats.titen.reading import Numbered, on_line, read_lines

LONGEST_LINE = 50_000_000

_FORM = "An export has one record on each line, with a line feed after it and no array round them."
_AGAIN = "Export it again, and follow each next_cursor until a header says complete."


class Run(NamedTuple):
    """Consecutive records of one type under one header. An export has one for each page."""

    offset: int
    first: int
    last: int
    header: Header

    def read(self, file: BinaryIO) -> Iterator[Numbered]:
        file.seek(self.offset)
        return read_lines(islice(file, self.last - self.first + 1), set(), self.first, self.header)


@dataclass
class Survey:
    runs: defaultdict[str, list[Run]] = field(default_factory=lambda: defaultdict(list))
    """By the type of their lines."""
    records: int = 0
    page_types: set[str | None] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)


def survey(file: BinaryIO, authors: Authors) -> Survey:
    found = Survey()
    pages: list[tuple[int, Header, int]] = []
    offset, cut, previous = 0, False, None

    def texts() -> Iterator[bytes]:
        nonlocal offset, cut
        while text := file.readline(LONGEST_LINE + 1):
            if len(text) > LONGEST_LINE:
                raise Invalid(f"A line is over {LONGEST_LINE:,} bytes long. {_FORM}")
            cut = not text.endswith(b"\n") and not text.rstrip().endswith(b"}")
            yield text
            offset += len(text)

    try:
        for number, line, header in read_lines(texts(), found.ignored):
            if isinstance(line, Header):
                pages.append((number, line, found.records))
            elif isinstance(line, ActorMap):
                authors.map(number, line)
            else:
                found.records += 1
                runs = found.runs[line.type]
                start = runs.pop() if line.type == previous else Run(offset, number, number, header)
                runs.append(Run(start.offset, start.first, number, header))
            previous = line.type
    except Invalid as refusal:
        if cut:
            raise Invalid(
                f"{refusal.message} The file ends in mid-line. {_AGAIN}", **refusal.details
            ) from None
        if previous is None and "line" in refusal.details and "field" not in refusal.details:
            raise Invalid(f"{refusal.message} {_FORM}", **refusal.details) from None
        raise
    if previous is None:
        raise Invalid("The file is empty.")
    _require_whole(pages, found.records)
    found.page_types = {header.record_type for _, header, _ in pages}
    return found


def _require_whole(pages: list[tuple[int, Header, int]], records: int) -> None:
    """Each page is given as its line, its header, and how many records precede it."""
    ends = [before for _, _, before in pages[1:]] + [records]
    finished = {(header.org_id, header.record_type) for _, header, _ in pages if header.complete}
    for (number, header, before), end in zip(pages, ends, strict=False):
        if header.count not in (None, end - before):
            problem = f"This header announces {header.count:,} record(s), but {end - before:,} follow it."
            raise on_line(number, Invalid(f"{problem} The export was cut short or edited. {_AGAIN}"))
    for number, header, _ in reversed(pages):
        if header.complete is False and (header.org_id, header.record_type) not in finished:
            problem = f"More {header.record_type or 'records'} follow this page, but the file lacks them."
            raise on_line(number, Invalid(f"{problem} {_AGAIN}"))
