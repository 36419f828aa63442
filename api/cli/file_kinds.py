"""claimgraph writes several kinds of file, and each is read by another command. This says which."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from claimgraph.graph.errors import Invalid

Kind = Literal["titen", "space", "backup", "bundle", "checkpoint"]

OPENING_BYTES = 4096

_SIGNS: dict[str, Kind] = {
    "titen.export.header": "titen",
    "claimgraph.space": "space",
    "claimgraph-backup": "backup",
    "claimgraph-bundle-1": "bundle",
    "claimgraph-checkpoint-1": "checkpoint",
}
_SIGN = re.compile(rf'[\s\[]*\{{.*?"(?:type|format)"\s*:\s*"({"|".join(map(re.escape, _SIGNS))})"', re.DOTALL)
_ADVICE: dict[Kind, str] = {
    "titen": "is a Titen export. Load it with `claimgraph import`.",
    "space": "is the export of a Space. Load it with `claimgraph space import`.",
    "backup": "is a backup. Load it with `claimgraph restore`, or check it by adding --dry-run to that.",
    "bundle": "is an audit bundle. Check it with `claimgraph verify FILE --public-key KEY`.",
    "checkpoint": "is a checkpoint. Use it with `claimgraph verify --checkpoint FILE --public-key KEY`.",
}


@contextmanager
def expecting(path: Path | None, *kinds: Kind) -> Iterator[None]:
    """If the file is refused and is plainly of another kind, the refusal says that instead."""
    try:
        yield
    except Invalid:
        if path and (advice := _advice(path, kinds)):
            raise Invalid(f"{path} {advice}") from None
        raise


def _advice(path: Path, expected: tuple[Kind, ...]) -> str | None:
    if not path.is_file():  # A pipe cannot be read again.
        return None
    try:
        with path.open("rb") as file:
            opening = file.read(OPENING_BYTES)
        if packed := opening.startswith(b"\x1f\x8b"):
            with gzip.open(path) as unpacked:
                opening = unpacked.read(OPENING_BYTES)
    except (OSError, EOFError, zlib.error):
        return None
    encoding = json.detect_encoding(opening)
    if not (sign := _SIGN.match(opening.decode(encoding, "replace"))):
        return None
    kind = _SIGNS[sign[1]]
    if kind not in expected:
        return _ADVICE[kind]
    if packed and kind != "backup":
        return "is compressed. Unpack it first, with gunzip."
    if kind == "titen" and not encoding.startswith("utf-8"):
        return "is a Titen export that is not in UTF-8. Save it as UTF-8."
    return None
