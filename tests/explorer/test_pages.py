import csv
import io
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from claimgraph.api.explorer import visit
from claimgraph.api.explorer.record import BELIEF_FAMILIES
from tests.client import data
from tests.explorer.awaiting import proposal, request_for_approval
from tests.spaces.bound import Bound
from tests.spaces.sessions import reached, say, start

pytestmark = pytest.mark.sqlite_only

HOSTILE = """"'></title></textarea><b onclick=x>{{ 7*7 }}"""


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *(name for name, _ in attributes)}

    def handle_data(self, text):
        self.text += text


def test_hostile_text_stays_text_on_every_page(signed_in, owner):
    space = owner.space(name=HOSTILE)
    seen = owner.observe(HOSTILE, ref=HOSTILE)
    claim = owner.claim(seen, contradicts=[owner.observe(HOSTILE)], statement=HOSTILE)
    memory = proposal(owner, space, owner.observe(HOSTILE, project_id=space), statement=HOSTILE)
    run, approval = request_for_approval(owner, space, HOSTILE)
    pages = ["", "search", "what-if", "desk", "proposals", "approvals", "audit", "sources"]
    answers = [signed_in.get(f"/explore/{page}") for page in [*pages, seen, claim, memory, run, approval]]
    answers.append(signed_in.get("/explore/what-if", params={"source": HOSTILE}))
    answers.append(signed_in.get("/explore/search", params={"q": HOSTILE, "among": "sources"}))
    for answer in answers:
        page = Parsed(answer.text)
        assert answer.status_code == 200, answer.url
        assert HOSTILE in page.text, answer.url
        assert not page.names & {"b", "onclick", "style"}, answer.url


def test_search_narrows_each_kind_of_record(signed_in, owner):
    space = owner.space()
    sure, unsure = (owner.observe("Glaze ran.", trust=t, project_id=space) for t in ("verified", "asserted"))
    claims = [owner.claim(each, statement=f"Glaze {each}", project_id=space) for each in (sure, unsure)]
    memories = [proposal(owner, space, each, statement="Glaze thinly.") for each in (sure, unsure)]
    for among, (wanted, other) in {"claims": claims, "sources": (sure, unsure), "memories": memories}.items():
        asked = {"among": among, "q": "glaze", "space": space, "trust": "verified", "kind": ""}
        page = signed_in.get("/explore/search", params=asked | {"status": "proposed" * (among == "memories")})
        assert (wanted in page.text, other in page.text) == (True, False), among


def test_memories_and_approvals_are_decided_at_the_desk(signed_in, owner):
    space = owner.space()
    memory = proposal(owner, space, owner.observe(project_id=space))
    _, approval = request_for_approval(owner, space)
    outdated = signed_in.submit(f"/explore/proposals/{memory}", outcome="accept", version=7, reason="Sound.")
    assert (outdated.status_code, "Sound." in outdated.text) == (409, True)
    signed_in.submit(f"/explore/proposals/{memory}", outcome="accept", version=1, reason="")
    signed_in.submit(f"/explore/approvals/{approval}", outcome="reject", version=1, reason="Too dear.")
    assert data(owner.get(f"/v1/memories/{memory}"))["status"] == "active"
    decided = data(owner.get(f"/v1/approvals/{approval}"))
    assert (decided["status"], decided["reason"]) == ("rejected", "Too dear.")


def test_the_audit_page_verifies_and_gives_bundles(signed_in, owner):
    claim = owner.claim(owner.observe())
    assert "The store agrees with its ledger." in signed_in.submit("/explore/verification").text
    bundle = signed_in.get("/explore/bundle", params={"id": claim})
    assert bundle.headers["content-disposition"] == f'attachment; filename="{claim}.bundle.json"'
    assert claim in bundle.text


def test_bad_input_is_named(signed_in, owner):
    claim = owner.claim(owner.observe())
    assert "did not yet hold this claim" in signed_in.get(f"/explore/{claim}?known_at=2001-01-01T10:00").text
    for page, named in {
        f"{claim}?known_at=soon": "known_at",
        "search?status=x": "status",
        "audit?since=soon": "since",
        "audit?kind=x": "kind",
        "sources?space_id=%00": "space_id",
        "%00": "NUL",
        "search?view=everything": "must be &#34;principal&#34; or &#34;organization&#34;",
    }.items():
        answer = signed_in.get(f"/explore/{page}")
        assert (answer.status_code, named in answer.text) == (400, True)


def test_a_source_that_changed_is_on_the_overview(signed_in, owner, notes):
    (notes / "glaze.md").write_text("Fire to cone 8.")
    bound = Bound(owner, folder={"path": "notes"})
    bound.sync()
    claim = bound.claim_on("cone 8")
    assert bound.id not in signed_in.get("/").text
    (notes / "glaze.md").write_text("Fire to cone 6 instead.")
    bound.sync()
    assert bound.id in signed_in.get("/").text
    for record in (bound.id, bound.space_id, bound.records()["glaze.md"]["id"], claim):
        assert signed_in.get(f"/explore/{record}").status_code == 200


def test_a_records_lineage_or_impact_is_exported(signed_in, owner):
    seen = owner.observe()
    claim = owner.claim(seen)
    for direction, wanted in {"lineage": {seen}, "impact": {seen, claim}}.items():
        file = signed_in.get("/explore/export", params={"id": seen, "direction": direction, "known_at": ""})
        assert {node["id"] for node in file.json()["nodes"]} == wanted


def test_every_operation_that_a_page_names_exists():
    files = [each for each in Path(visit.__file__).parent.rglob("*") if each.suffix in (".py", ".html")]
    asking = re.compile(r'(?:ask|ask_if_allowed|may|require|caller_for|Computation)\(\s*"([\w.]+)"')
    named = {name for file in files for name in asking.findall(file.read_text())}
    named |= {f"{family}.resolve" for family in BELIEF_FAMILIES.values()}
    assert "claims.list" in named
    assert named <= visit.OPERATIONS.keys()


def test_an_observations_history_keeps_a_retraction_that_was_undone(signed_in, owner):
    seen = owner.observe()
    made = data(owner.post("/v1/retractions", observation_ids=[seen], reason="A slip."))
    data(owner.post(f"/v1/retractions/{made['retraction_id']}/undo"))
    page = signed_in.get(f"/explore/{seen}").text
    assert re.findall(r"<strong>Observation (\w+)", page) == ["appended", "retracted", "restored"]


def test_a_record_that_arrived_with_another_has_that_event_in_its_history(signed_in, owner, space):
    say(owner, start(owner, space), "It is lit.")
    document = data(owner.get(f"/v1/spaces/{space}/export"))
    copy = data(owner.post("/v1/spaces/import", document=document))["space_id"]
    (session,) = data(owner.get("/v1/sessions", space_id=copy))["items"]
    (message,) = reached(owner, session["id"], "impact")
    assert "<strong>Session imported" in signed_in.get(f"/explore/{message}").text


def test_a_retraction_is_undone_from_the_page_of_its_source_or_of_an_observation(signed_in, owner):
    claim = owner.claim(seen := owner.observe())
    for page in ("/explore/what-if?source=firing-log", f"/explore/{seen}"):
        signed_in.submit("/explore/what-if?source=firing-log", reason=HOSTILE)
        assert owner.standing(claim)[0] == "unsupported"
        shown = signed_in.get(page).text
        assert (HOSTILE in Parsed(shown).text, "b" in Parsed(shown).names) == (True, False)
        form = re.search(r'action="(/explore/undo/(\w+))"', shown)
        assert signed_in.submit(form[1], reason="It was right.", next=page).headers["location"] == page
        assert owner.standing(claim)[0] == "active"
        assert "/explore/undo/" not in signed_in.get(page).text
        assert "It was right." in signed_in.get(f"/explore/{form[2]}").text
        assert signed_in.submit(form[1], reason="Again.").status_code == 409


def test_only_the_stale_evidence_that_is_ticked_is_decided(signed_in, owner, notes):
    (notes / "glaze.md").write_text("Fire to cone 8.\n\nCool slowly.")
    bound = Bound(owner, folder={"path": "notes"})
    bound.sync()
    firing, cooling = bound.claim_on("cone 8"), bound.claim_on("Cool")
    (notes / "glaze.md").write_text("Ask the potter.")
    bound.sync()
    wrong, form = bound.saying("cone 8")["observation_id"], f"/explore/reconcile/{bound.id}"
    assert f'value="{wrong}"' in signed_in.get(f"/explore/{bound.id}").text
    assert signed_in.submit(form, decision="retract", reason="Too hot.").status_code == 400
    assert (
        signed_in.submit(form, decision="retract", reason="Too hot.", observation_ids=wrong).status_code
        == 303
    )
    assert (owner.standing(firing)[0], bound.stale_claims()) == ("unsupported", [cooling])


def test_hostile_text_stays_text_in_every_download(signed_in, owner):
    text = f"=1+1 ]]><script>x</script>&amp;\x1b{HOSTILE}"
    claim = owner.claim(owner.observe(text, ref="=cmd|x"), statement=text)

    def file(notation):
        return signed_in.get(
            "/explore/export", params={"id": claim, "direction": "lineage", "format": notation}
        )

    for notation in ("svg", "graphml"):
        tree = ElementTree.fromstring(file(notation).content)
        assert not {each.tag.rpartition("}")[2] for each in tree.iter()} & {"script", "b"}
        assert "]]><script>x</script>&amp;" in "".join(tree.itertext())
    cells = [cell for row in csv.reader(io.StringIO(file("csv").text)) for cell in row]
    assert {f"'{text}", "'=cmd|x"} <= set(cells)
    assert not [cell for cell in cells if cell.startswith("=")]


def test_an_unexpected_failure_is_a_page_that_names_its_request(signed_in, monkeypatch):
    monkeypatch.setattr("claimgraph.api.explorer.search._SHELVES", None)
    answer = signed_in.get("/explore/search")
    assert (answer.status_code, answer.headers["x-request-id"] in answer.text) == (500, True)
