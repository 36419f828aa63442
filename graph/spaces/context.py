"""Context for a Space or a session: the one compiler, given what that place always tells its agents."""

from dataclasses import replace

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.context import compiler
from claimgraph.graph.context.background import Setting
from claimgraph.graph.context.compiler import Choice, ContextRequest, Preview
from claimgraph.graph.context.gates import Gate
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.errors import Invalid
from claimgraph.graph.managed.changing import require_out_of_trash
from claimgraph.graph.managed.records import Managed, Space
from claimgraph.graph.spaces import context_packs
from claimgraph.graph.spaces.memory.records import Memory
from claimgraph.graph.spaces.records import Session, SessionSummary
from claimgraph.graph.store.reader import Reader

MOST_PREFERENCES = 100


def choose(graph: Reader, caller: Caller, index: SearchIndex, request: ContextRequest) -> Choice:
    return compiler.choose(graph, caller, index, request, setting_for(graph, caller, request))


def preview(graph: Reader, caller: Caller, index: SearchIndex, request: ContextRequest) -> Preview:
    manifest, chosen, _ = choose(graph, caller, index, request)
    return Preview(replace(chosen, context_id=None, context_token=None), manifest.omitted)


def setting_for(graph: Reader, caller: Caller, request: ContextRequest) -> Setting | None:
    named = [name for name in ("subject_id", "space_id", "session_id") if getattr(request, name)]
    if not named:
        raise Invalid.field("subject_id", "is required")
    if named == ["subject_id"]:
        return None
    if len(named) > 1 or request.project_id or request.cross_project:
        raise Invalid.field(
            named[-1], "says by itself where to look, so name no other subject, Space or project"
        )

    session = caller.fetch(graph, Session, request.session_id) if request.session_id else None
    if session:
        require_out_of_trash(session)
    space = caller.fetch(graph, Space, str(session.project_id if session else request.space_id))
    background: list[Managed | None] = [
        context_packs.numbered(graph, space.id, (session or space).context_pack_version),
        graph.get(SessionSummary, session.summary_id) if session and session.summary_id else None,
        *_preferences(graph, caller, Gate.of(space), *Gate.of_run(graph, caller, request.run_id)),
    ]
    linked = sorted(each.id for each in graph.get_many(Space, space.draws_on).values() if caller.sees(each))
    shown = [record for record in background if record and caller.sees(record)]
    return Setting(space, (space.id, *linked), session.id if session else None, shown)


def _preferences(graph: Reader, caller: Caller, *gates: Gate) -> list[Memory]:
    """Only the principal's own: a preference that another proposed about it must not follow it everywhere."""
    own = caller.sight.where(layer="global_preference", status="active", actor_id=caller.principal_id)
    found = graph.find(Memory, "subject_id", [caller.principal_id], own, limit=MOST_PREFERENCES)
    return [memory for memory in found if all(gate.allows(memory.sensitivity) for gate in gates)]
