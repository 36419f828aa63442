"""The notes on disk. Every path is checked against the operator's roots each time that it is used."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from secrets import token_hex

from claimgraph.graph.access.errand import Errand
from claimgraph.graph.errors import Conflict, Invalid

LARGEST_NOTE = 1_000_000
LONGEST_NAME = 255
MOST_ENTRIES = 100_000
SUFFIXES = (".md", ".markdown")


class Unreadable(Exception):
    """Why a file cannot be a note."""


@dataclass(slots=True)
class Problem:
    path: str
    problem: str


@dataclass(slots=True)
class Scan:
    paths: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    complete: bool = True


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


class NoteFiles:
    def __init__(self, errand: Errand) -> None:
        self._outside, self._org_id = errand.outside, errand.caller.org_id

    def real(self, path: str, field_name: str = "path") -> Path:
        return self._outside.path(self._org_id, path, field_name)

    def scan(self, folder: str) -> Scan:
        """The notes under a folder, apart from hidden ones."""
        real, found, entries = self.real(folder, "folder"), Scan(), 0
        if not os.path.isdir(real):  # noqa: PTH112 (Path.is_dir raises where it may not look)
            raise Invalid.field("folder", "is not a folder that can be read")

        def named(*parts: str) -> str:
            return (Path(folder) / Path(*parts).relative_to(real)).as_posix()

        def failed(error: OSError) -> None:
            found.complete = False
            found.problems.append(
                Problem(_printable(named(error.filename)), f"It cannot be listed: {error.strerror}.")
            )

        for parent, folders, files in os.walk(real, onerror=failed):
            if (entries := entries + len(folders) + len(files)) > MOST_ENTRIES:
                raise Invalid.field("folder", f"holds more than {MOST_ENTRIES:,} files and folders")
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in folders:
                if os.path.islink(Path(parent, name)):  # noqa: PTH114
                    found.problems.append(
                        Problem(_printable(named(parent, name)), "Links to folders are not followed.")
                    )
            for name in sorted(files):
                if name.lower().endswith(SUFFIXES) and not name.startswith("."):
                    if (path := named(parent, name)) == _printable(path):
                        found.paths.append(path)
                    else:
                        found.problems.append(Problem(_printable(path), "Its name is not UTF-8."))
        return found

    def exists(self, path: str) -> bool:
        """False only if it is certain that nothing is there."""
        try:
            self.real(path).lstat()
        except (FileNotFoundError, NotADirectoryError):
            return False
        except (OSError, Invalid):
            pass
        return True

    def require_creatable(self, path: str) -> None:
        try:
            self.real(path).lstat()
        except NotADirectoryError:
            raise Invalid.field("path", "leads through a file, as if that were a folder") from None
        except OSError as error:
            if error.errno == errno.ENAMETOOLONG or any(
                len(os.fsencode(part)) > LONGEST_NAME for part in Path(path).parts
            ):
                problem = f"is too long: a file's or folder's name has at most {LONGEST_NAME} bytes"
                raise Invalid.field("path", problem) from None

    def read(self, path: str) -> str | None:
        """Its exact text, with any byte order mark and carriage returns. None if there is no such file."""
        try:
            real = self.real(path)
            if not stat.S_ISREG(real.stat().st_mode):
                raise Unreadable("It is not a regular file.")
            with real.open("rb") as file:
                data = file.read(LARGEST_NOTE + 1)
            if len(data) > LARGEST_NOTE:
                raise Unreadable(f"It is larger than {LARGEST_NOTE:,} bytes.")
            text = data.decode()
        except FileNotFoundError:
            return None
        except Invalid:
            raise Unreadable(
                "It does not lead to a file under the folders that the operator has listed."
            ) from None
        except OSError as error:
            raise Unreadable(f"It cannot be read: {error.strerror}.") from None
        except UnicodeDecodeError as error:
            raise Unreadable(f"It is not UTF-8 text, at byte {error.start:,}. Save it as UTF-8.") from None
        if "\0" in text:
            raise Unreadable("It holds a NUL character, so it is not UTF-8 text. Save it as UTF-8.")
        return text

    def replace(self, path: str, text: str, base_sha256: str | None) -> None:
        """Put the text in place at one stroke, but only over the text that it was written against."""
        self.require_creatable(path)
        real = self.real(path)
        draft = real.with_name(f".{token_hex(8)}.tmp")
        try:
            if base_sha256 is None:
                real.parent.mkdir(parents=True, exist_ok=True)
            with _held(real.parent) as folder:
                try:
                    _write_draft(draft, text, like=real)
                    present = self.read(path)
                    if present == text:
                        return
                    if (None if present is None else digest(present)) != base_sha256:
                        raise _changed_outside()
                    # Unlike a rename, a link fails if someone has just made the file.
                    (os.link if present is None else os.replace)(draft, real)
                finally:
                    draft.unlink(missing_ok=True)
                    os.fsync(folder)
        except (Unreadable, FileNotFoundError, FileExistsError):
            raise _changed_outside() from None
        except OSError as error:
            raise Conflict(f"The note's file cannot be written: {error.strerror}.") from None


def _write_draft(draft: Path, text: str, like: Path) -> None:
    with draft.open("xb") as file:
        if like.exists():
            draft.chmod(stat.S_IMODE(like.stat().st_mode))
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _held(folder: Path) -> Iterator[int]:
    """Of two revisions of one text, in any two processes, only one can find that text still there."""
    import fcntl  # Not on every system, and only writing needs it.

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


def _changed_outside() -> Conflict:
    return Conflict(
        "The file has changed since this revision was written, and was left as it is. "
        "Index its folder, then propose a revision of the new text."
    )


def _printable(path: str) -> str:
    return path.encode(errors="replace").decode()
