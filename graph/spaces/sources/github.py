"""A repository's issues, open and closed, through GitHub's REST API. An issue's native id is its number."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TypeVar

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from claimgraph.graph import clock
from claimgraph.graph.errors import Invalid, Unavailable
from claimgraph.graph.inputs import Instant
from claimgraph.graph.outside import network
from claimgraph.graph.spaces.sources.items import (
    Findings,
    Item,
    Unchanged,
    Visit,
    digest,
    item,
    labelled,
    paragraphs,
    pieces,
)
from claimgraph.graph.spaces.sources.records import GITHUB, CachedPage, GitHubSettings

T = TypeVar("T")

PAGE_SIZE = 100
MOST_PAGES = 1000
LONGEST_WAIT = timedelta(days=1)
MOVED_OR_DELETED = (301, 404, 410)


class Label(BaseModel):
    name: str


class User(BaseModel):
    login: str


class Issue(BaseModel):
    number: int
    title: str
    state: str
    html_url: str
    updated_at: Instant
    body: str | None = None
    state_reason: str | None = None
    user: User | None = None
    labels: list[Label | str] = []
    assignees: list[User] | None = None
    pull_request: object = None


_ISSUE, _ISSUES = TypeAdapter(Issue), TypeAdapter(list[Issue])


def check(visit: Visit, settings: GitHubSettings) -> None:
    _access(visit, settings)


def read(visit: Visit, settings: GitHubSettings) -> Findings:
    issues, headers = _access(visit, settings)
    # Oldest first, so that a new issue changes only the last page.
    query = {"state": "all", "sort": "created", "direction": "asc", "per_page": str(PAGE_SIZE)}
    url: str | None = str(issues.copy_with(params=query))
    visited: set[str] = set()
    listed: set[str] = set()
    with network.client(visit.outside) as client:
        api = _Api(client, issues, headers, visit.now)
        while url:
            if url in visited or len(visited) == MOST_PAGES:
                raise Unavailable(f"The list of issues goes in a circle, or past {MOST_PAGES:,} pages.")
            visited.add(url)
            answer = api.get(url, page := visit.pages.get(url))
            if page and answer.status_code == 304:
                yield Unchanged(page.native_ids)
            else:
                entries = _parsed(_ISSUES, answer)
                items = [_item(issue) for issue in entries if issue.pull_request is None]
                visit.pages.pop(url, None)
                yield from items
                page = CachedPage(
                    etag=answer.headers.get("etag", ""),
                    native_ids=[each.native_id for each in items],
                    next=answer.links.get("next", {}).get("url"),
                )
                # A full last page keeps its ETag when another page appears after it.
                if page.etag and page.etag.isascii() and (page.next or len(entries) < PAGE_SIZE):
                    visit.pages[url] = page
            listed.update(page.native_ids)
            url = page.next
        for url in visit.pages.keys() - visited:
            del visit.pages[url]
        # Pages shift when an issue is deleted between two requests, which can hide another.
        for number in sorted(visit.present - listed):
            answer = api.get(f"{issues}/{number}")
            if answer.status_code in MOVED_OR_DELETED:
                continue
            if (issue := _parsed(_ISSUE, answer)).pull_request is None:
                yield _item(issue)


def _access(visit: Visit, settings: GitHubSettings) -> tuple[httpx.URL, dict[str, str]]:
    if not re.fullmatch(r"[\w-]+/(?!\.\.?$)[\w.-]+", settings.repository, re.ASCII):
        raise Invalid.field("github.repository", 'must be spelt "owner/name"')
    base = network.checked_url(visit.outside, settings.api_url, "github.api_url")
    headers = {"accept": "application/vnd.github+json", "x-github-api-version": "2022-11-28"}
    if settings.token_secret:
        # Otherwise whoever may name a secret could have it sent to a host of their own.
        if _origin(base) != _origin(httpx.URL(GITHUB)) and not network.is_listed(visit.outside, base.host):
            problem = f"must be {GITHUB}, or a host in CLAIMGRAPH_PRIVATE_HOSTS, to be sent a token"
            raise Invalid.field("github.api_url", problem)
        token = visit.outside.secret(visit.org_id, settings.token_secret, "github.token_secret").strip()
        if not re.fullmatch("[!-~]+", token):
            raise Invalid.field("github.token_secret", "names a secret that is not a token")
        headers["authorization"] = f"Bearer {token}"
    path = f"{base.path.rstrip('/')}/repos/{settings.repository}/issues"
    return base.copy_with(path=path, query=None, fragment=None), headers


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


class _Api:
    def __init__(self, client: httpx.Client, home: httpx.URL, headers: dict[str, str], now: str) -> None:
        self._client, self._home, self._headers, self._now = client, home, headers, now
        self._spent_until: str | None = None

    def get(self, url: str, cached: CachedPage | None = None) -> httpx.Response:
        if not self._is_at_home(url):
            raise Unavailable(f"{self._home.host} put the next page on another host, which was not called.")
        if self._spent_until:
            raise _rate_limited(self._spent_until)
        condition = {"if-none-match": cached.etag} if cached else {}
        answer = self._client.get(url, headers=self._headers | condition)
        spent = answer.headers.get("x-ratelimit-remaining") == "0"
        self._spent_until = self._retry_at(answer, spent) if spent else None
        throttled = spent or "retry-after" in answer.headers or b"rate limit" in answer.content[:1000].lower()
        if answer.status_code == 429 or (answer.status_code == 403 and throttled):
            raise _rate_limited(self._retry_at(answer, spent))
        return answer

    def _is_at_home(self, url: str) -> bool:
        with suppress(httpx.InvalidURL):
            return _origin(httpx.URL(url)) == _origin(self._home)
        return False

    def _retry_at(self, answer: httpx.Response, spent: bool) -> str:
        latest = clock.shifted(self._now, LONGEST_WAIT)
        with suppress(KeyError, ValueError, OverflowError, OSError):
            if "retry-after" in answer.headers:
                wait = timedelta(seconds=int(answer.headers["retry-after"]))
                return min(latest, clock.shifted(clock.now(), wait))
            if spent:
                reset = datetime.fromtimestamp(int(answer.headers["x-ratelimit-reset"]), UTC)
                return min(latest, clock.instant(reset))
        return clock.shifted(clock.now(), timedelta(minutes=1))


def _rate_limited(until: str) -> Unavailable:
    return Unavailable(f"GitHub's rate limit is used up until {until}.", retry_at=until)


_ADVICE = {
    301: "The repository has moved. Give the binding its new name.",
    401: "The token is wrong, or has expired.",
    403: "The token may not read these issues.",
    404: "There is no such repository, or it needs a token that can read it.",
    410: "The repository has its issues turned off.",
}


def _parsed(shape: TypeAdapter[T], answer: httpx.Response) -> T:
    if (status := answer.status_code) != 200:
        raise Unavailable(
            f"{answer.url.host} answered with status {status}. {_ADVICE.get(status, '')}".strip()
        )
    try:
        return shape.validate_json(answer.content)
    except ValidationError:
        raise Unavailable(f"{answer.url.host} did not answer with issues in GitHub's form.") from None


def _item(issue: Issue) -> Item:
    """Its state is a passage of its own, so that closing an issue leaves its description fresh."""
    labels = (label if isinstance(label, str) else label.name for label in issue.labels)
    facts = {
        f"Issue #{issue.number}": issue.title,
        "State": f"{issue.state} ({issue.state_reason})" if issue.state_reason else issue.state,
        "Opened by": issue.user and issue.user.login,
        "Labels": ", ".join(sorted(labels)),
        "Assignees": ", ".join(sorted(user.login for user in issue.assignees or ())),
    }
    passages = pieces(labelled(facts)) + paragraphs(issue.body or "")
    # The time alone would miss a second edit in one second, and a label that was renamed.
    version = f"{issue.updated_at}/{digest(*passages)[:12]}"
    return item(
        str(issue.number),
        issue.html_url,
        issue.title,
        passages,
        version=version,
        occurred_at=issue.updated_at,
    )
