"""Records and edges as a W3C PROV document: `statements` says what, and `notations` spells it."""

from claimgraph.graph.formats.prov.notations import MEDIA_TYPES, MOST_IN_JSON, ProvQuery, write

__all__ = ["MEDIA_TYPES", "MOST_IN_JSON", "ProvQuery", "write"]
