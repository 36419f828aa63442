"""Reading back what someone was told, beside what has changed since."""

from dataclasses import dataclass, fields
from typing import Literal

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.context.packs import Pack, pack_of
from claimgraph.graph.context.records import EVERY_SUBJECT, Components, Manifest, Number, Omission, Policy
from claimgraph.graph.evidence.changes import StandingChange, visible_changes
from claimgraph.graph.evidence.propagation import Change
from claimgraph.graph.evidence.records import Belief
from claimgraph.graph.inputs import Identifier, Query
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record

Verdict = Literal[
    "selected",
    "top_k",
    "duplicate",
    "kind_cap",
    "budget",
    "policy",
    "not_yet_made",
    "out_of_scope",
    "not_live",
    "not_valid",
    "not_a_candidate",
    "not_shown",
]

_BECAUSE: dict[Verdict, str] = {
    "top_k": "It was a candidate, and ranked below the top {policy.top_k}.",
    "duplicate": "It was a candidate, and a better ranked claim had exactly the same statement.",
    "kind_cap": "It was a candidate, and the pack had its {policy.max_per_kind} of the kind {claim.kind}.",
    "budget": "It was a candidate, and did not fit in what was left of {policy.max_tokens} tokens.",
    "policy": "It matched, and a Space's policy on evidence or sensitivity kept it out.",
    "not_yet_made": "It had not been made yet.",
    "out_of_scope": "It is about another subject, or in another project, than was asked for.",
    "not_live": "It was {claim.status}, and only active and disputed claims are given.",
    "not_valid": "It was not true at {policy.as_of}.",
    "not_shown": "It was not part of that tool's answer.",
    "not_a_candidate": (
        "It was not among the {policy.max_candidates} best matches for the task "
        "that the principal could read, by its statement or its evidence."
    ),
}


class ClaimNamed(Query):
    claim_id: Identifier


@dataclass(slots=True, kw_only=True)
class StoredPack(Pack):
    actor_id: str
    created_at: str
    policy: Policy
    versions: dict[str, int]
    omitted: dict[Omission, list[str]]
    changes: list[StandingChange]
    """The items whose status or trust is no longer what was given."""
    now_stale: list[str]
    revised: list[str]
    """What was given that has since gone stale, and what has a later version."""
    withheld_items: int
    """Items that the reader can no longer see."""
    view: View


@dataclass(slots=True)
class Selection:
    context_id: str
    claim_id: str
    selected: bool
    reason: Verdict
    text: str
    score: Number | None = None
    score_components: Components | None = None


def read_back(graph: Reader, caller: Caller, context_id: str) -> StoredPack:
    manifest = caller.fetch(graph, Manifest, context_id)
    given = manifest.given_ids
    now = _in_sight(graph, caller, manifest)
    then = graph.get_many(Record, now.keys() & given, manifest.sequence)
    items = [
        each.model_copy(update={"evidence_ids": [source for source in each.evidence_ids if source in now]})
        for each in manifest.items
    ]
    left_out = [each for each in manifest.background_omitted if each.id in now]
    pack = pack_of(manifest.model_copy(update={"items": items, "background_omitted": left_out}), then)
    pairs = [(then[each], now[each]) for each in given if each in then]
    beliefs = [Change(old, new) for old, new in pairs if isinstance(old, Belief) and isinstance(new, Belief)]
    return StoredPack(
        **{each.name: getattr(pack, each.name) for each in fields(pack)},
        actor_id=manifest.actor_id,
        created_at=manifest.created_at,
        policy=manifest.policy,
        versions={each.id: each.version for each in manifest.items if each.id in then}
        | {each.id: each.version for each in manifest.background if each.id in then},
        omitted={why: [each for each in ids if each in now] for why, ids in manifest.omitted.items()},
        changes=visible_changes(caller, beliefs),
        now_stale=[after.id for before, after in beliefs if after.stale and not before.stale],
        revised=[each for each in then if vars(now[each])["version"] != vars(then[each])["version"]],
        withheld_items=len(given) - len(then),
        view=caller.view,
    )


def explain_selection(graph: Reader, caller: Caller, context_id: str, named: ClaimNamed) -> Selection:
    manifest = caller.fetch(graph, Manifest, context_id)
    current = caller.fetch(graph, Belief, named.claim_id)
    for place, given in enumerate(manifest.items, 1):
        if given.id == current.id:
            if given.components is None:
                return Selection(
                    manifest.id, current.id, True, "selected", "It was shown in a tool's answer."
                )
            parts = ", ".join(f"{name} {value}" for name, value in given.components)
            text = f"It was item {place} of {len(manifest.items)}, with a score of {given.score}: {parts}."
            return Selection(manifest.id, current.id, True, "selected", text, given.score, given.components)
    if current.id in manifest.given_ids:
        return Selection(
            manifest.id, current.id, True, "selected", "It was given as background, whatever the task."
        )
    claim = graph.get(Belief, current.id, manifest.sequence)
    verdict = _why_not(manifest, claim)
    text = _BECAUSE[verdict].format(policy=manifest.policy, claim=claim)
    return Selection(manifest.id, current.id, False, verdict, text)


def _why_not(manifest: Manifest, claim: Belief | None) -> Verdict:
    if claim is None:
        return "not_yet_made"
    if not manifest.policy.ranked:
        return "not_shown"
    for reason, ids in manifest.omitted.items():
        if claim.id in ids:
            return reason
    if not _in_scope(manifest, claim):
        return "out_of_scope"
    if not claim.live:
        return "not_live"
    return "not_a_candidate" if claim.valid_at(manifest.policy.as_of) else "not_valid"


def _in_scope(manifest: Manifest, claim: Belief) -> bool:
    if spaces := manifest.policy.space_ids:
        return claim.project_id in spaces
    any_project = manifest.policy.project_mode == "cross_project"
    return manifest.subject_id in (claim.subject_id, EVERY_SUBJECT) and (
        any_project or claim.project_id == manifest.project_id
    )


def _in_sight(graph: Reader, caller: Caller, manifest: Manifest) -> dict[str, Record]:
    """Access is always today's, whatever the principal could see then."""
    named = {each for given in manifest.items for each in (given.id, *given.evidence_ids)}
    found = graph.get_many(Record, named.union(manifest.given_ids, *manifest.omitted.values()))
    return {record.id: record for record in found.values() if caller.sees(record)}
