"""What a note's text says about itself: its title, front matter, tags and links."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple, get_args
from unicodedata import normalize

from claimgraph.graph.managed.records import Sensitivity
from claimgraph.graph.spaces.knowledge.records import EpistemicType, Link

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LONGEST_STATEMENT = 4000
LONGEST_TITLE = 200

_LINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")
_TAG = re.compile(r"(?<!\S)#([^\s!-,.:-@\[-^`{-~\u2000-\u206f\u3000-\u3003\uff01-\uff0f]+)")


class Note(NamedTuple):
    """Each is a field of the knowledge item."""

    title: str
    statement: str
    tags: list[str]
    aliases: list[str]
    links: list[Link]
    front_matter: dict[str, Any]
    epistemic_type: EpistemicType | None
    sensitivity: Sensitivity
    problems: list[str]


def read_note(path: str, text: str) -> Note:
    from claimgraph.graph.spaces.knowledge.front_matter import MARKING, split  # YAML is slow to load.

    matter, body, unreadable = split(text := wording(text))
    problems = [unreadable] if unreadable else []
    said = {_keyword(name): value for name, value in matter.items()}
    epistemic_type = _choice(said, "epistemic_type", get_args(EpistemicType), problems)
    sensitivity = _choice(said, "sensitivity", get_args(Sensitivity), problems)
    if sensitivity is None:
        # A marking that cannot be read must not let the note into contexts.
        garbled = unreadable and (MARKING.search(text) or re.search(r"(?im)^[ \t]*sensitivity\b", text))
        sensitivity = "restricted" if said.get("sensitivity") or garbled else "normal"

    heading, prose = _prose_of(body)
    named = said.get("title")
    title = ((isinstance(named, str) and named.strip()) or heading or PurePosixPath(path).stem)[
        :LONGEST_TITLE
    ]
    statement = (
        body if title == heading and title in body.partition("\n")[0] else f"{title}\n\n{body}".strip()
    )
    tags = [tag for each in _texts(said.get("tags")) for tag in re.split(r"[\s,]+", each)]
    tags += [tag for tag in _TAG.findall(_LINK.sub("\0", prose)) if not tag.isdigit()]
    aliases = said.get("aliases")
    aliases = aliases.split(",") if isinstance(aliases, str) else _texts(aliases)
    written = [inside for each in (*_texts(matter), prose) for inside in _LINK.findall(each)]
    return Note(
        title,
        cut(statement, LONGEST_STATEMENT),
        sorted(set(map(tag_name, tags)) - {""}),
        [alias.strip() for alias in aliases if alias.strip()],
        list(dict.fromkeys(link for link in map(_link, written) if link.target)),
        matter,
        epistemic_type,
        sensitivity,
        problems,
    )


def wording(text: str) -> str:
    """What is the same however an editor saved it."""
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).rstrip()


def folded(text: str) -> str:
    return normalize("NFKC", text.casefold())


def tag_name(written: str) -> str:
    return folded(written).lstrip("#").strip("/")


def cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _keyword(written: str) -> str:
    return re.sub(r"[\s-]+", "_", written.strip().lower())


def _choice(said: dict[str, Any], name: str, choices: tuple[str, ...], problems: list[str]) -> Any:
    if not (value := said.get(name)):
        return None
    if isinstance(value, str) and _keyword(value) in choices:
        return _keyword(value)
    problems.append(f'In the front matter, "{name}" must be one of {", ".join(choices)}.')
    return None


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _link(inside: str) -> Link:
    # In a table, the bar is written with a backslash.
    destination, _, label = inside.replace("\\|", "|").partition("|")
    target, _, heading = destination.partition("#")
    return Link(target=target.strip(), heading=heading.strip() or None, label=label.strip() or None)


def _prose_of(body: str) -> tuple[str | None, str]:
    """The heading that opens it, if one does, and all of its text that is not code."""
    tokens = _parser().parse(body)
    heading = tokens[1].content.strip() if tokens and tokens[0].tag == "h1" else None
    pieces = [child.content for token in tokens for child in token.children or () if child.type == "text"]
    return heading, "\n".join(pieces)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Only the rules that say where code is. Emphasis and ordinary links would cut a [[link]] in pieces.
    return MarkdownIt("zero").enable(
        ["code", "fence", "backticks", "heading", "lheading", "hr", "list", "blockquote"]
    )
