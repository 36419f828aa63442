"""Pages that read the whole organization."""

import asyncio
import html
import re

import pytest

from claimgraph.api.explorer import audit, computations
from claimgraph.api.explorer.computations import Computation, Computations
from claimgraph.graph.serving import ServedGraph
from tests.client import data
from tests.explorer.visitors import Browser

CHANGED = "the graph has changed since"


@pytest.fixture
def surveys(monkeypatch):
    """Grows by one each time that findings are worked out."""
    done, find_leads = [], audit.find_leads

    def counted(*asked):
        done.append(leads := find_leads(*asked))
        return leads

    monkeypatch.setattr(audit, "find_leads", counted)
    return done


def link_to_single_origins(page):
    return html.unescape(re.search(r'href="([^"]*kind=single_origin[^"]*)"', page.text)[1])


def test_findings_are_kept_through_logged_looks_and_never_past_a_change(signed_in, owner, surveys):
    owner.claim(owner.observe())
    signed_in.submit("/explore/view", view="organization")
    for query in ("", "?kind=echo", ""):
        assert CHANGED not in signed_in.get(f"/explore/audit{query}").text
    assert len(surveys) == 1
    later = owner.claim(owner.observe("Later."), statement="Later.")
    assert later in signed_in.get("/explore/audit").text


def test_a_list_that_is_being_read_stays_as_it_was_and_says_so(signed_in, owner):
    owner.claim(owner.observe())
    onward = link_to_single_origins(signed_in.get("/explore/audit"))
    later = owner.claim(owner.observe("Later."), statement="Later.")
    page = signed_in.get(onward).text
    assert (later in page, CHANGED in page) == (False, True)


def test_a_kept_answer_does_not_outlive_an_erasure(signed_in, owner):
    seen = owner.observe(ref="log")
    owner.claim(seen, statement="A secret recipe.")
    kept = "/explore/what-if?source=log&since=2001-01-01T00:00Z"
    assert "A secret recipe." in signed_in.get(kept).text
    data(owner.delete(f"/v1/observations/{seen}"))
    assert "A secret recipe." not in signed_in.get(kept).text


@pytest.mark.parametrize("page", ["audit?", "sources?", "what-if?source=diary&"])
def test_an_answer_is_kept_only_for_the_sight_that_it_was_made_with(signed_in, owner, http, page):
    colleague, address = owner.colleague(["*"]), f"/explore/{page}since=2001-01-01T00:00Z"
    owner.claim(owner.observe(ref="diary", visibility="private"), visibility="private")

    def shows_it(browser, view=""):
        answer = browser.get(address + view)
        assert answer.status_code == 200
        return bool(re.search('claim_|source=diary"', answer.text.partition("<main")[2]))

    headers = {"authorization": f"Bearer {colleague.secret}"}
    with Browser(base_url=http.base_url, headers=headers, trust_env=False, timeout=60) as other:
        seen = [shows_it(signed_in), shows_it(other), shows_it(other, "&view=organization"), shows_it(other)]
    assert seen == [True, False, True, False]


@pytest.mark.sqlite_only
def test_work_is_shared_and_bounded_and_a_failure_is_not_kept(graph, operator, monkeypatch):
    monkeypatch.setattr(computations, "MOST_UNFINISHED_IN_AN_ORGANIZATION", 2)
    begun = []

    async def scenario():
        kept, released = Computations(ServedGraph(graph)), asyncio.Event()

        async def ask(name, seconds=60):
            async def work():
                begun.append(name)
                await released.wait()
                if name == "failing":
                    raise LookupError
                return name

            half = Computation("test", name, work, lambda _: computations.LARGEST_TOTAL_SIZE // 2)
            answer = await kept.answer(operator, half, graph.now(), seconds)
            return answer and answer.value

        assert [await ask(name, 0) for name in "aabc"] == [None] * 4
        released.set()
        assert [await ask(name) for name in "abacba"] == list("abacba")
        for _ in range(2):
            with pytest.raises(LookupError):
                await ask("failing")

    asyncio.run(scenario())
    assert begun == [*"abca", "failing", "failing"]


@pytest.mark.sqlite_only
def test_verification_takes_the_whole_organizations_view_at_every_door(owner):
    owner.claim(owner.observe())
    confined = owner.colleague(["audit:read", "audit:all"], data_target_type="subject", data_target_id="kiln")
    path = "/v1/audit/verification"
    found = data(owner.get(path, view="organization"))
    assert (found["intact"], found["standings"]) == (True, 1)
    assert owner.get(path).status_code == confined.get(path, view="organization").status_code == 403
    refused = confined.get("/explore/verification", since="2001-01-01T00:00Z", wait=1)
    assert (refused.status_code, "confined to a part" in refused.text) == (403, True)
