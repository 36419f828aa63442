"""Writing a file that is either all there or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkstemp
from typing import IO


@contextmanager
def appearing_whole(path: Path, overwrite: bool = False) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that gets its name once it is all on disk."""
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
