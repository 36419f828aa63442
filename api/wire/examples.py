"""Example requests, by operation. The tests send each one, with real records in place of ids like `obs_1`."""

from typing import Any

_IN_SPACE = {"subject_id": "space_1", "project_id": "space_1"}
_SUPPORT = [{"observation_id": "obs_1", "relation": "supports"}]
_OBSERVATION = {
    **_IN_SPACE,
    "kind": "tool_result",
    "content": "The bell weighs 410 kilograms.",
    "source": {"type": "tool", "ref": "crane-scale"},
}
_ASKING = {**_IN_SPACE, "task": "Can the bell be rung?", "max_tokens": 2000}
_RENAMING = {"expected_version": 1, "name": "A better name"}


def _weighing_evidence(family: str, replacement: str) -> dict[str, dict[str, Any]]:
    return {
        f"{family}.cite": {"sources": [{"observation_id": "obs_3", "relation": "qualifies"}]},
        f"{family}.withdraw": {
            "sources": [{"observation_id": "obs_2", "relation": "contradicts"}],
            "reason": "It was about another bell.",
        },
        f"{family}.resolve": {
            "expected_version": 1,
            "outcome": "uphold",
            "dismiss": ["obs_2"],
            "reason": "The survey is the later of the two.",
        },
        f"{family}.supersede": {"expected_version": 1, "superseded_by": replacement},
    }


BODIES: dict[str, dict[str, Any]] = {
    "approvals.request": {
        "run_id": "run_1",
        "capability": "shop.refund",
        "target": "shop/orders/7",
        "risk": "R3",
        "consequence": "The order for the rope is undone.",
    },
    "approvals.request_for_claim": {"claim_id": "claim_3", "consequence": "Ringers will rely on it."},
    "approvals.decide": {"decision": "approve"},
    "artifacts.create": {"name": "invoice.txt", "run_id": "run_1"},
    "artifacts.update": _RENAMING,
    "claims.consolidate": {
        **_IN_SPACE,
        "claims": [{"kind": "semantic_fact", "statement": "The bell is whole.", "sources": _SUPPORT}],
    },
    **_weighing_evidence("claims", "claim_2"),
    "claims.revoke": {"expected_version": 1, "reason": "The survey was of another bell."},
    "claims.expire": {"expected_version": 1, "reason": "The bell has been recast."},
    "context.compile": _ASKING,
    "context.preview": _ASKING,
    "context.feedback": {"outcome": "useful", "claim_id": "claim_1"},
    "deletions.create": {"mode": "trash", "dry_run": True},
    "effects.begin": {
        "intent": "Order grease",
        "capability": "shop.order",
        "target": "shop/grease",
        "risk": "R2",
        "idempotency_key": "grease",
    },
    "effects.finish": {"outcome": "confirmed", "receipt": "Order 7"},
    "extraction.extract": {"space_id": "space_1", "rules_only": True, "dry_run": True},
    "extraction.accept": {"reason": "It matches the minutes."},
    "extraction.reject": {"reason": "It was only discussed."},
    "inbox.capture": {"text": "Ask about the tower's ladder."},
    "inbox.correct": {"space_id": "space_1"},
    "inbox.dispatch": {"space_id": "space_1"},
    "keys.create": {"label": "surveyor", "scopes": ["observations:write", "claims:read"]},
    **_weighing_evidence("knowledge", "note_2"),
    "knowledge.index": {"space_id": "space_1", "folder": "folder_1"},
    "knowledge.propose": {
        "space_id": "space_1",
        "path": "folder_1/clapper.md",
        "text": "# Clapper\n\nIt is iron.\n",
    },
    "knowledge.propose_revision": {"expected_version": 1, "text": "# Ropes\n\nThe ropes are flax.\n"},
    "memberships.create": {
        "principal_id": "sexton",
        "principal_kind": "human",
        "role": "member",
        "workspace_id": "ws_1",
    },
    **_weighing_evidence("memory", "mem_2"),
    "memory.propose": {"space_id": "space_1", "statement": "Ring at dusk.", "sources": _SUPPORT},
    "memory.edit": {"expected_version": 1, "statement": "Ring at one.", "sources": _SUPPORT},
    "notifications.set_policy": {"muted_space_ids": ["space_2"]},
    "notifications.register_endpoint": {"name": "Tablet", "kind": "device"},
    "observations.create": _OBSERVATION,
    "observations.create_batch": {"observations": [_OBSERVATION]},
    "projects.resolve": {"reference": "parish/tower", "create": True},
    "providers.configure": {"name": "hosted", "base_url": "https://models.example.com/v1"},
    "providers.update": {"expected_version": 1, "quota": {"period": "day", "requests": 500}},
    "providers.report_usage": {"requests": 1, "tokens": 900},
    "resources.create": {"name": "The founder's catalogue", "kind": "book"},
    "resources.update": _RENAMING,
    "resources.link": {"space_id": "space_2"},
    "resources.check": {"available": True},
    "retention.update": {"days": {"notifications": 90}},
    "retention.apply": {"days": {"notifications": 90}, "dry_run": True},
    "retractions.create": {"observation_ids": ["obs_1"], "reason": "The gauge was bent.", "dry_run": True},
    "routing.create": {"name": "careful", "provider_id": "prov_1", "model": "large"},
    "routing.update": {"expected_version": 1, "model": "medium"},
    "routing.set_policy": {"route": "usual"},
    "routing.resolve": {"run_id": "run_1"},
    "routing.simulate": {"unavailable": ["prov_1"]},
    "runs.transition": {"to": "waiting_user", "reason": "Hemp or flax?"},
    "runs.heartbeat": {"usage": {"input_tokens": 700, "output_tokens": 90}},
    "runs.checkpoint": {"state": {"ordered": ["rope"]}},
    "runs.reconcile": {
        "effects": [{"effect_id": "eff_2", "outcome": "confirmed", "readback": "The shop lists order 7."}]
    },
    "runs.move_step": {"to": "started"},
    "sessions.create": {"space_id": "space_1", "title": "Rope suppliers"},
    "sessions.update": {"expected_version": 1, "title": "May festival"},
    "sessions.type": {"type": "research"},
    "sessions.post_message": {
        "role": "user",
        "text": "Here is the survey.",
        "attachments": [{"type": "observation", "ref": "obs_1"}],
    },
    "sessions.summarize": {"text": "A date was set."},
    "sources.bind": {"space_id": "space_1", "name": "Notes", "folder": {"path": "folder_1"}},
    "sources.update": _RENAMING,
    "sources.reconcile": {"decision": "confirm", "observation_ids": ["obs_5"], "reason": "It still holds."},
    "spaces.create": {"name": "Churchyard", "type": "area"},
    "spaces.update": _RENAMING,
    "spaces.publish_context_pack": {"entries": [{"role": "constraints", "text": "Never ring alone."}]},
    "spaces.review": {"current_state": "Ready for the festival."},
    "spaces.import": {
        "document": {
            "format": "claimgraph.space",
            "format_version": 1,
            "space": {"id": "vestry", "name": "Vestry", "type": "area", "visibility": "private"},
        }
    },
    "system.backup": {"name": "before-upgrade.backup"},
    "system.restore": {"name": "before-upgrade.backup", "dry_run": True},
    "tasks.create": {"space_id": "space_1", "title": "Oil the bearings", "goal": "The bell swings freely."},
    "tasks.update": {"expected_version": 1, "goal": "Two ropes are ordered."},
    "tasks.plan": {"steps": [{"key": "order", "title": "Place the order"}]},
    "tasks.steer": {"instruction": "Prefer flax."},
    "workers.select": {"worker_class": "buyer", "runtime_adapter": "script", "tool_grant": ["shop.order"]},
    "workers.start": {"contract_versions": [1]},
    "workers.steer": {"instruction": "Ask for the price first."},
    "workers.invoke": {"tool": "shop.order", "risk": "R0", "arguments": {"metres": 20}},
    "workers.report_invocation": {"event": "started"},
    "workspaces.create": {"name": "Wardens"},
}

QUERIES: dict[str, dict[str, str]] = {
    "audit.verification": {"view": "organization"},
    "context.explain": {"claim_id": "claim_1"},
    "knowledge.query": {"q": "bell"},
    "memory.query": {"q": "bell"},
    "provenance.brief": {"source_ref": "survey_1"},
    "provenance.changes": {"since": "2026-03-04"},
    "provenance.path": {"to": "claim_1"},
}
