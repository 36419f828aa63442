import re
from urllib.parse import quote

import pytest

from tests.client import data
from tests.explorer.awaiting import proposal, request_for_approval
from tests.formats import titen_lines

WHAT_IF = "/explore/what-if?source=firing-log"


@pytest.fixture
def disputed(owner):
    against = owner.observe("The cone did not bend.", ref="witness cone")
    return owner.claim(owner.observe(), contradicts=[against]), against


def test_a_form_sent_twice_acts_once_and_succeeds_both_times(signed_in, owner, disputed):
    (claim, against), space = disputed, owner.space()
    memory = proposal(owner, space, owner.observe(ref="diary", project_id=space))
    _, approval = request_for_approval(owner, space)

    def twice(page, action, **fields):
        sent = signed_in.form(page, action) | {"reason": "Checked.", **fields}
        first, second = (signed_in.post(action, data=sent) for _ in range(2))
        assert (first.status_code, second.status_code) == (303, 303), action
        assert first.headers["location"] == second.headers["location"]

    twice("/explore/desk", f"/explore/desk/{claim}", outcome="uphold", dismiss=against)
    twice("/explore/proposals", f"/explore/proposals/{memory}", outcome="accept")
    twice("/explore/approvals", f"/explore/approvals/{approval}", outcome="approve")
    for _ in range(2):
        twice(WHAT_IF, WHAT_IF)
        assert owner.standing(claim)[0] == "unsupported"
        twice(WHAT_IF, re.search(r"/explore/undo/\w+", signed_in.get(WHAT_IF).text)[0])
        assert owner.standing(claim)[0] == "active"
    assert len(data(owner.get("/v1/retractions"))["retractions"]) == 2


def test_a_refused_form_says_why_in_plain_words_and_leads_back(signed_in, disputed):
    claim, against = disputed
    page, action = f"/explore/desk?about={claim}", f"/explore/desk/{claim}"
    shown = signed_in.form(page, action)

    def refused(**fields):
        answer = signed_in.post(action, data=shown | fields)
        assert f'<a href="{page}">Return to the page' in answer.text
        return answer.text

    assert "The reason must not be blank." in refused(outcome="reject", reason=" ")
    assert "tick the evidence against it" in refused(outcome="uphold", reason="Damp.")
    signed_in.post(action, data=shown | {"outcome": "uphold", "reason": "Damp.", "dismiss": against})
    assert "changed after the page was shown" in refused(outcome="reject", reason="On second thoughts.")
    assert "not waiting for a decision" in signed_in.get(page).text
    assert "javascript:" not in signed_in.post(action, data=shown | {"next": "javascript:x"}).text


def test_a_history_shows_only_standings_that_could_have_been_read(signed_in, disputed):
    claim, against = disputed
    signed_in.submit(f"/explore/desk/{claim}", outcome="uphold", dismiss=against, reason="Damp.", version=1)
    history = signed_in.get(f"/explore/{claim}").text.split('class="timeline"')[1]
    assert re.findall(r"badge is-(\w+)", history) == ["disputed", "active"]


def test_a_time_to_come_is_not_called_the_past(signed_in, disputed):
    page = signed_in.get(f"/explore/{disputed[0]}?known_at=2999-01-01T00:00").text
    assert ("has not come yet" in page, "as it was known at" in page) == (True, False)


def test_an_approvals_page_leads_to_its_decision(signed_in, owner):
    space = owner.space()
    (_, other), (_, approval) = (request_for_approval(owner, space) for _ in range(2))
    desk = f"/explore/approvals?about={approval}"
    assert desk in signed_in.get(f"/explore/{approval}").text
    page = signed_in.get(desk).text
    assert (f"/explore/approvals/{approval}" in page, other in page) == (True, False)


def test_a_retracted_source_lists_what_fell_and_no_count_links_to_nothing(signed_in, owner):
    seen = owner.observe()
    for number in range(11):
        owner.claim(seen, statement=f"Shelf {number} is level.")
    assert re.findall(r'class="tile[^>]*href="#(\w+)', signed_in.get(WHAT_IF).text) == ["falls"]
    signed_in.submit(WHAT_IF, reason="Drift.")
    assert 'id="already_fallen" open' in signed_in.get(WHAT_IF).text


def test_a_retraction_that_leaves_observations_in_force_says_so(visitor, owner):
    reader = owner.colleague()
    workspace = owner.workspace("Kiln room", owner)
    owner.add_member(workspace, reader, "reader")
    owner.observe(workspace_id=workspace, visibility="team")
    visitor.post("/explore/sign-in", data={"key": reader.secret})
    after = visitor.submit(WHAT_IF, reason="Drift.").headers["location"]
    assert "still in force" in visitor.get(after).text


def test_an_export_is_named_after_what_it_holds(signed_in, disputed):
    file = signed_in.get(
        "/explore/export", params={"id": disputed[0], "direction": "impact", "format": "csv"}
    )
    assert f'"{disputed[0]}.impact.csv"' in file.headers["content-disposition"]


@pytest.mark.parametrize("odd", ["kiln/7", "kiln?7", "kiln#7", "kiln%2F7"])
def test_an_imported_id_of_any_spelling_has_its_page_and_its_decision(signed_in, owner, odd):
    said, against = titen_lines.observation(), titen_lines.observation()
    claim = titen_lines.claim(said, contradicts=[against], id=titen_lines.fresh(odd), status="disputed")
    lines = titen_lines.as_text([titen_lines.header(org_id=owner.org_id), said, against, claim])
    data(owner.request("POST", "/v1/import", content=lines))
    segment = quote(claim["id"], safe="")

    page = signed_in.get(f"/explore/{segment}")
    assert (page.status_code, claim["statement"] in page.text) == (200, True)
    back = signed_in.form(f"/explore/{segment}", "/explore/view")["next"]
    assert claim["statement"] in signed_in.get(back).text

    action = re.search(r'action="(/explore/desk/.*?)"', signed_in.get("/explore/desk").text)[1]
    sent = signed_in.form("/explore/desk", action) | {"outcome": "reject", "reason": "Checked."}
    assert signed_in.post(action, data=sent).status_code == 303
    assert data(owner.get(f"/v1/claims/{segment}"))["status"] == "revoked"
