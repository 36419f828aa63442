"""Whether a provider can be used now: its health, and what is left of its quota."""

from dataclasses import dataclass
from datetime import timedelta

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.errors import Conflict, Refusal
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.routing.records import Consumption, Health, Obstacle, Provider, Quota, Spent

AVOIDED_FOR = timedelta(minutes=5)
"""After a failed check. Otherwise one outage would end a provider's use until someone checked again."""
CHECK_SECONDS = 10
_PERIOD_LENGTH = {"month": len("2026-03"), "day": len("2026-03-04"), "hour": len("2026-03-04T05")}


@dataclass(slots=True)
class QuotaState:
    quota: Quota | None
    spent: Spent
    exhausted: bool


def obstacle(provider: Provider, now: str) -> Obstacle | None:
    health = provider.health
    if provider.status == "archived":
        return "archived"
    if health.state == "unhealthy" and now < clock.shifted(health.checked_at or now, AVOIDED_FOR):
        return "unhealthy"
    return "quota_exhausted" if _quota_state(provider, now).exhausted else None


def health(graph: Reader, caller: Caller, provider_id: str) -> Health:
    return caller.fetch(graph, Provider, provider_id).health


def quota(graph: Reader, caller: Caller, provider_id: str) -> QuotaState:
    return _quota_state(caller.fetch(graph, Provider, provider_id), max(clock.now(), graph.head.at))


def report_usage(tx: Transaction, caller: Caller, provider_id: str, used: Consumption) -> QuotaState:
    return spend(tx, changing.to_act_on(tx, caller, Provider, provider_id), used)


def spend(tx: Transaction, provider: Provider, used: Consumption) -> QuotaState:
    """What has been used is counted even when it goes over."""
    before = _quota_state(provider, tx.now)
    requests, tokens = before.spent.requests + used.requests, before.spent.tokens + used.tokens
    provider = provider.but(spent=Spent(period=before.spent.period, requests=requests, tokens=tokens))
    after = _quota_state(provider, tx.now)
    if after.exhausted and not before.exhausted:
        tx.change("provider.quota_exhausted", provider, dict(used))
    else:
        tx.change("provider.used", provider, dict(used), visibility="operator")
    return after


def check(errand: Errand, provider_id: str) -> Health:
    """Ask the provider for its models, which every OpenAI-compatible API lists for free."""
    provider = errand.read(lambda graph, caller: caller.fetch(graph, Provider, provider_id))
    if provider.status == "archived":
        raise Conflict("The provider is archived. Restore it before checking it.")
    return errand.finish(_record, provider, _problem(errand.outside, errand.caller.org_id, provider))


def credentials(outside: Outside, org_id: str, provider: Provider) -> dict[str, str]:
    """The headers of a request to the provider."""
    return {"authorization": f"Bearer {outside.secret(org_id, provider.secret)}"} if provider.secret else {}


def _problem(outside: Outside, org_id: str, provider: Provider) -> str | None:
    from claimgraph.graph.outside import network  # httpx is slow to load.

    try:
        with network.client(outside, seconds=CHECK_SECONDS) as client:
            url = f"{provider.base_url.rstrip('/')}/models"
            answer = client.get(url, headers=credentials(outside, org_id, provider))
    except Refusal as refusal:
        return refusal.message
    except UnicodeEncodeError:
        return "The secret holds a character that HTTP forbids."
    # The body is not kept: an error may quote the key.
    return None if answer.is_success else f"It answered {answer.status_code} when asked for its models."


def _record(tx: Transaction, caller: Caller, checked: Provider, problem: str | None) -> Health:
    provider = changing.to_act_on(tx, caller, Provider, checked.id)
    if (provider.base_url, provider.secret) != (checked.base_url, checked.secret):
        raise Conflict("The provider was changed while it was being checked. Check it again.")
    found = Health(state="unhealthy" if problem else "healthy", checked_at=tx.now, problem=problem)
    kind = "provider.checked" if found.state == provider.health.state else "system.health_changed"
    tx.change(kind, provider.but(health=found), {"state": found.state}, visibility="operator")
    return found


def _quota_state(provider: Provider, now: str) -> QuotaState:
    limits = provider.quota or Quota()
    period = now[: _PERIOD_LENGTH[limits.period]]
    spent = provider.spent
    if spent is None or not spent.period.startswith(period):
        spent = Spent(period=period, requests=0, tokens=0)
    pairs = ((limits.requests, spent.requests), (limits.tokens, spent.tokens))
    exhausted = any(limit is not None and used >= limit for limit, used in pairs)
    return QuotaState(provider.quota, spent.model_copy(update={"period": period}), exhausted)
