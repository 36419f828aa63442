"""A lineage or an impact as a networkx graph."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from networkx import MultiDiGraph

from claimgraph.graph.evidence.lineage import Reached
from claimgraph.graph.evidence.nodes import EdgeView, NodeView
from claimgraph.graph.evidence.views import SourceView
from claimgraph.graph.formats.drawing import draw

if TYPE_CHECKING:
    _Network = MultiDiGraph[str]
else:
    _Network = MultiDiGraph


class Provenance(_Network):
    """Nodes are ids, and edges point downstream. Attributes are named as in an exported subgraph."""

    @classmethod
    def of(cls, start: str, pages: Sequence[Reached]) -> Self:
        network = cls()
        network.graph.update(start=start, view=pages[-1].view, truncated=pages[-1].truncated)
        for page in pages:
            network.add_nodes_from((node.id, _attributes(node)) for node in page.nodes)
            for edge in page.edges:
                network.add_edge(edge.source, edge.target, relation=edge.type, dismissed=edge.dismissed)
        return network

    def _repr_svg_(self) -> str:
        """It draws what the graph holds now, so a subgraph or an edited copy draws itself too."""
        nodes = [_node(str(name), attributes) for name, attributes in self.nodes(data=True)]
        edges = [
            EdgeView(str(source), edge.get("relation", ""), str(target), edge.get("dismissed", False))
            for source, target, edge in self.edges(data=True)
        ]
        start = self.graph.get("start")
        return draw(nodes, edges, focus=start if start in self else None, href=None)


def _attributes(node: NodeView) -> dict[str, object]:
    """None is left out, since GraphML and others cannot hold it."""
    fields = {
        name: getattr(node, name) for name in ("type", "text", "status", "trust", "visibility", "stale")
    }
    if node.source:
        fields |= {"source_type": node.source.type, "source_ref": node.source.ref}
    return {name: value for name, value in fields.items() if value is not None}


def _node(name: str, fields: dict[str, Any]) -> NodeView:
    source = SourceView(fields["source_type"], fields.get("source_ref")) if "source_type" in fields else None
    standing = fields.get("status"), fields.get("trust"), fields.get("visibility")
    return NodeView(
        name, fields.get("type", ""), fields.get("text", name), *standing, source, fields.get("stale", False)
    )
