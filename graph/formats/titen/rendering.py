"""From a record to its line. A field that Titen lacks is there only if it has something to say."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from typing import Any

from claimgraph.graph.access.records import ApiKey, Membership, Workspace
from claimgraph.graph.evidence.citations import ECHOES, RELATIONS, remarks_on
from claimgraph.graph.evidence.claims import Dismissal
from claimgraph.graph.evidence.records import Claim, Observation
from claimgraph.graph.evidence.views import stored_metadata
from claimgraph.graph.formats.titen.lines import SpaceDetails
from claimgraph.graph.managed.records import Space
from claimgraph.graph.spaces.projects import repository_project
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.records import Record

Fields = dict[str, Any]

_TITEN_FIELDS: dict[type[Record], tuple[str, str]] = {
    ApiKey: (
        "api_key",
        "principal_id principal_kind key_hash label scopes max_trust created_at not_before expires_at "
        "revoked_at",
    ),
    Workspace: ("workspace", "name created_at"),
    Membership: ("membership", "workspace_id principal_id principal_kind role created_at"),
    Space: ("project", "reference created_at"),
    Observation: (
        "observation",
        "subject_id project_id workspace_id agent_id run_id actor_id kind content content_hash source_type "
        "source_ref trust visibility occurred_at ingested_at",
    ),
    Claim: (
        "claim",
        "subject_id project_id workspace_id observer_id actor_id kind statement confidence trust visibility "
        "status version valid_from valid_to created_at superseded_by",
    ),
}
_NO_MODEL_TOOK_PART = {"enrichment_job_id": None, "enrichment_key": None, "enrichment_key_archived": 0}


def line_of(record: Record, edges: Iterable[Edge] = (), claim_ids: Collection[str] = ()) -> Fields:
    """`edges` lead from a claim's sources, and `claim_ids` tells which of those are claims."""
    kind, names = _TITEN_FIELDS[type(record)]
    line = {"type": kind, "id": record.id} | {name: getattr(record, name) for name in names.split()}
    match record:
        case Observation():
            return line | _given(
                source_id=record.source_id,
                metadata=stored_metadata(record.metadata),
                retractions=record.retractions and [dict(each) for each in record.retractions],
                purged=record.purged,
            )
        case Claim():
            sources = [_source(record, edge, edge.source in claim_ids) for edge in sorted(edges)]
            line |= _NO_MODEL_TOOK_PART | {"sources": sources, "enrichments": []}
            return line | _given(
                ceiling=None if record.ceiling == record.trust else record.ceiling,
                attribute=record.attribute,
                value=record.value,
                metadata=stored_metadata(record.metadata),
                reason=record.reason,
                decided_by=record.decided_by,
                decided_at=record.decided_at,
                withdrawn_sources=record.withdrawn_sources,
            )
        case ApiKey():
            line["scopes"] = " ".join(record.scopes)
            if record.data_target_type != "organization":
                line |= {"data_target_type": record.data_target_type, "data_target_id": record.data_target_id}
        case Space():
            return line | {"reference": record.reference or record.id} | _beyond_a_repository(record)
        case Membership():
            return line | _given(removed_at=record.removed_at)
    return line


def _beyond_a_repository(space: Space) -> Fields:
    """Links to other Spaces stay behind, since an import could not check them."""
    names = SpaceDetails.model_fields.keys() - {"draws_on"}
    details = space.model_dump(include=names, exclude_none=True)
    if space.reference:
        plain = repository_project(space.id, space.reference, space.actor_id, space.created_at)
        if details == plain.model_dump(include=names, exclude_none=True):
            return {}
    reader = space.actor_id if space.visibility == "private" else None
    return _given(workspace_id=space.workspace_id, actor_id=reader, space=details)


def _source(claim: Claim, edge: Edge, is_claim: bool) -> Fields:
    remarks = remarks_on(edge)
    dismissal = Dismissal.among(remarks)
    return {
        "claim_id" if is_claim else "observation_id": edge.source,
        "relation": RELATIONS[edge.type],
        "created_at": remarks.get("created_at") or claim.created_at,
    } | _given(
        metadata=stored_metadata(remarks.get("metadata")),
        dismissed=dismissal and asdict(dismissal),
        echo=edge.type == ECHOES or None,
    )


def _given(**fields: object) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}
