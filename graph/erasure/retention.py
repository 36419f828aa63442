"""How long each class of record keeps its text. By default, for ever."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple, get_args

from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.records import Owned
from claimgraph.graph.erasure import backups, erasing, trims
from claimgraph.graph.erasure.branches import Shared
from claimgraph.graph.erasure.classes import COVERED, cited, due
from claimgraph.graph.erasure.copies import Copies
from claimgraph.graph.erasure.records import Days, RetentionClass, RetentionPolicy
from claimgraph.graph.errors import Forbidden, Invalid
from claimgraph.graph.inputs import DryRun, Input
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.authority import manages_organization
from claimgraph.graph.spaces.records import Session
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record

CLASSES: tuple[RetentionClass, ...] = get_args(RetentionClass)
RECORDS_PER_WRITE = 200
MOST_NAMED = 100


class PolicyChange(Input):
    """Classes that are left out stay as they are."""

    days: dict[RetentionClass, Days] = Field({}, description="How long each class is kept.")
    keep: list[RetentionClass] = Field([], max_length=10, description="Classes to keep for ever.")

    def applied_to(self, days: dict[RetentionClass, int]) -> dict[RetentionClass, int]:
        if both := self.days.keys() & self.keep:
            raise Invalid.field("keep", f'names "{min(both)}", which "days" does too')
        return {name: each for name, each in (days | self.days).items() if name not in self.keep}


class Sweep(PolicyChange):
    """A dry run may try out other periods."""

    dry_run: DryRun = False


@dataclass(slots=True)
class Policy:
    days: dict[RetentionClass, int | None]
    version: int
    updated_at: str | None
    updated_by: str | None


@dataclass(slots=True)
class Expired:
    days: int | None
    count: int = 0
    """Of the records that the caller can see."""
    ids: list[str] = field(default_factory=list)
    """The first of them. For backups, their paths."""

    def add(self, name: str) -> None:
        self.count += 1
        if len(self.ids) < MOST_NAMED:
            self.ids.append(name)


@dataclass(slots=True)
class Swept:
    classes: dict[RetentionClass, Expired]
    dry_run: bool
    view: View


def policy(graph: Reader, caller: Caller) -> Policy:
    stored = _stored(graph, caller)
    days = {name: stored.days.get(name) for name in CLASSES}
    return Policy(days, stored.version, stored.updated_at, stored.updated_by)


def set_policy(tx: Transaction, caller: Caller, change: PolicyChange) -> Policy:
    _require_authority(caller)
    stored = _stored(tx, caller)
    days = change.applied_to(stored.days)
    if days.get("backups") != stored.days.get("backups") and not caller.operator:
        raise Forbidden("A backup holds every organization, so only the operator sets how long it is kept.")
    if days != stored.days:
        changed = stored.but(days=days, version=stored.version + 1, updated_at=tx.now, updated_by=tx.actor_id)
        write = tx.change if stored.version else tx.add
        write("retention.changed", changed, {"days": days}, visibility="operator")
    return policy(tx, caller)


def apply(errand: Errand, asked: Sweep) -> Swept:
    _require_authority(errand.caller)
    if (asked.days or asked.keep) and not asked.dry_run:
        raise Invalid('"days" and "keep" go only with a dry run. Set the policy, and then apply it.')
    days, now = asked.applied_to(errand.read(_stored).days), errand.now()
    report = {name: Expired(days.get(name)) for name in CLASSES}
    for name in filter(days.__contains__, CLASSES):
        before = clock.shifted(now, -timedelta(days[name]))
        gone: Iterable[str]
        if name == "backups":
            gone = backups.expire(errand, before, dry_run=asked.dry_run) if errand.caller.operator else []
        else:
            gone = _expire_class(
                errand, _Pass(name, days[name], before, Shared(before)), dry_run=asked.dry_run
            )
        for each in gone:
            report[name].add(each)
    if not asked.dry_run:
        erasing.scrub(errand)
    return Swept(report, asked.dry_run, errand.caller.view)


def chore(errand: Errand) -> None:
    """With no policy, this only finishes an erasure that a crash cut short."""
    apply(errand, Sweep())


def _require_authority(caller: Caller) -> None:
    """Retention erases everyone's records, whatever their trust."""
    if not manages_organization(caller):
        raise Forbidden("Only an admin or an owner can set or apply retention.")
    caller.require_trust("verified")


def _stored(graph: Reader, caller: Caller) -> RetentionPolicy:
    policy_id = RetentionPolicy.id_for(graph.org_id)
    return graph.get(RetentionPolicy, policy_id) or RetentionPolicy(id=policy_id)


class _Pass(NamedTuple):
    """One class, as one sweep sees it."""

    name: RetentionClass
    days: int
    before: str
    shared: Shared


def _expire_class(errand: Errand, sweep: _Pass, *, dry_run: bool) -> Iterator[str]:
    """Gives the ids of those that the caller can see. No read stays open while a page is erased."""
    for model in COVERED[sweep.name].records:
        after = None
        while True:
            found, seen, after = errand.read(_read_page, sweep, model, after)
            if found:
                yield from seen if dry_run else errand.write(_expire, sweep, found)
            if after is None:
                break


def _read_page(
    graph: Reader, caller: Caller, sweep: _Pass, model: type[Owned], after: str | None
) -> tuple[list[str], list[str], str | None]:
    """The records that have something to lose, what the caller would see go, and where the page ends."""
    page = graph.find(model, where=COVERED[sweep.name].records[model], after=after, limit=RECORDS_PER_WRITE)
    expired = due(graph, page, sweep.before)
    if expired and model is Session:
        sweep.shared.read(graph)
    whole, parts = _divided(graph, sweep, expired)
    found = dict.fromkeys([*(each.id for each in whole), *(vars(each)["session_id"] for each in parts)])
    last = page[-1].id if len(page) == RECORDS_PER_WRITE else None
    return list(found), _seen(caller, [*whole, *parts]), last


def _divided(graph: Reader, sweep: _Pass, expired: list[Owned]) -> tuple[list[Owned], list[Owned]]:
    """Those that go whole, and what goes from the sessions that a living branch still needs."""
    whole = [each for each in expired if not sweep.shared.lends(each)]
    return whole, sweep.shared.unshared_parts(graph, expired)


def _seen(caller: Caller, records: list[Owned]) -> list[str]:
    return sorted(each.id for each in records if caller.sees(each))


def _expire(tx: Transaction, caller: Caller, sweep: _Pass, ids: list[str]) -> list[str]:
    """Looks again, since a record may have been cited or branched, or the policy changed, in between."""
    days = _stored(tx, caller).days.get(sweep.name)
    if days is None or days > sweep.days:
        return []
    covered, followed = COVERED[sweep.name]
    still = [each for each in tx.get_many(Owned, ids).values() if covered[type(each)].admits(each)]
    sweep.shared.catch_up(tx)
    whole, parts = _divided(tx, sweep, due(tx, still, sweep.before))
    going = {each.id for each in whole}

    def follows(record: Record) -> bool:
        return isinstance(record, followed) and not cited(tx, [record], apart_from=going)

    if whole:
        erasing.erase(tx, Copies(tx, whole, follows=follows))
    if parts:
        copies = Copies(tx, parts, follows=follows)
        # A first message may have given its session the title that a branch still has.
        copies.trims.drop(trims.inherited_title)
        erasing.erase(tx, copies)
    return _seen(caller, [*whole, *parts])
