"""Which records are in a run. Their types belong to higher layers, so they are known by what they declare."""

from collections.abc import Sequence

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.records import Owned
from claimgraph.graph.store.filters import ANYTHING, Filter
from claimgraph.graph.store.protocol import Direction
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import EVERY, RECORD_TYPES, Record

# These keep a `run_id` as it was sent, and have an edge that leads from their run in this direction.
LINKED: dict[str, tuple[str, Direction]] = {
    "Observation": ("PRODUCED", "downstream"),
    "Manifest": ("SUPPLIED_TO", "upstream"),
}
# This has neither an edge nor an index to its run, and is private to its `actor_id`.
PERSONAL = "Notification"


def naming(caller: Caller, run_id: str, run: Owned | None) -> Filter:
    """The run and the records that name it, as far as the caller sees them."""
    inside = caller.sight.where(id=run_id) | caller.sight.where(run_id=run_id)
    if run and (label := getattr(run, "label", None)):
        # Its principal may have named it by its label.
        inside |= caller.sight.where(run_id=label, actor_id=run.actor_id)
    return inside


def namesakes(graph: Reader, run_id: str, records: Sequence[Record]) -> set[str]:
    """Those that name a run and are not in it. Anyone can use its id or its label as a label of their own."""
    others = {each.id for each in records if getattr(each, "run_id", None) != run_id}
    for label, (edge_type, direction) in LINKED.items():
        ids = {each.id for each in records if type(each).__name__ == label}
        edges = graph.links(ids, [edge_type], "upstream" if direction == "downstream" else "downstream")
        ends = [(edge.source, edge.target) for edge in edges]
        others = (others | ids).difference(*(pair for pair in ends if run_id in pair))
    return others - {run_id}


def gather(graph: Reader, caller: Caller, run_id: str) -> set[str]:
    """The ids of a run and of all that the caller can see in it. Some may be out of its sight."""
    ids = {run_id}
    for model in RECORD_TYPES.values():
        if "run_id" in model.indexed:
            ids.update(row[0] for row in graph.skim(model, ["run_id"], by=("run_id", run_id)))
    for edge_type, direction in LINKED.values():
        for edge in graph.links([run_id], [edge_type], direction):
            ids.update((edge.source, edge.target))
    whose = (EVERY, "") if caller.view == "organization" else ("actor_id", caller.principal_id)
    told = graph.skim(
        RECORD_TYPES[PERSONAL], ["run_id"], ANYTHING.where(run_id=run_id), after=run_id, by=whose
    )
    return ids.union(row[0] for row in told)
