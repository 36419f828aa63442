import json
import time
from hashlib import sha256
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from claimgraph.graph.errors import Invalid
from claimgraph.graph.spaces.sources import github as connector
from tests.spaces.bound import BoundOutside
from tests.stand_in import stand_in


class GitHub:
    """Answers as GitHub's REST documentation says. A 304 costs nothing against the rate limit."""

    def __init__(self):
        self.issues, self.statuses, self.allowance = {}, [], 1000
        self.reset, self.instead = int(time.time()) + 3600, lambda request: None

    def add(self, *numbers, **fields):
        for number in numbers:
            self.issues[number] = {
                "number": number,
                "title": f"Crack {number}",
                "body": f"Shelf {number} is warped.",
                "state": "open",
                "user": {"login": "zoe"},
                "labels": [{"name": "bug"}],
                "html_url": f"https://github.example/studio/kiln/issues/{number}",
                "updated_at": "2026-03-02T10:00:00Z",
            } | fields

    def __call__(self, request):
        status, headers, body = self.instead(request) or self.answer(request)
        self.statuses.append(status)
        limits = {"x-ratelimit-remaining": self.allowance, "x-ratelimit-reset": self.reset}
        return status, limits | headers, body

    def answer(self, request):
        url, headers = urlsplit(request.path), {}
        query = dict(parse_qsl(url.query))
        if request.headers["authorization"] != "Bearer t0ken":
            return 401, {}, b"{}"
        if not self.allowance:
            return 403, {}, b'{"message": "API rate limit exceeded"}'
        if (number := url.path.rpartition("/")[2]).isdigit():
            found = self.issues.get(int(number))
            return (200, {}, json.dumps(found).encode()) if found else (410, {}, b"{}")
        page, size = int(query.get("page", 1)), int(query.get("per_page", 30))
        wanted = [
            each for each in self.issues.values() if query.get("state", "open") in ("all", each["state"])
        ]
        wanted.sort(key=lambda each: each["number"], reverse=query.get("direction") != "asc")
        body = json.dumps(wanted[(page - 1) * size : page * size]).encode()
        headers["etag"] = f'W/"{sha256(body).hexdigest()}"'
        if request.headers["if-none-match"] == headers["etag"]:
            return 304, headers, b""
        if page * size < len(wanted):
            following = f"{self.url}/repositories/7/issues?{urlencode(query | {'page': page + 1})}"
            headers["link"] = f'<{following}>; rel="next"'
        self.allowance -= 1
        return 200, headers, body


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setattr(connector, "PAGE_SIZE", 2)
    github = GitHub()
    github.add(1, 2, 3, 4, 5)
    with stand_in(github) as server:
        github.url = server.url
        yield github


def bind(graph, owner, monkeypatch, api_url):
    settings = {"repository": "studio/kiln", "token_secret": "github", "api_url": api_url}
    return BoundOutside(graph, owner, monkeypatch, {"github": "t0ken"}, github=settings)


@pytest.fixture
def bound(graph, owner, monkeypatch, github):
    return bind(graph, owner, monkeypatch, github.url)


def test_every_page_is_read_without_pull_requests_and_then_only_if_changed(bound, github):
    github.add(2, pull_request={"url": "..."})
    github.add(3, state="closed", state_reason="completed", body=None, user=None)
    assert bound.counts() == ("complete", {"added": 4})
    assert bound.texts()["3"] == ["Issue #3: Crack 3\nState: closed (completed)\nLabels: bug"]
    assert bound.sync()["unchanged"] == 4
    assert github.statuses == [200, 200, 200, 304, 304, 304]


def test_closing_an_issue_leaves_its_description_fresh_and_a_comment_stales_nothing(bound, github):
    bound.sync()
    state, *_ = map(bound.claim_on, ("Issue #1", "Shelf 1", "Issue #4"))
    github.add(1, state="closed")
    github.add(4, updated_at="2026-03-03T10:00:00Z")
    assert bound.counts() == ("complete", {"changed": 2})
    assert bound.stale_claims() == [state]


def test_an_issue_after_a_full_last_page_is_found(bound, github):
    del github.issues[5]
    bound.sync()
    github.add(5)
    assert bound.counts() == ("complete", {"added": 1})


def test_an_issue_that_slips_between_pages_is_not_taken_for_gone(bound, github):
    bound.sync()

    def delete_the_first(request):
        if "&page=2" in request.path:
            github.issues.pop(1, None)

    github.instead = delete_the_first
    assert bound.counts() == ("complete", {})
    assert bound.counts() == ("complete", {"gone": 1})
    assert sorted(bound.texts()) == ["2", "3", "4", "5"]


def test_a_used_up_rate_limit_is_waited_out(bound, github):
    github.allowance = 2
    assert bound.counts() == ("partial", {"added": 4})
    assert bound.sync()["retry_at"] == time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(github.reset))
    assert github.statuses == [200, 200]


def test_a_sync_after_the_reset_pays_only_for_the_pages_that_it_lacks(bound, github):
    github.allowance, github.reset = 2, 0
    bound.sync()
    github.allowance = 1
    assert bound.counts() == ("complete", {"added": 1})


@pytest.mark.parametrize(
    ("answer", "problem", "waits"),
    [
        ((429, {"retry-after": "60"}, b""), "rate limit", True),
        ((403, {}, b'{"message": "You have exceeded a secondary rate limit."}'), "rate limit", True),
        ((404, {}, b""), "no such repository", False),
        ((502, {}, b""), "status 502", False),
        ((200, {}, b"<html>"), "GitHub's form", False),
    ],
)
def test_a_failure_partway_marks_nothing_as_gone(bound, github, answer, problem, waits):
    bound.sync()
    del github.issues[5]
    github.instead = lambda request: answer if "&page=2" in request.path else None
    assert bound.counts() == ("partial", {})
    health = bound.read()["last_sync"]
    assert (problem in health["problems"][0], bool(health["retry_at"])) == (True, waits)


@pytest.mark.parametrize("status", [200, 301])
def test_the_token_follows_no_link_or_redirect_to_another_host(bound, github, status):
    with stand_in(github) as other:
        pointing = {"link": f'<{other.url}/issues>; rel="next"', "location": other.url}
        github.instead = lambda request: (status, pointing, b"[]")
        assert bound.counts() == ("failed", {})
    assert other.requests == []


@pytest.mark.parametrize("api_url", ["https://mine.example", "http://api.github.com"])
def test_a_caller_cannot_have_a_token_sent_to_a_host_of_their_choosing(graph, owner, monkeypatch, api_url):
    with pytest.raises(Invalid, match="to be sent a token"):
        bind(graph, owner, monkeypatch, api_url)
