"""The files that a command is given to read, or told to write."""

from pathlib import Path

from claimgraph.graph.errors import Conflict, Invalid


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None


def read_as_utf8(path: Path) -> bytes:
    """Without the byte-order mark that Windows adds when it saves text."""
    try:
        return read(path).decode("utf-8-sig").encode()
    except UnicodeError:
        raise Invalid(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def require_rereadable(path: Path) -> None:
    if path.is_fifo() or path.is_char_device():
        raise Invalid(
            f"{path} is a pipe or a device, and an import reads its input twice. Save it as a file."
        )


def require_named(path: Path, what: str) -> None:
    if str(path) == "-":
        raise Invalid(f"{what} is written to a file, and not to standard output. Name one.")


def require_new(path: Path) -> None:
    if path.exists():
        raise Conflict(f"{path} already exists. Choose another name.")


def write_new(files: dict[Path, bytes]) -> None:
    """What is there may be someone's only proof, so nothing is replaced. The same bytes may stay."""
    from claimgraph.graph.formats.whole_file import appearing_whole

    try:
        unwritten = {path: data for path, data in files.items() if not _holds(path, data)}
    except OSError as error:
        raise Invalid(f"{error.filename} cannot be written: {error.strerror}.") from None
    for path in unwritten:
        require_new(path)
    for path, data in unwritten.items():
        with appearing_whole(path) as file:
            file.write(data)


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
