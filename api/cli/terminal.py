"""Writing to a terminal. Whatever users stored is shown as text, and never obeyed as an escape code."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import StringIO
from pathlib import Path
from typing import TextIO

from rich.console import Console, RenderableType
from rich.text import Text

# Control characters, line breaks, and the marks that reorder text.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

STYLES = {
    "active": "green",
    "supports": "green",
    "disputed": "yellow",
    "contradicts": "red",
    "unsupported": "red",
    "retracted": "red",
    "revoked": "red",
    "qualifies": "blue",
}


def harmless(text: str) -> str:
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def line(*parts: str | tuple[str, str]) -> Text:
    """Join plain parts and (text, style) pairs."""
    return Text.assemble(*(harmless(p) if isinstance(p, str) else (harmless(p[0]), p[1]) for p in parts))


def styled(word: str) -> tuple[str, str]:
    return word, f"bold {STYLES.get(word, '')}"


def quoted(text: str) -> str:
    return f"“{text}”"


def show(*blocks: RenderableType) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    for block in blocks:
        # Lines are left for the terminal to wrap, so that ids and commands can be copied whole.
        console.print(
            line(block) if isinstance(block, str) else block, soft_wrap=isinstance(block, str | Text)
        )


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def complain(message: str) -> None:
    print(f"claimgraph: {harmless(message)}", file=sys.stderr)


@contextmanager
def csv_output(path: Path) -> Iterator[TextIO]:
    """A file that Excel opens as UTF-8, or standard output for "-"."""
    if str(path) == "-":
        table = StringIO(newline="")
        yield table
        rows = table.getvalue()
        sys.stdout.write("\n".join(map(harmless, rows.split("\r\n"))) if sys.stdout.isatty() else rows)
        return
    from claimgraph.graph.formats.whole_file import csv_file

    with csv_file(path) as stream:
        yield stream


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the amount done and the total. Draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
