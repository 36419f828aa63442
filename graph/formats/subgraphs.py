"""Records and edges for graph tools, spreadsheets and the eye. docs/analysis.md gives the fields."""

from codecs import BOM_UTF8, getwriter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Literal
from xml.sax.saxutils import escape, quoteattr

import orjson

from claimgraph.graph.evidence.nodes import EdgeView, NodeView
from claimgraph.graph.formats.drawing import draw
from claimgraph.graph.formats.selection import Extent, Selection, batches
from claimgraph.graph.formats.spreadsheet import write_csv
from claimgraph.graph.formats.xml_text import xml_safe

Notation = Literal["graphml", "node-link", "csv", "svg"]
Fields = dict[str, str | bool]

MEDIA_TYPES: dict[Notation, str] = {
    "graphml": "application/graphml+xml",
    "node-link": "application/json",
    "csv": "text/csv",
    "svg": "image/svg+xml",
}
MOST_DRAWN = 20_000
"""Records and edges together. A picture is laid out whole."""

_RECORD_FIELDS = ("type", "text", "status", "trust", "visibility", "stale", "source_type", "source_ref")
_COLUMNS = ("row", "id", *_RECORD_FIELDS, "from", "relation", "to", "dismissed")
_GRAPHML_KEYS = {
    "graph": ("view", *Extent.model_fields),
    "node": _RECORD_FIELDS,
    "edge": ("relation", "dismissed"),
}
_FLAGS = ("stale", "dismissed")


class SubgraphQuery(Extent):
    format: Notation = "node-link"


def write(selection: Selection, notation: Notation, file: IO[bytes]) -> None:
    {"graphml": _graphml, "node-link": _node_link, "csv": _csv, "svg": _svg}[notation](selection, file)


def _graphml(selection: Selection, file: IO[bytes]) -> None:
    """Written here, since networkx writes only a graph that it holds whole."""

    def line(text: str) -> None:
        file.write(f"{xml_safe(text)}\n".encode())

    line('<?xml version="1.0" encoding="utf-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">')
    for owner, names in _GRAPHML_KEYS.items():
        for name in names:
            kind = "boolean" if name in _FLAGS else "string"
            line(f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>')
    line(f'<graph edgedefault="directed">{_graphml_data(_about(selection))}')
    for key, fields in _records(selection):
        line(f"<node id={quoteattr(key)}>{_graphml_data(fields)}</node>")
    for number, edge in enumerate(_edges(selection)):
        ends = f"source={quoteattr(edge.source)} target={quoteattr(edge.target)}"
        line(f'<edge id="e{number}" {ends}>{_graphml_data(_edge_fields(edge))}</edge>')
    line("</graph>\n</graphml>")


def _graphml_data(fields: Fields) -> str:
    data = "".join(
        f'<data key="{name}">{escape(value) if isinstance(value, str) else str(value).lower()}</data>'
        for name, value in fields.items()
    )
    # An XML reader would turn a bare carriage return into a line feed.
    return data.replace("\r", "&#13;")


def _node_link(selection: Selection, file: IO[bytes]) -> None:
    def items(objects: Iterable[Fields]) -> None:
        for number, batch in enumerate(batches(objects)):
            file.write((b"," if number else b"") + orjson.dumps(batch)[1:-1])

    file.write(b'{"directed":true,"multigraph":true,"graph":%b,"nodes":[' % orjson.dumps(_about(selection)))
    items(fields | {"id": key} for key, fields in _records(selection))
    file.write(b'],"edges":[')
    items(
        _edge_fields(edge) | {"source": edge.source, "target": edge.target, "key": f"e{number}"}
        for number, edge in enumerate(_edges(selection))
    )
    file.write(b"]}")


def _csv(selection: Selection, file: IO[bytes]) -> None:
    rows = chain(
        (fields | {"row": "record", "id": key} for key, fields in _records(selection)),
        (_edge_fields(e) | {"row": "edge", "from": e.source, "to": e.target} for e in _edges(selection)),
    )
    file.write(BOM_UTF8)
    write_csv(getwriter("utf-8")(file), _COLUMNS, (map(row.get, _COLUMNS) for row in rows))


def _svg(selection: Selection, file: IO[bytes]) -> None:
    """Nothing is folded, since a fold in a file could not be opened."""
    nodes = [NodeView.of(record) for record in selection.records]
    focus, every = selection.query.lineage_of or selection.query.impact_of, {node.id for node in nodes}
    file.write(draw(nodes, list(_edges(selection)), focus=focus, href=None, expanded=every).encode())


def _about(selection: Selection) -> Fields:
    return {"view": selection.view, **selection.query.model_dump(exclude={"format"}, exclude_none=True)}


def _records(selection: Selection) -> Iterator[tuple[str, Fields]]:
    for record in selection.records:
        node = NodeView.of(record)
        origin = (node.source.type, node.source.ref) if node.source else (None, None)
        text = getattr(record, "summary", None)
        values = (node.type, text, node.status, node.trust, node.visibility, node.stale, *origin)
        yield record.id, {name: v for name, v in zip(_RECORD_FIELDS, values, strict=True) if v is not None}


def _edges(selection: Selection) -> Iterator[EdgeView]:
    return (EdgeView(link.source, link.type.lower(), link.target, link.dismissed) for link in selection.edges)


def _edge_fields(edge: EdgeView) -> Fields:
    return {"relation": edge.type, "dismissed": edge.dismissed}
