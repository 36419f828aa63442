"""A provenance graph as an SVG picture: `folding` chooses the boxes, `layout` places them, `svg` draws."""

from claimgraph.graph.formats.drawing.svg import draw, legend_keys

__all__ = ["draw", "legend_keys"]
