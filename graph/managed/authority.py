"""Who may set the rules that others work under: for one record, or for the whole organization."""

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.scopes import EVERY_SCOPE
from claimgraph.graph.access.workspaces import MANAGERS
from claimgraph.graph.managed.records import Managed


def answers_for(caller: Caller, record: Managed) -> bool:
    """Its creator, an admin or an owner."""
    manages = any(caller.roles.get(where) in MANAGERS for where in (None, record.workspace_id))
    return manages or record.actor_id == caller.principal_id or caller.holds(EVERY_SCOPE)


def manages_organization(caller: Caller) -> bool:
    return not caller.confinement and (caller.holds(EVERY_SCOPE) or caller.roles.get(None) in MANAGERS)
