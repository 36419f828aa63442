"""Records and edges for graph tools, spreadsheets and the eye. docs/analysis.md gives the fields."""

from collections.abc import Callable, Iterator
from io import BytesIO, StringIO
from typing import TYPE_CHECKING, Literal

import orjson

from claimgraph.graph.evidence.nodes import EdgeView, NodeView
from claimgraph.graph.formats.drawing import draw
from claimgraph.graph.formats.selection import Extent, Selection
from claimgraph.graph.formats.spreadsheet import write_csv
from claimgraph.graph.formats.xml_text import xml_safe

if TYPE_CHECKING:
    from networkx import MultiDiGraph

Notation = Literal["graphml", "node-link", "csv", "svg"]
Fields = dict[str, str | bool | None]

MEDIA_TYPES: dict[Notation, str] = {
    "graphml": "application/graphml+xml",
    "node-link": "application/json",
    "csv": "text/csv",
    "svg": "image/svg+xml",
}
_COLUMNS = (
    *("row", "id", "type", "text", "status", "trust", "visibility", "stale", "source_type", "source_ref"),
    *("from", "relation", "to", "dismissed"),
)


class SubgraphQuery(Extent):
    format: Notation = "node-link"


def render(selection: Selection, notation: Notation) -> bytes:
    return {"graphml": _graphml, "node-link": _node_link, "csv": _csv, "svg": _svg}[notation](selection)


def _graphml(selection: Selection) -> bytes:
    import networkx

    networkx.write_graphml_xml(_network(selection, xml_safe), document := BytesIO())
    # An XML reader would turn a bare carriage return into a line feed.
    return document.getvalue().replace(b"\r", b"&#13;")


def _node_link(selection: Selection) -> bytes:
    import networkx

    return orjson.dumps(networkx.node_link_data(_network(selection, str), edges="edges"))


def _csv(selection: Selection) -> bytes:
    rows: list[Fields] = [{"row": "record", "id": key, **fields} for key, fields in _records(selection)]
    for edge in map(EdgeView.of, selection.edges):
        rows.append({"row": "edge", "from": edge.source, "to": edge.target, **_edge_fields(edge)})
    write_csv(table := StringIO(newline=""), _COLUMNS, (map(row.get, _COLUMNS) for row in rows))
    return table.getvalue().encode("utf-8-sig")


def _svg(selection: Selection) -> bytes:
    """Nothing is folded, since a fold in a file could not be opened."""
    nodes = [NodeView.of(record) for record in selection.records.values()]
    edges = [EdgeView.of(edge) for edge in selection.edges]
    focus = selection.query.lineage_of or selection.query.impact_of
    return draw(nodes, edges, focus=focus, href=None, expanded=selection.records).encode()


def _network(selection: Selection, spell: Callable[[str], str]) -> "MultiDiGraph[str]":
    import networkx  # Slow to load, and few commands need it.

    def given(fields: Fields) -> Fields:
        return {name: spell(v) if isinstance(v, str) else v for name, v in fields.items() if v is not None}

    network: MultiDiGraph[str] = networkx.MultiDiGraph()
    network.graph.update(given({"view": selection.view, **selection.query.model_dump(exclude={"format"})}))
    network.add_nodes_from((spell(key), given(fields)) for key, fields in _records(selection))
    for number, edge in enumerate(map(EdgeView.of, selection.edges)):
        # GraphML takes the key as the edge's id, which must be unique in the file.
        network.add_edge(spell(edge.source), spell(edge.target), f"e{number}", **_edge_fields(edge))
    return network


def _records(selection: Selection) -> Iterator[tuple[str, Fields]]:
    for record in selection.records.values():
        node = NodeView.of(record)
        fields: Fields = {
            "type": node.type,
            "text": getattr(record, "summary", None),
            "status": node.status,
            "trust": node.trust,
            "visibility": node.visibility,
            "stale": node.stale,
        }
        if node.source:
            fields |= {"source_type": node.source.type, "source_ref": node.source.ref}
        yield record.id, fields


def _edge_fields(edge: EdgeView) -> Fields:
    return {"relation": edge.type, "dismissed": edge.dismissed}
