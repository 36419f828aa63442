"""Configuring providers, routes and the policy. They belong to the whole organization."""

from typing import TypeVar

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.errors import Conflict, Forbidden, Invalid
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.authority import manages_organization
from claimgraph.graph.managed.changing import Act, edit_of
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.reporting import stated_reason
from claimgraph.graph.work.routing.records import (
    Health,
    PolicyFields,
    Provider,
    ProviderFields,
    ProviderRoute,
    RouteFields,
    RoutingPolicy,
)

N = TypeVar("N", Provider, ProviderRoute)

_EVERYONE = Place("organization")


class ProviderEdit(edit_of(ProviderFields)):  # type: ignore[misc]
    pass


class RouteEdit(edit_of(RouteFields)):  # type: ignore[misc]
    pass


def configure(errand: Errand, new: ProviderFields) -> Provider:
    return errand.finish(_create, errand.outside, new)


def update(errand: Errand, provider_id: str, edit: ProviderEdit) -> Provider:
    return errand.finish(_update, errand.outside, provider_id, edit)


def create_route(tx: Transaction, caller: Caller, new: RouteFields) -> ProviderRoute:
    _require_admin(caller)
    caller.fetch(tx, Provider, new.provider_id)
    route = _uniquely_named(tx, changing.drafted(tx, ProviderRoute, _EVERYONE, new))
    return changing.create(tx, "route.created", route, visibility="operator")


def update_route(tx: Transaction, caller: Caller, route_id: str, edit: RouteEdit) -> ProviderRoute:
    route = changing.to_act_on(tx, caller, ProviderRoute, route_id, edit)
    _require_admin(caller)
    fields = changing.edited_fields(route, edit)
    if (after := route.but(**fields)).name != route.name:
        raise Invalid.field("name", "cannot change, since policies, Spaces and tasks know the route by it")
    caller.fetch(tx, Provider, after.provider_id)
    reason = stated_reason(tx, route, edit.reason)
    return changing.revise(tx, "route.updated", route, reason, event_class="operator", **fields)


def set_status(tx: Transaction, caller: Caller, model: type[N], record_id: str, status: str, act: Act) -> N:
    record = changing.to_act_on(tx, caller, model, record_id, act)
    _require_admin(caller)
    kind = f"{model.noun}.{'archived' if status == 'archived' else 'updated'}"
    reason = stated_reason(tx, record, act.reason)
    return changing.revise(tx, kind, record, reason, event_class="operator", status=status)


def policy(graph: Reader, caller: Caller) -> PolicyFields:
    stored = next(iter(graph.find(RoutingPolicy, limit=1)), PolicyFields())
    return PolicyFields(**{name: getattr(stored, name) for name in PolicyFields.model_fields})


def set_policy(tx: Transaction, caller: Caller, new: PolicyFields) -> PolicyFields:
    """Every name must be a route's, since a misspelt denial would deny nothing."""
    _require_admin(caller)
    named = {"route": [new.route], "required_route": [new.required_route]}
    known = {None, *(route.name for route in tx.scan(ProviderRoute))}
    for field, names in (named | {"fallbacks": new.fallbacks, "denied_routes": new.denied_routes}).items():
        if unknown := [name for name in names if name not in known]:
            raise Invalid.field(field, f'names "{unknown[0]}", which is not a route')
    if stored := tx.find(RoutingPolicy, limit=1):
        changing.revise(tx, "routing_policy.updated", stored[0], event_class="operator", **dict(new))
    else:
        first = changing.drafted(tx, RoutingPolicy, _EVERYONE, new)
        changing.create(tx, "routing_policy.updated", first, visibility="operator")
    return new


def _create(tx: Transaction, caller: Caller, outside: Outside, new: ProviderFields) -> Provider:
    _require_admin(caller)
    _require_callable(outside, tx.org_id, new.base_url, new.secret)
    provider = _uniquely_named(tx, changing.drafted(tx, Provider, _EVERYONE, new))
    return changing.create(tx, "provider.created", provider, visibility="operator")


def _update(
    tx: Transaction, caller: Caller, outside: Outside, provider_id: str, edit: ProviderEdit
) -> Provider:
    provider = changing.to_act_on(tx, caller, Provider, provider_id, edit)
    _require_admin(caller)
    fields = changing.edited_fields(provider, edit)
    after = _uniquely_named(tx, provider.but(**fields))
    if (after.base_url, after.secret) != (provider.base_url, provider.secret):
        _require_callable(outside, tx.org_id, after.base_url, after.secret)
        fields["health"] = Health()
    reason = stated_reason(tx, provider, edit.reason)
    return changing.revise(tx, "provider.updated", provider, reason, event_class="operator", **fields)


def _require_admin(caller: Caller) -> None:
    """Whoever sets a provider's address is sent its secret, and the work that is routed to it."""
    if not manages_organization(caller):
        raise Forbidden("Only an admin or an owner can configure providers and routing.")


def _require_callable(outside: Outside, org_id: str, base_url: str, secret: str | None) -> None:
    from claimgraph.graph.outside.network import checked_url  # httpx is slow to load.

    checked_url(outside, base_url, "base_url")
    if "?" in base_url or "#" in base_url:
        raise Invalid.field("base_url", 'must have no query or fragment; name a key in "secret"')
    if secret:
        outside.secret(org_id, secret)


def _uniquely_named(tx: Transaction, record: N) -> N:
    if any(other.id != record.id for other in tx.find(type(record), "name", [record.name])):
        raise Conflict(f"Another {record.noun} has this name.")
    return record
