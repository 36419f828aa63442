"""A folder of text files. A file's native id is its path inside the folder."""

import os
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from claimgraph.graph.spaces.sources.files import Unreadable, contents, entries, real_path
from claimgraph.graph.spaces.sources.items import (
    LARGEST_TEXT,
    Findings,
    Item,
    Problem,
    Visit,
    item,
    paragraphs,
)
from claimgraph.graph.spaces.sources.records import FolderSettings


def check(visit: Visit, settings: FolderSettings) -> None:
    visit.outside.path(visit.org_id, settings.path, "folder.path")
    entries(visit, Path(settings.path))


def read(visit: Visit, settings: FolderSettings) -> Findings:
    top, waiting = Path(settings.path), [Path()]
    while waiting:
        folder = waiting.pop()
        try:
            found = entries(visit, top / folder)
        except Unreadable as unreadable:
            yield Problem(unreadable.message)
            continue
        for entry in found:
            inside = folder / entry.name
            if _matches(inside, settings.exclude):
                continue
            try:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(inside)
                elif entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112
                    # Following it could go round in a circle. One that leads out is still reported.
                    real_path(replace(visit, enter=None), top / inside)
                elif _matches(inside, settings.include):
                    yield _file(visit, settings, inside)
            except Unreadable as unreadable:
                yield Problem(unreadable.message)


def _matches(path: Path, patterns: list[str]) -> bool:
    return any(fnmatchcase(path.as_posix().lower(), pattern.lower().rstrip("/")) for pattern in patterns)


def _file(visit: Visit, settings: FolderSettings, inside: Path) -> Item:
    path = settings.path / inside
    try:
        text = contents(visit, path, LARGEST_TEXT).decode(settings.encoding).removeprefix("\ufeff")
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        advice = 'Save it so, or set the binding\'s "encoding" or "exclude"'
        raise Unreadable(path, f"is not {settings.encoding} text. {advice}")
    return item(inside.as_posix(), f"file:{path.as_posix()}", inside.name, paragraphs(text))
