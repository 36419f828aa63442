import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from claimgraph.api.explorer import analysis
from claimgraph.graph.store.patience import Impatient
from tests.client import data

pytestmark = pytest.mark.sqlite_only


expect.set_options(timeout=60_000)


@pytest.fixture
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


def test_an_analyst_searches_expands_resolves_retracts_and_looks_back(browser, http, owner):
    page = browser.new_page()
    log = [owner.observe(f"Firing {number} reached cone 8.") for number in range(12)]
    kiln = owner.claim(*log, contradicts=[owner.observe("The cone did not bend.", ref="witness cone")])
    glaze = owner.claim(kiln, statement="The glaze will mature.")
    made_at = data(owner.get(f"/v1/claims/{glaze}"))["created_at"].removesuffix("Z")
    site, errors, requested = str(http.base_url).rstrip("/"), [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requested.append(request.url))

    page.goto(site)
    page.get_by_label("API key").fill(owner.secret)
    page.keyboard.press("Enter")
    page.get_by_label("Search claims").fill("cone")
    page.keyboard.press("Enter")
    page.get_by_label("Results").get_by_role("link", name="The kiln reaches cone 8.").click()

    expect(page.locator(".canvas .node")).to_have_count(3)
    page.wait_for_load_state()
    page.locator(".canvas .fold").focus()
    page.keyboard.press("Enter")
    expect(page.locator(".canvas .node")).to_have_count(15)
    expect(page.locator(".canvas .node:focus")).to_contain_text("reached cone 8.")
    before = page.locator(".canvas svg").bounding_box()
    page.keyboard.press("+")
    assert page.locator(".canvas svg").bounding_box()["width"] > before["width"]
    page.locator(".canvas .focus").hover()
    box, address = page.locator(".canvas .focus").bounding_box(), page.url
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2 - 60, steps=3)
    page.mouse.up()
    assert page.locator(".canvas .focus").bounding_box()["y"] == pytest.approx(box["y"] - 60, abs=5)
    assert page.url == address

    page.get_by_role("link", name="Open the desk").click()
    case = page.locator(f"#{kiln}")
    case.get_by_label("Reason").fill("The cone was damp.")
    case.get_by_role("button", name="Uphold").click()
    expect(page.get_by_text("Your decision is on the record.")).to_be_visible()
    assert owner.standing(glaze)[0] == "active"

    page.get_by_role("link", name="What if", exact=True).click()
    page.get_by_role("link", name="firing-log").click()
    expect(page.get_by_text("2 claims would fall")).to_be_visible()
    page.get_by_label("Reason").fill("The thermocouple had drifted.")
    page.get_by_role("button", name="Retract the source").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("is retracted")

    page.get_by_role("link", name="The kiln reaches cone 8.").click()
    expect(page.locator(".about")).to_contain_text("unsupported")
    page.get_by_label("As known at").evaluate("(field, time) => field.value = time", made_at)
    page.get_by_role("button", name="Show").click()
    expect(page.locator(".about")).to_contain_text("disputed")

    page.goto(f"{site}/explore/what-if?source=firing-log")
    page.get_by_label("Reason for undoing it").fill("It was the meter.")
    page.get_by_role("button", name="Undo the retraction").click()
    expect(page.get_by_text("2 claims would fall")).to_be_visible()

    assert errors == []
    assert [url for url in requested if not url.startswith(f"{site}/")] == []


@pytest.mark.parametrize("script", [True, False])
def test_a_slow_page_fills_in_by_itself(browser, http, owner, monkeypatch, script):
    claim = owner.claim(owner.observe())
    released, rank = threading.Event(), analysis.both_rankings

    def slowly(graph, *asked):
        if graph.patience:
            raise Impatient
        released.wait(120)
        return rank(graph, *asked)

    monkeypatch.setattr(analysis, "both_rankings", slowly)
    page = browser.new_page(
        java_script_enabled=script, extra_http_headers={"authorization": f"Bearer {owner.secret}"}
    )
    try:
        first = page.goto(str(http.base_url.join("/explore/sources")), wait_until="commit")
        assert first.status == 202
    finally:
        released.set()
    expect(page.get_by_role("row", name="firing-log")).to_be_visible()
    expect(page.get_by_text("How many of 1 live claim")).to_be_visible()
    assert ("since" in page.url) != script
    page.goto(str(http.base_url.join(f"/explore/{claim}")))
    assert page.get_by_label("Zoom in").is_visible() == script
