"""Whom a request is for, and who may decide it."""

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.records import ApiKey
from claimgraph.graph.errors import Conflict, Forbidden, Invalid, OutOfReach
from claimgraph.graph.store.filters import ANYTHING, Filter
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.approvals.records import Approval


def sight_of(caller: Caller) -> Filter:
    """What the caller can see anyway, and the private requests that are addressed to it."""
    confined = ANYTHING.where(**{name: [target] for name, target in caller.confinement.items()})
    return caller.sight | confined.where(approver_id=caller.principal_id)


def fetch(graph: Reader, caller: Caller, approval_id: str) -> Approval:
    approval = graph.get(Approval, approval_id)
    if approval is None or not sight_of(caller).admits(approval):
        raise OutOfReach
    return approval


def approver_for(graph: Reader, caller: Caller, named: str | None) -> str:
    """Nobody else can see a private run, so its request goes to one person: by default, the key's issuer."""
    approver_id, keys = named or caller.key.issued_by, list(graph.scan(ApiKey))
    for key in independent_of(caller.principal_id, keys):
        if key.principal_id == approver_id:
            return key.principal_id
    raise Invalid.field(
        "approver_id", "must name, for a private run, a person whose key does not stem from the requester"
    )


def independent_of(requester_id: str, oldest_first: list[ApiKey]) -> list[ApiKey]:
    """The keys of people that do not stem from the requester."""
    dependent = _keys_stemming_from(requester_id, oldest_first)
    return [key for key in oldest_first if key.principal_kind == "human" and key.id not in dependent]


def require_possible_decider(graph: Reader, caller: Caller) -> None:
    if not independent_of(caller.principal_id, list(graph.scan(ApiKey))):
        raise Conflict(
            "Nobody could decide this request, since every person's key is yours or stems from yours. "
            "Issue a key for an agent, have it ask, and decide with your own."
        )


def require_independent_person(graph: Reader, caller: Caller, approval: Approval) -> None:
    if caller.key.principal_kind != "human":
        raise Forbidden("Only a person can decide an approval, and this key's principal is not human.")
    if caller.principal_id == approval.actor_id:
        raise Forbidden("Nobody can decide their own request.")
    if caller.key.id in _keys_stemming_from(approval.actor_id, list(graph.scan(ApiKey))):
        raise Forbidden("This key stems from one that the requester issued, so it cannot decide the request.")


def _keys_stemming_from(principal_id: str, oldest_first: list[ApiKey]) -> set[str]:
    """The principal's own keys, those that it issued, those that their holders then issued, and so on."""
    principals, stemming = {principal_id}, set()
    for key in oldest_first:
        if key.principal_id == principal_id or key.issued_by in principals:
            principals.add(key.principal_id)
            stemming.add(key.id)
    return stemming
