import json
import re
from copy import deepcopy
from hashlib import sha256
from html.parser import HTMLParser

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from claimgraph.api.settings import Settings
from claimgraph.graph.audit import ledger_tree, report, signing
from claimgraph.graph.audit.bundle_format import Bundle, parse, verify_bundle
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.lineage import PROVENANCE
from claimgraph.graph.evidence.records import Observation
from tests.audit.story import tell_story
from tests.cli.in_process import InProcess
from tests.client import data, refusal
from tests.erasure.acts import delete, told
from tests.evidence.acts import retract
from tests.spaces.knowledge import index
from tests.work import running


def bundle_of(client, record_id, **query):
    answer = client.get(f"/v1/nodes/{record_id}/bundle", **query)
    assert answer.status_code == 200, answer.text
    return answer.json()


def bodies(bundle):
    return {body["id"]: body for body in (json.loads(record["body"]) for record in bundle["records"])}


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def check_as_the_manual_says(bundle, pem):
    """Uses nothing of claimgraph's: only the steps in docs/audits.md."""

    def digest(*parts):
        return sha256(b"".join(parts)).digest()

    raw, checkpoint, held = bytes.fromhex, bundle["checkpoint"], set()
    for signed in (bundle, checkpoint):
        unsigned = {name: value for name, value in signed.items() if name != "signature"}
        load_pem_public_key(pem).verify(raw(signed["signature"]), canonical(unsigned))
    for event in bundle["events"]:
        sequence, at, digests = event["sequence"], event["at"], raw(event["digests"])
        node = digest(b"\0", f"{sequence}\n{at}\n".encode(), raw(event["hash"]), digests)
        index, last = sequence - 1, checkpoint["size"] - 1
        for sibling in map(raw, event["proof"]):
            while index == last and index and index % 2 == 0:
                index, last = index // 2, last // 2
            node = digest(b"\1", sibling, node) if index % 2 else digest(b"\1", node, sibling)
            index, last = index // 2, last // 2
        assert (node.hex(), last) == (checkpoint["root"], 0)
        if details := event["details"]:
            names = "kind actor_id resource_type resource_id visibility payload causation_id correlation_id"
            rest = canonical([sequence, at, *(details[name] for name in names.split())])
            assert digest(raw(details["previous"]), rest, digests).hex() == event["hash"]
        held |= {(sequence, digests[n : n + 32]) for n in range(0, len(digests), 32)}
    items = [(each, (each["label"] + each["body"]).encode()) for each in bundle["records"]]
    items += [(e, canonical([e["source"], e["type"], e["target"], e["properties"]])) for e in bundle["edges"]]
    for item, content in items:
        salt, sequence = raw(item["salt"]), item["began"]
        assert {e["sequence"]: e["at"] for e in bundle["events"]}[sequence] <= bundle["known_at"]
        for n in range(16, len(salt), 40):
            assert (sequence, salt[n : n + 32]) in held
            sequence = int.from_bytes(salt[n + 32 : n + 40], "big")
        assert (sequence, digest(salt, content)) in held
    named = {bundle["record_id"], *(edge[end] for edge in bundle["edges"] for end in ("source", "target"))}
    assert named <= {*bodies(bundle), *bundle["withheld"]}


def passes(bundle, key):
    try:
        return verify_bundle(parse(Bundle, json.dumps(bundle).encode(), "bundle"), key).intact
    except Invalid:
        return False


def alterations(value, path=()):
    """Each way to change one value, or to drop or repeat one item."""
    if isinstance(value, dict):
        yield path, value | {"note": "Approved."}
        for name, inner in value.items():
            yield from alterations(inner, (*path, name))
    elif isinstance(value, list):
        yield path, value + (value[:1] or ["x"])
        for n, inner in enumerate(value):
            yield path, value[:n] + value[n + 1 :]
            yield from alterations(inner, (*path, n))
    elif isinstance(value, str):
        yield path, value[:-3] + ("1" if value[-3] == "0" else "0") + value[-2:]
    else:
        yield path, "{}" if value is None else not value if isinstance(value, bool) else value + 1


def with_value(whole, path, value):
    inner = holder = [deepcopy(whole)]
    *way, last = 0, *path
    for step in way:
        inner = inner[step]
    inner[last] = value
    return holder[0]


@pytest.fixture
def pem(owner):
    return owner.get("/v1/audit/public-key").content


def test_a_bundle_checks_by_the_manual_alone(owner, pem, monkeypatch):
    monkeypatch.setattr(ledger_tree, "BLOCK", 4)
    story = tell_story(owner)
    awkward = owner.claim(story.derived, owner.observe('窯 "🔥"\\\r\n\x1b\x7f\u2028'), statement="Ünï")
    for record_id in (awkward, story.context):
        for view in ("principal", "organization"):
            check_as_the_manual_says(bundle_of(owner, record_id, view=view), pem)


def test_a_bundle_is_the_lineage_as_it_was_known(owner, pem):
    story = tell_story(owner)
    then, now = bundle_of(owner, story.derived, known_at=story.before), bundle_of(owner, story.derived)
    check_as_the_manual_says(then, pem)
    assert list(bodies(then)) == [
        n["id"] for n in data(owner.get(f"/v1/nodes/{story.derived}/lineage"))["nodes"]
    ]
    assert ["retractions" in bodies(each)[story.log] for each in (then, now)] == [False, True]
    cut = bundle_of(owner, story.derived, limit=2)
    check_as_the_manual_says(cut, pem)
    assert (cut["truncated"], len(cut["records"]), now["truncated"]) == (True, 2, False)
    refusal(owner.get(f"/v1/nodes/{story.context}/bundle", known_at=story.before), 404)


def test_every_alteration_is_caught_and_the_key_does_not_help_to_forge_what_the_ledger_holds(
    graph, owner, pem
):
    bundle = bundle_of(owner, owner.claim(owner.observe(), owner.observe("Two.")), view="organization")
    public, private = signing.parse_public_key(pem, "key"), signing.private_key(graph.outside)
    assert passes(bundle, public)
    assert not passes(bundle, bytes(32))
    for path, value in alterations(bundle):
        forged = with_value(bundle, path, value)
        assert not passes(forged, public), path
        if len(path) > 1:
            del forged["signature"]
            assert not passes(forged | {"signature": private.sign(canonical(forged)).hex()}, public), path


def test_an_event_that_also_wrote_something_hidden_gives_only_digests(graph, owner, operator, pem):
    public, secret = owner.observe(), owner.observe("The secret glaze.", visibility="private")

    def touch_both(tx, caller):
        both = [tx.get(Observation, each) for each in (public, secret)]
        tx.emit("observation.touched", both[0], {"with": secret}, change=both)

    graph.write(operator, touch_both)
    bundle = bundle_of(owner.colleague(["audit:export", "events:read"]), public)
    check_as_the_manual_says(bundle, pem)
    [event] = bundle["events"]
    assert (event["details"], len(bytes.fromhex(event["digests"]))) == (None, 64)
    assert secret not in json.dumps(bundle)
    assert secret in bundle_of(owner, public, view="organization")["events"][0]["details"]["payload"]


def test_a_bundle_holds_only_what_its_requester_may_see(owner, stranger, pem):
    reader = owner.colleague(["audit:export", "events:read"])
    public, secret = owner.observe(), owner.observe("The secret glaze.", visibility="private")
    claim = owner.claim(public)
    derived = owner.claim(public, secret, statement="A private thought.")
    retraction = data(retract(owner, source_ref="firing-log"))["retraction_id"]
    bundle = bundle_of(reader, claim)
    check_as_the_manual_says(bundle, pem)
    assert [word for word in (secret, derived, "secret glaze") if word in json.dumps(bundle)] == []
    assert retraction not in json.dumps(bundle["events"])
    assert (
        bundle_of(reader, owner.observe("Seen.", ref="other"))["events"][0]["details"]["actor_id"] == "owner"
    )
    for client, record_id in ((reader, secret), (reader, derived), (stranger, claim), (owner, owner.org_id)):
        refusal(client.get(f"/v1/nodes/{record_id}/bundle"), 404)
    refusal(reader.get(f"/v1/nodes/{secret}/bundle", view="organization"), 403)


def test_a_body_that_names_a_record_now_out_of_sight_is_withheld(owner, pem):
    agent = owner.colleague(["audit:export", "context:compile"])
    team = owner.workspace("Glazing", owner, agent)
    claim = owner.claim(owner.observe(visibility="team", workspace_id=team), workspace_id=team)
    pack = data(agent.post("/v1/context/compile", subject_id="kiln", task="kiln cone", max_tokens=900))
    assert claim in bodies(bundle_of(agent, pack["context_id"]))
    owner.remove_member(team, agent)
    bundle = bundle_of(agent, pack["context_id"])
    check_as_the_manual_says(bundle, pem)
    assert (bundle["withheld"], claim in json.dumps(bundle)) == ([pack["context_id"]], False)
    assert "withheld" in agent.get(f"/v1/nodes/{pack['context_id']}/bundle/report").text


def test_a_bundle_of_the_past_shows_what_was_since_erased_as_erased(owner, pem):
    story = tell_story(owner)
    data(owner.delete(f"/v1/observations/{story.reading}"))
    bundle = bundle_of(owner, story.derived, known_at=story.before)
    check_as_the_manual_says(bundle, pem)
    assert story.reading in bodies(bundle)
    assert "thermocouple" not in json.dumps(bundle)
    page = owner.get(f"/v1/nodes/{story.derived}/bundle/report", known_at=story.before).text
    assert "Its text was erased on" in page


def test_the_report_has_words_for_each_edge_of_a_lineage():
    assert set(report._RELATIONS) == set(PROVENANCE)


def quoted(client, record_id):
    page = client.get(f"/v1/nodes/{record_id}/bundle/report").text
    return re.findall(r"<blockquote[^>]*>(.*?)</blockquote>", page, re.DOTALL)


def test_the_report_shows_what_was_said_and_what_an_agent_was_told(owner):
    space = owner.space()
    data(owner.post(f"/v1/spaces/{space}/context-pack", entries=[{"role": "purpose", "text": "Make pots."}]))
    item = data(owner.post("/v1/inbox", title="Kiln", text="It cracked."))["id"]
    session = data(owner.post(f"/v1/inbox/{item}/dispatch", space_id=space))["session_id"]
    said = data(owner.post(f"/v1/sessions/{session}/messages", role="user", text="Cool it."))["id"]
    summary = data(owner.post(f"/v1/sessions/{session}/summaries", text="Too hot."))["id"]
    assert [quoted(owner, each)[0] for each in (item, said, summary)] == [
        "It cracked.",
        "Cool it.",
        "Too hot.",
    ]
    assert quoted(owner, told(owner, space)["context_id"]) == ["crowns", "purpose: Make pots."]
    data(delete(owner, said))
    assert quoted(owner, said)[0] == "[redacted]"


def test_the_report_shows_a_files_text_and_an_effects_intent(owner, notes):
    text = "---\ntags: [glaze]\n---\nCool it slowly."
    (notes / "cooling.md").write_text(text)
    index(owner, owner.space())
    (note,) = data(owner.get("/v1/knowledge"))["items"]
    assert quoted(owner, note["file_version_id"]) == [text]
    assert quoted(owner, running.in_flight(owner, running.started(owner)))[0] == "Order clay"


def test_the_report_keeps_text_as_text_and_loads_nothing(owner):
    hostile = '<script>alert(1)</script><img src="//127.0.0.1/x">{{ 7 * 7 }}'
    claim = owner.claim(owner.observe(hostile + "\u202e", ref=hostile), statement=hostile)
    tags, links, text = set(), [], []

    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            links.extend(value for name, value in attributes if name in ("href", "src"))

        def handle_data(self, data):
            text.append(data)

    Page().feed(owner.get(f"/v1/nodes/{claim}/bundle/report").text)
    assert tags.isdisjoint({"script", "img", "link", "iframe"})
    assert links == ["#record-2"]
    assert {hostile, hostile + r"\u202e"} <= set(text)


def test_the_command_checks_a_bundle_with_no_store(shared_store, owner, pem, tmp_path):
    claim, file, key = owner.claim(owner.observe()), tmp_path / "why.json", tmp_path / "key.pem"
    operator, auditor = InProcess(shared_store), InProcess(Settings(data=tmp_path / "none"))
    key.write_bytes(pem)
    assert operator.json("bundle", claim, "--out", file)["records"] == 2
    assert "is not itself proof" in (tmp_path / "why.html").read_text("utf-8")
    said = auditor.text("verify", file, "--public-key", key, "--report", tmp_path / "checked.html")
    assert "It does not prove:\n  That it is complete." in said
    assert "passed every check" in (tmp_path / "checked.html").read_text("utf-8")
    held = operator.text("verify", "--org", owner.org_id, "--checkpoint", file, "--public-key", key)
    assert "Held against the checkpoint" in held
    file.write_bytes(file.read_bytes().replace(b"cone 8", b"cone 9"))
    assert claim in auditor.refusal("verify", file, "--public-key", key, "--report", tmp_path / "bad.html")
    assert not (tmp_path / "bad.html").exists()
    assert not (tmp_path / "none").exists()
