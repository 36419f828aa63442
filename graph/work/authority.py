"""Who may set what binds the whole organization's work."""

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.scopes import EVERY_SCOPE
from claimgraph.graph.access.workspaces import MANAGERS


def manages_organization(caller: Caller) -> bool:
    return not caller.confinement and (caller.holds(EVERY_SCOPE) or caller.roles.get(None) in MANAGERS)
