"""The edges from a source to a belief, and what they carry."""

from collections import defaultdict
from collections.abc import Collection
from typing import Literal, NamedTuple, TypedDict, Unpack, cast

import orjson

from claimgraph.graph.evidence.records import Evidence
from claimgraph.graph.store.filters import ANYTHING, Filter
from claimgraph.graph.store.protocol import Edge, Subgraph, Walk
from claimgraph.graph.store.reader import Reader

Relation = Literal["supports", "contradicts", "qualifies"]

SUPPORTS, CONTRADICTS, QUALIFIES, SUPERSEDES = "SUPPORTS", "CONTRADICTS", "QUALIFIES", "SUPERSEDES"
RETRACTS, RETRIEVED_INTO, SUPPLIED_TO = "RETRACTS", "RETRIEVED_INTO", "SUPPLIED_TO"
YIELDED, PRODUCED = "YIELDED", "PRODUCED"
ECHOES = "ECHOES"
"""Cited as a support, but only repeating what a run was told. It is kept and shown, and supports nothing."""
ALREADY_FALLEN = '{"already_fallen":true}'
"""On a `RETRIEVED_INTO` edge: the belief was shown as one that had fallen, so it misled nobody."""
RELATIONS: dict[str, Relation] = {
    SUPPORTS: "supports",
    ECHOES: "supports",
    CONTRADICTS: "contradicts",
    QUALIFIES: "qualifies",
}


class Remarks(TypedDict, total=False):
    created_at: str | None
    """Only for a source that was attached after the claim was made."""
    metadata: str | None
    dismissed_by: str | None
    dismissed_at: str | None
    dismissed_because: str | None


def citing(
    source_id: str, relation: Relation, belief_id: str, *, echo: bool = False, **remarks: Unpack[Remarks]
) -> Edge:
    given = {name: remark for name, remark in remarks.items() if remark is not None}
    properties = orjson.dumps(given, option=orjson.OPT_SORT_KEYS).decode() if given else None
    return Edge(
        source_id, ECHOES if echo and relation == "supports" else relation.upper(), belief_id, properties
    )


def remarks_on(edge: Edge) -> Remarks:
    return orjson.loads(edge.properties) if edge.properties else {}


class Citation(NamedTuple):
    source: Evidence
    edge: Edge

    @property
    def relation(self) -> Relation:
        return RELATIONS[self.edge.type]

    @property
    def dismissed(self) -> bool:
        return "dismissed_by" in remarks_on(self.edge)


def citations_in(subgraph: Subgraph) -> defaultdict[str, list[Citation]]:
    """The sources of each belief in a subgraph, in a fixed order."""
    nodes = cast("dict[str, Evidence]", subgraph.nodes)
    citations = defaultdict(list)
    for edge in sorted(subgraph.edges):
        if edge.type in RELATIONS:
            citations[edge.target].append(Citation(nodes[edge.source], edge))
    return citations


def with_sources(
    graph: Reader, belief_ids: Collection[str], sight: Filter = ANYTHING, known_at: int | None = None
) -> Subgraph:
    return graph.walk(Walk(belief_ids, RELATIONS, "upstream", 1, None, sight, known_at))
