import re

import pytest

from tests.client import data
from tests.explorer.visitors import Browser
from tests.servers import serving_as_process

pytestmark = pytest.mark.sqlite_only

PAGES = [
    "search",
    "what-if",
    "desk",
    "proposals",
    "proposed-claims",
    "approvals",
    "audit",
    "sources",
    "export",
    "bundle",
    "claim_1",
]


@pytest.mark.parametrize("page", PAGES)
def test_a_page_sends_a_visitor_to_sign_in_and_back(visitor, owner, page):
    asked = visitor.get(f"/explore/{page}")
    assert (asked.status_code, asked.headers["location"]) == (
        303,
        f"/explore/sign-in?next=%2Fexplore%2F{page}",
    )
    admitted = visitor.post("/explore/sign-in", data={"key": owner.secret, "next": f"/explore/{page}"})
    assert admitted.headers["location"] == f"/explore/{page}"


@pytest.mark.parametrize("elsewhere", ["//example.invalid", "https://example.invalid/explore/", "/\\x"])
def test_signing_in_leads_only_to_the_explorer(visitor, owner, elsewhere):
    admitted = visitor.post("/explore/sign-in", data={"key": owner.secret, "next": elsewhere})
    assert admitted.headers["location"] == "/"


def test_the_cookie_is_guarded_and_is_no_key_to_the_api(visitor, owner):
    assert visitor.post("/explore/sign-in", data={"key": "wrong"}).status_code == 401
    cookie = visitor.post("/explore/sign-in", data={"key": owner.secret}).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert owner.secret not in cookie
    assert visitor.get("/v1/claims").status_code == 401
    page = visitor.get("/")
    assert page.status_code == 200
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assert page.headers["cache-control"] == "no-store"
    visitor.submit("/explore/sign-out")
    assert visitor.get("/").status_code == 303


def test_revoking_a_key_ends_its_session(visitor, owner):
    colleague = owner.colleague()
    visitor.post("/explore/sign-in", data={"key": colleague.secret})
    assert visitor.get("/").status_code == 200
    data(owner.delete(f"/v1/keys/{colleague.key_id}"))
    assert visitor.get("/").status_code == 303
    assert colleague.get("/").status_code == 401


def test_a_form_from_elsewhere_changes_nothing(signed_in, owner):
    claim, address = owner.claim(owner.observe()), "/explore/what-if?source=firing-log"
    for token in ("", "guess", "é"):
        assert signed_in.post(address, data={"reason": "No.", "token": token}).status_code == 403
    for header in (
        {"sec-fetch-site": "same-site"},
        {"origin": "https://example.invalid"},
        {"origin": "null"},
    ):
        signed_in.headers = header
        assert signed_in.submit(address, reason="No.").status_code == 403
        assert signed_in.post("/explore/sign-in", data={"key": owner.secret}).status_code == 403
    assert owner.standing(claim)[0] == "active"
    signed_in.headers = {}
    assert signed_in.submit(address, reason="Miscalibrated.").status_code == 303
    assert owner.standing(claim)[0] == "unsupported"


def test_pages_take_the_scopes_of_the_api(owner):
    claim = owner.claim(owner.observe())
    reader = owner.colleague(["claims:read"])
    assert "approvals:read" in reader.get("/").text
    assert claim in reader.get("/explore/search", wait=1).text
    for page in (claim, "audit", f"bundle?id={claim}", "approvals", "search?view=organization"):
        assert reader.get(f"/explore/{page}").status_code == 403
    for form in ("what-if?source=firing-log", f"desk/{claim}", "verification"):
        fields = {"reason": "No.", "version": "1", "outcome": "reject"}
        assert reader.request("POST", f"/explore/{form}", data=fields).status_code == 403


def test_private_records_show_only_in_the_auditors_view_which_is_logged(signed_in, owner, stranger):
    colleague = owner.colleague()
    claim = colleague.claim(colleague.observe(visibility="private"))
    assert signed_in.get(f"/explore/{claim}").status_code == 404
    assert signed_in.get(f"/explore/{claim}?known_at=2001-01-01").status_code == 404
    assert claim not in signed_in.get("/explore/search").text
    assert stranger.get(f"/explore/{claim}", view="organization").status_code == 404

    signed_in.submit("/explore/view", view="organization")
    assert signed_in.get(f"/explore/{claim}").status_code == 200
    logged = data(owner.get("/v1/events", kind="audit.viewed", view="organization"))["events"]
    assert [each["payload"]["operation"] for each in logged] == [
        "explorer.choose_view",
        "explorer.record",
        "events.list",
    ]


def test_the_demos_link_signs_in_once_and_every_link_from_there_works(empty_store):
    with (
        serving_as_process(empty_store, "--demo") as server,
        Browser(base_url=server.url, trust_env=False, timeout=60) as browser,
    ):
        once = re.search(r"\S+ticket=\w+", server.greeting)[0]
        assert [browser.get(once).status_code for _ in range(2)] == [303, 401]
        waiting, pages = ["/"], {}
        while waiting:
            if (address := waiting.pop()) not in pages:
                pages[address] = page = browser.get(address)
                assert page.status_code == 200, address
                waiting += re.findall(r'href="(/explore/[^"#&]*)["#]', page.text.replace("?known_at", "#"))
        owner = {"authorization": "Bearer " + re.search(r"claimgraph_sk_[\w-]+", server.greeting)[0]}
        for run_id in set(re.findall(r"run_\w{32}", " ".join(pages))):
            assert data(browser.get(f"/v1/runs/{run_id}", headers=owner))["heartbeat_seconds"] == 86_400
    runs = "".join(page.text for address, page in pages.items() if address.startswith("/explore/run_"))
    for shown in ("1 input has since fallen", "regatta-notice.txt", "website.publish", "Draft the notice"):
        assert shown in runs
    assert "Harbour office notices" in pages["/"].text
    assert "Undo the retraction" in pages["/explore/what-if?source=Ferry+timetable"].text
    counts = re.findall(r"kind=(\w+).*?<strong>(\d+)", pages["/explore/audit"].text)
    assert [count != "0" for _, count in counts] == [True] * 6
    assert any("Show them all" in page.text for page in pages.values())
    assert "regatta-notice.txt" in pages["/explore/what-if?source=March+survey"].text
