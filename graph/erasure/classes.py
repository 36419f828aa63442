"""Which records each class of retention covers, and which of those are due."""

from collections.abc import Collection
from typing import NamedTuple

from claimgraph.graph.access.records import Owned
from claimgraph.graph.context.records import Feedback, Manifest
from claimgraph.graph.erasure.records import RetentionClass
from claimgraph.graph.erasure.use import in_use, runs_under_way, serving_work
from claimgraph.graph.evidence.citations import RELATIONS
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.extraction.records import Extraction, Proposal
from claimgraph.graph.managed.records import Space
from claimgraph.graph.notifications.records import Notification, NotificationDelivery
from claimgraph.graph.runs.records import Run
from claimgraph.graph.spaces.knowledge.records import FileVersion, KnowledgeItem, Revision
from claimgraph.graph.spaces.memory.records import Memory
from claimgraph.graph.spaces.records import (
    ContextPack,
    InboxItem,
    Message,
    ResourceLink,
    Session,
    SessionSummary,
)
from claimgraph.graph.store.filters import ANYTHING, Filter
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record
from claimgraph.graph.work.approvals.records import Approval
from claimgraph.graph.work.artifacts.records import Artifact, Chunk
from claimgraph.graph.work.records import ToolInvocation
from claimgraph.graph.work.routing.records import RouteResolution

_TIMES = ("updated_at", "ingested_at", "recorded_at", "created_at")
_where = ANYTHING.where
_EXTRACTED = (Extraction, Proposal)
"""They may repeat an observation, and so go when it does."""


class Coverage(NamedTuple):
    records: dict[type[Owned], Filter]
    parts: tuple[type[Record], ...] = ()
    """The only types into which it follows their text, so that one class never expires another."""


COVERED: dict[RetentionClass, Coverage] = {
    "sessions": Coverage(
        {Session: _where(status=["closed", "archived"]), InboxItem: _where(status="archived")},
        (Message, SessionSummary, InboxItem),
    ),
    "context": Coverage(
        {
            ContextPack: ANYTHING,
            KnowledgeItem: _where(status=["superseded"]),
            Revision: _where(status="rejected"),
            Proposal: _where(status="rejected"),
            ResourceLink: _where(status="unlinked"),
        }
    ),
    "source_projections": Coverage({Observation: _where(kind="imported_source")}, (FileVersion, *_EXTRACTED)),
    "tool_output": Coverage(
        {ToolInvocation: ANYTHING, Observation: _where(kind=["tool_result", "system_event"])}, _EXTRACTED
    ),
    "artifacts": Coverage(
        {Artifact: _where(kind=["document", "code", "patch", "data", "log", "other"])}, (Chunk,)
    ),
    "recordings": Coverage({Artifact: _where(kind=["recording", "image"])}, (Chunk,)),
    "notifications": Coverage({Notification: ANYTHING, NotificationDelivery: ANYTHING}),
    "memories": Coverage({Memory: ANYTHING}, (Observation, *_EXTRACTED)),
    "audit": Coverage(dict.fromkeys((Manifest, Feedback, Approval, RouteResolution), ANYTHING)),
}


def due(graph: Reader, records: Collection[Owned], before: str) -> list[Owned]:
    """Those that were last changed before a time, and that nothing needs any more."""
    old = [each for each in records if not each.erased_at and _last_changed(each) < before]
    needed = in_use(graph, old) | serving_work(graph, old) | cited(graph, old) | _packs_in_use(graph, old)
    return [each for each in old if each.id not in needed and not _is_current(each)]


def cited(graph: Reader, records: Collection[Record], apart_from: Collection[str] = ()) -> set[str]:
    """The observations among these that bear on a belief."""
    ids = [each.id for each in records if isinstance(each, Observation)]
    return {
        edge.source for edge in graph.links(ids, RELATIONS, "downstream") if edge.target not in apart_from
    }


def _last_changed(record: Owned) -> str:
    return str(next(vars(record)[name] for name in _TIMES if name in vars(record)))


def _is_current(record: Owned) -> bool:
    if isinstance(record, Notification):
        return record.awaiting is not None
    return isinstance(record, Observation) and record.kind == "imported_source" and not record.stale


def _packs_in_use(graph: Reader, records: Collection[Owned]) -> set[str]:
    packs = [each for each in records if isinstance(each, ContextPack)]
    space_ids = {str(pack.project_id) for pack in packs}
    users: list[Space | Session | Run] = [
        *graph.get_many(Space, space_ids).values(),
        *graph.find(Session, "project_id", space_ids, _where(status="open")),
        *runs_under_way(graph, space_ids),
    ]
    pinned = {(each.project_id, each.context_pack_version) for each in users}
    return {pack.id for pack in packs if (pack.project_id, pack.number) in pinned}
