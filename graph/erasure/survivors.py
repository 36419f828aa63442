"""The text that outlives an erasure. Any that is not listed here goes, so a new field is safe by default.

Numbers, flags, times and fixed words always stay. Fields are listed by name, at whatever depth they are.
"""

from functools import cache

from claimgraph.graph.context.records import Manifest
from claimgraph.graph.evidence.records import Observation, RetractedSource, Retraction
from claimgraph.graph.extraction.records import Extraction, Proposal
from claimgraph.graph.notifications.records import Notification, NotificationDelivery, NotificationPolicy
from claimgraph.graph.spaces.knowledge.records import KnowledgeItem
from claimgraph.graph.spaces.sources.records import SourceRecord
from claimgraph.graph.store.records import Record
from claimgraph.graph.work.records import Effect

REFERENCES = frozenset(
    """id actor_id workspace_id project_id subject_id agent_id observer_id principal_id approver_id key_id
    updated_by decided_by undone_by verified_by started_by authorized_by used_by superseded_by
    observation_id observation_ids evidence_ids claim_id retraction_id withdrawn_sources stated_in omitted
    context_id space_id space_ids muted_space_ids draws_on resource_id related_ids event_ids
    session_id origin_session_id parent_id summary_id item_id file_version_id binding_id artifact_id
    task_id plan_id run_id current_run_id retry_of branch_of step_id worker_id worker_principal_ids
    approval_id provider_id route_id route_resolution_id extraction_id proposal_id
    notification_id endpoint_id fallback_id fallback_of""".split()  # noqa: SIM905
)
"""Ids of records and principals. They stay in every type, so the graph keeps its shape and its audiences."""

_QUIET_HOURS = ("start", "end", "time_zone")

OWN: dict[type[Record], tuple[str, ...]] = {
    # Where it came from, so that an audit can still say what was purged.
    Observation: ("source_type", "source_ref", "source_id"),
    # A retracted source stays retracted.
    Retraction: ("source_refs", "reach"),
    RetractedSource: ("source_ref",),
    # By these, an indexing or a sync knows not to read it in again.
    KnowledgeItem: ("path",),
    SourceRecord: ("native_id",),
    # It must not be attempted twice.
    Effect: ("idempotency_key",),
    Manifest: ("as_of",),
    # Which model was shown it.
    Extraction: ("route", "model"),
    Proposal: ("model",),
    # The service's own wording.
    Notification: ("template", "resource_type", "group_key", *_QUIET_HOURS),
    NotificationDelivery: ("template", "resource_type"),
    NotificationPolicy: _QUIET_HOURS,
}

MAY_HOLD_DIGESTS = frozenset({"source_ref", "source_id", "native_id"})
"""A source that has no name for something names it by a digest of its text. That part goes."""

ON_EDGES = frozenset({"created_at", "dismissed_by", "dismissed_at", "already_fallen"})


@cache
def survivors(model: type[Record]) -> frozenset[str]:
    return REFERENCES.union(OWN.get(model, ()))
