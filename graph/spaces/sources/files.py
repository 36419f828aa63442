"""Reading files under the operator's roots."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

from claimgraph.graph.errors import Forbidden, Invalid
from claimgraph.graph.spaces.sources.items import Visit

# A pipe must not hold the sync up, and a link that appears after the check must not be followed.
_WARY = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)


class Unreadable(Invalid):
    """Names a file as the binding does, since where the roots lie is the operator's business."""

    def __init__(self, name: object, problem: str | OSError) -> None:
        said = problem if isinstance(problem, str) else f"cannot be read: {problem.strerror}"
        super().__init__(f'"{name}" {said}.')


def real_path(visit: Visit, path: Path) -> Path:
    try:
        real = visit.outside.path(visit.org_id, path)
        if visit.enter:
            visit.enter(real)
    except Forbidden:
        raise Unreadable(path, "leads to files that were taken in earlier, for other readers") from None
    except Invalid as refused:
        raise Unreadable(path, refused.message.removeprefix('Field "path" ').rstrip(".")) from None
    return real


def entries(visit: Visit, folder: Path) -> list[os.DirEntry[str]]:
    """In the order of their names, without the hidden ones."""
    try:
        with os.scandir(real_path(visit, folder)) as found:
            return sorted((entry for entry in found if entry.name[0] != "."), key=lambda entry: entry.name)
    except OSError as error:
        raise Unreadable(folder, error) from None


def opened(visit: Visit, path: Path) -> BinaryIO:
    try:
        stream = open(real_path(visit, path), "rb", opener=lambda name, flags: os.open(name, flags | _WARY))  # noqa: SIM115
    except OSError as error:
        raise Unreadable(path, error) from None
    if not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
        stream.close()
        raise Unreadable(path, "is not an ordinary file")
    return stream


def contents(visit: Visit, path: Path, largest: int) -> bytes:
    with opened(visit, path) as stream:
        try:
            if os.fstat(stream.fileno()).st_size > largest or len(data := stream.read(largest + 1)) > largest:
                raise Unreadable(path, f"is larger than {largest:,} bytes")
        except OSError as error:
            raise Unreadable(path, error) from None
    return data
