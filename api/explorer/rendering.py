"""Templates, and the ways in which they show addresses, times and sentences."""

import re
from collections.abc import Mapping
from secrets import token_hex
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from claimgraph.graph import clock
from claimgraph.graph.wording import counted

_CITED_ID = re.compile(r" \(([a-z]+_[0-9a-f]{32})\)")


def link(page: str, /, **query: object) -> str:
    """The address of a page, or of the record with this id."""
    given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    return f"/explore/{segment(page)}{'?' if given else ''}{given}"


def segment(name: str) -> str:
    return quote(name, safe="")


def words(name: str) -> str:
    return name.replace("_", " ").replace(".", " ")


def moment(instant: str) -> str:
    return f"{instant[:10]} {instant[11:19]} UTC"


def with_links(sentence: str, known_at: str | None) -> Markup:
    """An explanation cites records by id, and a reader would rather follow a link."""
    cite = Markup('<a class="cite" href="{}" aria-label="Open this record">&#8599;</a>')
    parts = enumerate(_CITED_ID.split(sentence))
    return Markup().join(cite.format(link(p, known_at=known_at)) if n % 2 else escape(p) for n, p in parts)


_TEMPLATES = Environment(
    loader=PackageLoader("claimgraph.api.explorer"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(link=link, now=clock.now, token_hex=token_hex)
_TEMPLATES.filters.update(
    segment=segment, words=words, moment=moment, number="{:,}".format, counted=counted, with_links=with_links
)


def render(template: str, facts: Mapping[str, object]) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(facts)
