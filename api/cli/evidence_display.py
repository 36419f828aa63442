"""Evidence and disputes, drawn for a terminal."""

from collections import defaultdict

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text
from rich.tree import Tree

from claimgraph.api.cli.terminal import line, show, styled
from claimgraph.graph.evidence.citations import RELATIONS
from claimgraph.graph.evidence.disputes import DisputeList
from claimgraph.graph.evidence.explanation import Explanation
from claimgraph.graph.evidence.nodes import EdgeView, NodeView
from claimgraph.graph.wording import counted

_ORDER = [kind.lower() for kind in RELATIONS]
_GROUNDS = {
    "contradicting_evidence": "contradicted by",
    "disputed_support": "rests on disputed",
    "rival_claim": "rivalled by",
}


def show_explanation(found: Explanation, depth: int) -> None:
    claim = found.claim
    heading = line(styled(claim.status), f" · {claim.trust} · {claim.visibility} · ", (claim.claim_id, "dim"))
    tree = Tree(Group(line((claim.claim, "bold")), heading), guide_style="dim")
    _Branches(found).draw(tree, claim.claim_id, depth)
    show(tree, "", found.status.text, found.trust.text, found.visibility.text)

    if found.origins:
        names = [f"“{origin.ref or origin.type}”" for origin in found.origins]
        listed = ", ".join(names[:8]) + (", …" if len(names) > 8 else "")
        show(f"It has {counted(len(names), 'independent origin')}: {listed}.")
    if found.echoes:
        show(f"Not counted: {counted(len(found.echoes), 'support')} from runs that had been told this claim.")
    if needed := found.cannot_stand_without:
        names = [f"the source “{source.ref or source.type}”" for source in needed.sources]
        names += [record.id for record in needed.records]
        if names:
            show(f"It cannot stand without {', '.join(names[:8])}{', …' if len(names) > 8 else '.'}")
    if found.not_valid_at:
        show(f"Not true at that time: {', '.join(found.not_valid_at)}.")
    if found.truncated:
        show(f"Only the nearest {len(found.nodes):,} records were considered.")
    show(line((f"View: {found.view}.", "dim")))


class _Branches:
    def __init__(self, found: Explanation) -> None:
        self._nodes = {node.id: node for node in found.nodes}
        self._sources: defaultdict[str, list[EdgeView]] = defaultdict(list)
        for edge in sorted(found.edges, key=lambda edge: _ORDER.index(edge.type)):
            self._sources[edge.target].append(edge)
        self._drawn: set[str] = set()
        self._roles: defaultdict[str, list[str]] = defaultdict(list)
        for role, reason in (("sets the trust", found.trust), ("sets the visibility", found.visibility)):
            if len(reason.path) > 1:
                self._roles[reason.path[-1]].append(role)

    def draw(self, tree: Tree, claim_id: str, depth: int) -> None:
        self._drawn.add(claim_id)
        for edge in self._sources[claim_id]:
            source = self._nodes[edge.source]
            remarks = (["dismissed"] if edge.dismissed else []) + self._roles[source.id]
            label = line(styled(edge.type), " ", source.text)
            branch = tree.add(Group(label, _facts(source, remarks)))
            if not self._sources[source.id]:
                continue
            if source.id in self._drawn:
                branch.add(line(("its evidence is shown above", "dim")))
            elif depth == 1:
                branch.add(line((f"more: claimgraph why {source.id}", "dim")))
            else:
                self.draw(branch, source.id, depth - 1)


def _facts(node: NodeView, remarks: list[str]) -> Text:
    origin = f"source: {node.source.ref or node.source.type}" if node.source else node.type
    facts = line((f"{origin} · {node.trust} · {node.visibility} · {node.id}", "dim"))
    if node.status not in ("live", "active"):
        facts += line(" · ", styled(str(node.status)))
    for remark in remarks:
        facts += line(" · ", (remark, "bold"))
    return facts


def show_disputes(listed: DisputeList) -> None:
    blocks: list[RenderableType] = []
    for dispute in listed.disputes:
        weight = f" · {counted(dispute.dependants, 'dependant')}" if dispute.dependants else ""
        grounds = [
            line((_GROUNDS[ground.reason], "yellow"), " ", _behind(ground.records, ground.truncated))
            for ground in dispute.grounds
        ]
        body = Padding(Group(line((dispute.claim.claim, "bold")), *grounds), (0, 0, 1, 2), expand=False)
        blocks += [line(dispute.claim_id, (f" · {dispute.claim.trust}{weight}", "dim")), body]
    shown = f" The first {len(listed.disputes):,} are shown." if listed.cursor else ""
    advice = " `claimgraph why ID` shows the evidence." if listed.total else ""
    show(Group(*blocks), f"{counted(listed.total, 'open dispute')}.{shown}{advice}")


def _behind(records: list[NodeView], truncated: bool) -> str:
    names = dict.fromkeys(f"“{r.source.ref or r.source.type}”" if r.source else r.id for r in records)
    return ", ".join(names) + (", …" if truncated else "")
