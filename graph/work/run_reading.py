"""Reading runs, and exactly what one was given."""

from dataclasses import dataclass

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.paging import Page, slice_of
from claimgraph.graph.context.manifests import StoredPack, read_back
from claimgraph.graph.evidence.citations import SUPPLIED_TO
from claimgraph.graph.inputs import Identifier
from claimgraph.graph.managed import reading
from claimgraph.graph.managed.reading import KnownAt, Listing, ListQuery
from claimgraph.graph.managed.records import SpacePolicy
from claimgraph.graph.runs.records import Checkpoint, Run
from claimgraph.graph.spaces.records import ContextPack, slot
from claimgraph.graph.store.protocol import Walk
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.pulses import with_pulses
from claimgraph.graph.work.records import PlanRevision, Steering, Task


class RunQuery(ListQuery):
    task_id: Identifier | None = None
    label: Identifier | None = None


class PartQuery(ListQuery):
    run_id: Identifier | None = None


@dataclass(slots=True)
class Inputs:
    run_id: str
    task: Task | None
    """As it was when the run started."""
    plan: PlanRevision | None
    policy: SpacePolicy
    context_pack: ContextPack | None
    checkpoint: Checkpoint | None
    """The one that a branch began from."""
    steering: list[Steering]
    manifests: list[StoredPack]
    """Oldest first. A manifest is private to whoever compiled it, except in the organization's view."""
    cursor: str | None
    view: View


def get(graph: Reader, caller: Caller, run_id: str, when: KnownAt) -> Run:
    run = reading.get(graph, caller, Run, run_id, when)
    return run if when.known_at else with_pulses(graph, [run])[0]


def listed(graph: Reader, caller: Caller, query: RunQuery) -> Listing[Run]:
    found = reading.listed(graph, caller, Run, query)
    return found if query.known_at else Listing(with_pulses(graph, found.items), found.cursor)


def inputs(graph: Reader, caller: Caller, run_id: str, page: Page) -> Inputs:
    run = caller.fetch(graph, Run, run_id)
    tasks = [version.record for version in graph.versions(run.task_id)] if run.task_id else []
    first = graph.versions(run.id)[0].record if run.branch_of else None
    packs = graph.find(ContextPack, "slot", [slot(run.project_id, run.context_pack_version)], caller.sight)
    supplied = graph.walk(Walk([run.id], (SUPPLIED_TO,), "upstream", 1, None, caller.sight))
    manifest_ids, cursor = slice_of(sorted(edge.source for edge in supplied.edges), page.cursor, page.limit)
    return Inputs(
        run.id,
        next((each for each in tasks if isinstance(each, Task) and each.version == run.task_version), None),
        caller.fetch(graph, PlanRevision, run.plan_id) if run.plan_id else None,
        run.policy,
        next(iter(packs), None),
        first.checkpoint if isinstance(first, Run) else None,
        graph.find(Steering, "run_id", [run.id], caller.sight),
        [read_back(graph, caller, manifest_id) for manifest_id in manifest_ids],
        cursor,
        caller.view,
    )
