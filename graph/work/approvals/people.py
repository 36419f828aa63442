"""Whom a request is for, and who may decide it."""

from collections.abc import Iterable, Iterator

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


def fetch(graph: Reader, caller: Caller, approval_id: str, known_at: int | None = None) -> Approval:
    approval = graph.get(Approval, approval_id, known_at)
    if approval is None or not sight_of(caller).admits(approval):
        raise OutOfReach
    return approval


def approver_for(graph: Reader, caller: Caller, named: str | None) -> str:
    """Nobody else can see a private run, so its request goes to one person: by default, the key's issuer."""
    approver_id = named or caller.key.issued_by
    for key in independent_of(caller.principal_id, _keys(graph)):
        if key.principal_id == approver_id:
            return key.principal_id
    raise Invalid.field(
        "approver_id", "must name, for a private run, a person whose key does not stem from the requester"
    )


def independent_of(requester_id: str, oldest_first: Iterable[ApiKey]) -> Iterator[ApiKey]:
    """The keys of people that do not stem from the requester."""
    traced = _traced(requester_id, oldest_first)
    return (key for key, stems in traced if key.principal_kind == "human" and not stems)


def require_possible_decider(graph: Reader, caller: Caller) -> None:
    if next(independent_of(caller.principal_id, _keys(graph)), None) is None:
        raise Conflict(
            "Nobody could decide this request, since every person's key is yours or stems from yours. "
            "Issue a key for an agent, have it ask, and decide with your own."
        )


def require_independent_person(graph: Reader, caller: Caller, approval: Approval) -> None:
    if caller.key.principal_kind != "human":
        raise Forbidden("Only a person can decide an approval, and this key's principal is not human.")
    if caller.principal_id == approval.actor_id:
        raise Forbidden("Nobody can decide their own request.")
    traced = _traced(approval.actor_id, _keys(graph))
    if next((stems for key, stems in traced if key.id == caller.key.id), False):
        raise Forbidden("This key stems from one that the requester issued, so it cannot decide the request.")


def _keys(graph: Reader) -> Iterator[ApiKey]:
    """People's keys tend to be among the first, however many agents have come since."""
    return graph.scan(ApiKey, expected=10)


def _traced(principal_id: str, oldest_first: Iterable[ApiKey]) -> Iterator[tuple[ApiKey, bool]]:
    """Whether each is the principal's own, one that it issued, one that their holders issued, and so on."""
    principals = {principal_id}
    for key in oldest_first:
        if stems := key.principal_id == principal_id or key.issued_by in principals:
            principals.add(key.principal_id)
        yield key, stems
