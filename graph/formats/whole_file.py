"""Writing a file so that a full disk or a kill leaves either all of it, or what was there before."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from pathlib import Path
from tempfile import mkstemp
from typing import IO, TextIO

from claimgraph.graph.errors import Invalid


@contextmanager
def appearing_whole(path: Path, *, overwrite: bool = False) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that gets its name once it is all on disk."""
    try:
        if overwrite and path.exists() and not path.is_file():
            # A pipe or a device is written to, and must never be replaced.
            with path.open("wb") as file:
                yield file
        else:
            with _drafting(Path(os.path.realpath(path)), overwrite) as file:
                yield file
    except OSError as error:
        raise Invalid(f"{path} cannot be written: {error.strerror or error}.") from None


@contextmanager
def csv_file(path: Path) -> Iterator[TextIO]:
    """Excel reads a CSV as UTF-8 only if it starts with a byte-order mark."""
    with appearing_whole(path, overwrite=True) as file:
        text = TextIOWrapper(file, encoding="utf-8-sig", newline="")
        yield text
        text.detach()


@contextmanager
def _drafting(path: Path, overwrite: bool) -> Iterator[IO[bytes]]:
    descriptor, name = mkstemp(dir=path.parent, prefix="claimgraph-", suffix=".partial")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        if not overwrite:
            path.touch(mode=0o600, exist_ok=False)  # Someone may have taken the name meanwhile.
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    with suppress(OSError):  # Not every system can sync a folder.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
