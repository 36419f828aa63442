"""The picture itself. It uses only presentation attributes, so it passes a strict content security policy."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from statistics import fmean
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from claimgraph.graph.evidence.nodes import EdgeView, NodeView
from claimgraph.graph.formats.drawing import looks
from claimgraph.graph.formats.drawing.folding import Arrow, Box, fold
from claimgraph.graph.formats.drawing.labels import ems, legible, wrap
from claimgraph.graph.formats.drawing.layout import Layout, lay_out
from claimgraph.graph.formats.xml_text import xml_safe

WIDTH, BETWEEN, MARGIN, PADDING = 236, 60, 16, 10
TEXT, SMALL, LEADING, MOST_LINES = 14, 12, 18, 4
HEAD = 10
"""The length of an arrowhead."""
_CLIP = "claimgraph-label"
"""Cuts off a line in an unusually wide font. Pictures on one page share the id, so its shape is fixed."""


class Line(NamedTuple):
    part: str
    text: str


def draw(
    nodes: Sequence[NodeView],
    edges: Sequence[EdgeView],
    *,
    focus: str | None,
    href: Callable[[str], str] | None,
    expanded: Collection[str] = (),
    expand_href: Callable[[str], str] | None = None,
    legend: bool = True,
) -> str:
    """An SVG element, for a page or a file. An edge with an end that is not in `nodes` is left out."""
    boxes, arrows = fold(nodes, edges, focus, expanded)
    labels = [_label(box, opens=expand_href is not None) for box in boxes]
    heights = [len(label) * LEADING + 2 * PADDING - 4 for label in labels]
    # An echo came of the claim that it repeats.
    echoes = {(arrow.source, arrow.target) for arrow in arrows if arrow.relation == "echoes"}
    layout = lay_out(heights, dict.fromkeys((arrow.source, arrow.target) for arrow in arrows), echoes)

    picture = Element("svg", xmlns="http://www.w3.org/2000/svg")
    _add(_add(picture, "clipPath", id=_CLIP), "rect", width=WIDTH - 4, height=10 * LEADING)
    _draw_arrows(picture, arrows, layout, heights)
    # The order of the document is the order of the Tab key: down each column in turn.
    for number in sorted(range(len(boxes)), key=layout.boxes.__getitem__):
        box, (column, middle) = boxes[number], layout.boxes[number]
        link = expand_href if box.hub else href
        group = _draw_box(picture, box, labels[number], heights[number], box.records[0].id == focus)
        group.set("transform", f"translate({_left(column)} {middle - heights[number] / 2:.0f})")
        if link:
            group.tag = "a"
            group.set("href", xml_safe(link(box.name)))

    width = _left(max((spot.column for spot in layout.boxes), default=0)) + WIDTH + 2 * MARGIN
    height = (
        round(_draw_legend(picture, arrows if legend else [], layout.height, width - 2 * MARGIN)) + 2 * MARGIN
    )
    picture.attrib |= {
        "class": "drawing",
        "viewBox": f"{-MARGIN} {-MARGIN} {width} {height}",
        "width": str(width),
        "height": str(height),
        "role": "group",
        "aria-label": f"Provenance graph. Records: {len(nodes):,}",
        "font-family": "Helvetica, Arial, 'Liberation Sans', sans-serif",
        "font-size": str(SMALL),
    }
    return tostring(picture, encoding="unicode")


def legend_keys(edges: Sequence[EdgeView]) -> dict[str, str]:
    """A small picture of each kind of arrow, by its meaning, for a page that keeps its legend in view."""
    keys = {}
    for meaning, edge in sorted({looks.meaning(edge.type, edge.dismissed): edge for edge in edges}.items()):
        key = Element("svg", {"class": "drawing", "width": "44", "height": "14", "aria-hidden": "true"})
        _draw_stroke(
            key, "key", Arrow(0, 0, edge.type, edge.dismissed), "M0 7h32", f"translate({32 + HEAD} 7)"
        )
        keys[meaning] = tostring(key, encoding="unicode")
    return keys


def _label(box: Box, opens: bool) -> list[Line]:
    record, room = box.records[0], WIDTH - 2 * PADDING
    trust = None if box.hub else record.trust
    state = _dotted(record.status, trust, "! stale" if record.stale else None).replace("_", " ")
    noun = record.type.replace("_", " ")
    state = f"{looks.standing(record.status).glyph} {state}"
    if box.hub:
        plural = re.sub("(?<![aeiou])y$", "ie", noun) + "s"
        heading, text = f"{len(box.records):,} {plural}", "Show them all" if opens else ""
    else:
        origin = (record.source.ref or record.source.type) if record.source else None
        heading, text = _dotted(noun.capitalize(), origin), record.text or record.id
    return [
        # Bold letters are about a tenth wider.
        *(Line("heading", line) for line in wrap(heading, room / SMALL / 1.1, 1)),
        *(Line("text", line) for line in wrap(text, room / TEXT, MOST_LINES)),
        *(Line("standing", line) for line in wrap(state, room / SMALL, 2)),
    ]


def _dotted(*words: str | None) -> str:
    return " · ".join(filter(None, words))


def _draw_box(picture: Element, box: Box, label: list[Line], height: int, focused: bool) -> Element:
    record = box.records[0]
    look = looks.standing(record.status)
    kinds = ("fold" if box.hub else "node", record.type, record.status, record.stale and "stale")
    group = _add(picture, "g", class_=_classes(*kinds, focused and "focus"), color=look.colour)
    if box.hub:
        group.set("data-first", xml_safe(record.id))
    else:
        group.set("data-id", xml_safe(record.id))
        _add(group, "title").text = legible(record.text or record.id)
    outline = {"width": WIDTH, "height": height, "rx": 7, "fill": look.fill, "stroke": "currentColor"}
    if box.hub:
        _add(group, "rect", class_="box", x=5, y=5, **outline)
    _add(
        group,
        "rect",
        class_="box",
        stroke_width=3 if focused else 1.2,
        stroke_dasharray=look.dashes,
        **outline,
    )
    lines = _add(group, "g", clip_path=f"url(#{_CLIP})")
    for number, (part, text) in enumerate(label):
        place = {"x": PADDING, "y": PADDING + 10 + number * LEADING}
        _add(lines, "text", class_=part, **place, **_TYPEFACES[part]).text = text
    return group


_TYPEFACES: dict[str, dict[str, object]] = {
    "heading": {"fill": looks.MUTED, "font_weight": "bold"},
    "text": {"fill": looks.INK, "font_size": TEXT},
    "standing": {"fill": "currentColor"},
}


def _draw_arrows(picture: Element, arrows: list[Arrow], layout: Layout, heights: list[int]) -> None:
    spots = layout.boxes
    # Each look gets its own port on a box, so that no arrowhead hides one of another kind.
    arriving: defaultdict[int, defaultdict[looks.Stroke, list[float]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for source, target, relation, dismissed in arrows:
        last = (layout.lanes[source, target] or [spots[source]])[-1]
        arriving[target][looks.stroke(relation, dismissed)].append(last.middle)
    ports = {
        (target, look): spots[target].middle + heights[target] * ((number + 1) / (len(comings) + 1) - 0.5)
        for target, comings in arriving.items()
        for number, look in enumerate(sorted(comings, key=lambda look: fmean(comings[look])))
    }
    for arrow in arrows:
        start, end = spots[arrow.source], spots[arrow.target]
        forward = start.column < end.column
        entrance, way_out, heading = (0, WIDTH, 1) if forward else (WIDTH, 0, -1)
        x, y = _left(start.column) + way_out, start.middle
        path = f"M{x} {y:.0f}"
        for column, middle in layout.lanes[arrow.source, arrow.target]:
            path += f"{_curve(x, y, _left(column) + entrance, middle)}H{_left(column) + way_out}"
            x, y = _left(column) + way_out, middle
        tip = _left(end.column) + entrance - 2 * heading
        port = ports[arrow.target, looks.stroke(arrow.relation, arrow.dismissed)]
        path += _curve(x, y, tip - HEAD * heading, port)
        group = _draw_stroke(picture, "edge", arrow, path, f"translate({tip} {port:.0f}) scale({heading} 1)")
        _add(group, "title").text = legible(
            arrow.relation.replace("_", " ") + ", dismissed" * arrow.dismissed
        )


def _draw_stroke(parent: Element, role: str, arrow: Arrow, path: str, head_at: str) -> Element:
    look = looks.stroke(arrow.relation, arrow.dismissed)
    kinds = _classes(role, arrow.relation, arrow.dismissed and "dismissed")
    group = _add(parent, "g", class_=kinds, color=look.colour, stroke="currentColor", stroke_width=1.5)
    _add(group, "path", d=path, fill="none", stroke_dasharray=look.dashes)
    _add(group, "path", d=look.head, transform=head_at, fill="currentColor" if look.solid_head else "none")
    return group


def _draw_legend(picture: Element, arrows: list[Arrow], top: float, width: int) -> float:
    """Name each kind of arrow that was drawn, and give the bottom of the picture."""
    samples = {looks.meaning(arrow.relation, arrow.dismissed): arrow for arrow in arrows}
    legend, x, y = _add(picture, "g", class_="legend"), 0, round(top) + 30
    for meaning, arrow in sorted(samples.items()):
        room = 66 + round(ems(meaning) * SMALL)
        if x and x + room > width:
            x, y = 0, y + 20
        _draw_stroke(legend, "key", arrow, f"M{x} {y}h32", f"translate({x + 32 + HEAD} {y})")
        _add(legend, "text", x=x + 48, y=y + 4, fill=looks.MUTED).text = meaning
        x += room
    return y + 4 if samples else top


def _left(column: int) -> int:
    return column * (WIDTH + BETWEEN)


def _curve(x: int, y: float, to_x: int, to_y: float) -> str:
    between = (x + to_x) // 2
    return f"C{between} {y:.0f} {between} {to_y:.0f} {to_x} {to_y:.0f}"


def _classes(*names: str | bool | None) -> str:
    return " ".join(re.sub("[^a-z0-9_]+", "-", name.lower()) for name in names if isinstance(name, str))


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    spelled = {name.rstrip("_").replace("_", "-"): str(value) for name, value in attributes.items()}
    return SubElement(parent, tag, spelled)
