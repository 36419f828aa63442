"""Claims in an order that can be imported. A claim *needs* its replacement and the claims that it cites."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping

from claimgraph.graph.evidence.citations import SUPERSEDES, SUPPORTS
from claimgraph.graph.formats.titen.entries import ClaimEntry
from claimgraph.graph.store.protocol import Edge

Links = Mapping[str, Collection[str]]


def edges_into(entry: ClaimEntry) -> list[Edge]:
    """From each record that the claim needs."""
    claim = entry.record
    replaced = [Edge(claim.superseded_by, SUPERSEDES, claim.id)] if claim.superseded_by else []
    return [*entry.edges, *replaced]


def links(edges: Iterable[Edge]) -> tuple[Links, Links]:
    """What each record needs, and what needs it."""
    needs, needed_by = defaultdict(list), defaultdict(list)
    for edge in edges:
        needs[edge.target].append(edge.source)
        needed_by[edge.source].append(edge.target)
    return needs, needed_by


def reachable(start: Iterable[str], onward: Links, avoiding: Container[str] = ()) -> set[str]:
    found, waiting = set(), list(start)
    while waiting:
        if (each := waiting.pop()) not in found and each not in avoiding:
            found.add(each)
            waiting += onward.get(each, ())
    return found


def needed_first(ids: Collection[str], edges: Iterable[Edge]) -> list[list[str]]:
    """In id order where needs allow. Claims that need one another share a group, with supports first."""
    inner = [edge for edge in edges if edge.source in ids and edge.target in ids]
    if not inner:
        return [[each] for each in sorted(ids)]
    import networkx as nx

    needs: nx.DiGraph[str] = nx.DiGraph([(edge.source, edge.target) for edge in inner])
    supports: nx.DiGraph[str] = nx.DiGraph([(e.source, e.target) for e in inner if e.type == SUPPORTS])
    needs.add_nodes_from(ids)
    supports.add_nodes_from(ids)
    place = {each: n for n, each in enumerate(nx.lexicographical_topological_sort(supports))}
    condensed = nx.condensation(needs)
    groups = {n: sorted(condensed.nodes[n]["members"], key=place.__getitem__) for n in condensed}
    return [groups[n] for n in nx.lexicographical_topological_sort(condensed, key=lambda n: min(groups[n]))]
