from datetime import timedelta

from claimgraph.graph import clock
from claimgraph.graph.audit.findings import FindingQuery, find_leads, findings
from tests.cli.in_process import ESCAPED, HOSTILE, InProcess
from tests.client import cited, data, refusal
from tests.clocks import this_moment
from tests.context.packs import compiled
from tests.evidence.acts import retract, undo
from tests.servers import run_command
from tests.spaces.bound import Bound
from tests.work.running import in_flight, reconcile, started

PATH = "/v1/audit/findings"


def found(client, kind, **query):
    listed = data(client.get(PATH, kind=kind, **query))
    assert listed["counts"] == {kind: len(listed["findings"])}
    return {each["record"]["id"]: [r["id"] for r in each["related"]] for each in listed["findings"]}


def test_a_claim_has_one_origin_however_many_ways_lead_to_it(owner):
    first, second, other = owner.observe("One."), owner.observe("Two."), owner.observe(ref="letter")
    twice = owner.claim(first, second, statement="Twice from the log.")
    broad = owner.claim(first, other, statement="From both.")
    derived = owner.claim(twice, second, statement="Derived.")
    on_broad = owner.claim(broad, statement="Derived from both.")
    assert set(found(owner, "single_origin")) == {twice, derived}
    data(retract(owner, source_ref="firing-log"))
    assert found(owner, "single_origin") == {broad: [other], on_broad: [other]}


def test_an_echo_is_found_and_is_no_second_origin(owner):
    claim = owner.claim(seen := owner.observe())
    compiled(owner, run_id="daily")
    echo = owner.observe("The kiln reaches cone 8.", run_id="daily", kind="user_statement", ref="agent")
    data(owner.post(f"/v1/claims/{claim}/sources", sources=cited(supports=[echo])))
    assert (found(owner, "echo"), found(owner, "single_origin")) == ({claim: [echo]}, {claim: [seen]})


def test_stale_evidence_is_found_while_something_rests_on_it(owner, notes):
    (notes / "kiln.md").write_text("The kiln reaches cone 8.\n\nThe shelves are new.\n")
    bound = Bound(owner, folder={"path": "notes"})
    bound.sync()
    claim, seen = bound.claim_on("cone 8"), bound.saying("cone 8")["observation_id"]
    assert found(owner, "stale_source") == {}
    (notes / "kiln.md").write_text("The kiln was sold.\n")
    bound.sync()
    assert found(owner, "stale_source", space_id=bound.space_id) == {seen: [claim]}
    assert found(owner, "stale_source", space_id=owner.space(name="Wheel")) == {}
    data(bound.reconcile("confirm"))
    assert found(owner, "stale_source") == {}


def test_a_dispute_is_old_only_if_it_had_no_break(owner, graph, operator):
    seen, against = owner.observe(), [owner.observe("No.", ref=f"doubter-{n}") for n in range(3)]
    lasting = owner.claim(seen, contradicts=against[:1], statement="Lasting.")
    owner.claim(seen, contradicts=against[1:2], statement="Interrupted.")
    late = owner.claim(seen, statement="Late.")
    a_month_on = clock.shifted(this_moment(), timedelta(days=30))
    undo(owner, data(retract(owner, source_ref="doubter-1")))
    data(owner.post(f"/v1/claims/{late}/sources", sources=cited(contradicts=against[2:])))

    old = graph.read(operator, findings, FindingQuery(kind="old_dispute"), a_month_on)
    assert [each.record.id for each in old.findings] == [lasting]
    assert (len(found(owner, "old_dispute")), len(found(owner, "old_dispute", dispute_days=0))) == (0, 3)


def test_a_run_is_found_once_what_it_was_given_falls_by_those_who_can_see_it(owner):
    claim, agent = owner.claim(owner.observe()), owner.colleague()
    owner.claim(owner.observe("The kiln is blue.", ref="eyes"), statement="The kiln is blue.")
    compiled(agent, run_id="daily")
    compiled(agent, run_id="daily")
    assert found(agent, "acted_on_fallen") == {}
    data(retract(owner, source_ref="firing-log"))
    compiled(agent, run_id="afterwards")
    assert list(found(agent, "acted_on_fallen").values()) == [[claim]]
    assert found(owner, "acted_on_fallen") == {}
    assert found(owner, "acted_on_fallen", view="organization") == found(agent, "acted_on_fallen")


def test_an_effect_is_found_until_it_is_reconciled(owner):
    effect = in_flight(owner, run := started(owner))
    assert found(owner, "unknown_effect") == {}
    data(owner.post(f"/v1/effects/{effect}/finish", outcome="unknown"))
    assert found(owner, "unknown_effect") == {effect: [run]}
    data(reconcile(owner, run, effect))
    assert found(owner, "unknown_effect") == {}


def test_pages_cross_kinds_and_count_only_what_is_in_sight(owner, stranger):
    seen, against, other = owner.observe(), owner.observe("No.", ref="doubter"), owner.colleague()
    claims = [owner.claim(seen, contradicts=[against], statement=f"Claim {n}.") for n in range(3)]
    other.claim(other.observe("Mine.", visibility="private"))
    listed, cursor = [], ""
    while cursor is not None:
        page = data(owner.get(PATH, limit=2, cursor=cursor, dispute_days=0))
        assert sum(page["counts"].values()) == 6
        listed, cursor = listed + [(f["kind"], f["record"]["id"]) for f in page["findings"]], page["cursor"]
    assert listed == [(kind, claim) for kind in ("old_dispute", "single_origin") for claim in claims]
    assert data(stranger.get(PATH))["findings"] == []
    assert '"cursor"' in refusal(owner.get(PATH, cursor="7"), 400)


def test_later_pages_do_not_survey_again_and_a_first_page_always_does(owner, monkeypatch):
    claims = [owner.claim(owner.observe(), statement=f"Claim {n}.") for n in range(3)]
    colleague, surveys = owner.colleague(), []
    owner.claim(owner.observe("Mine.", visibility="private"))
    monkeypatch.setattr(
        f"{findings.__module__}.find_leads", lambda *asked: surveys.append(1) or find_leads(*asked)
    )
    cursor = data(owner.get(PATH, limit=1))["cursor"]
    data(owner.post(f"/v1/claims/{claims[1]}/revoke", expected_version=1))

    later = data(owner.get(PATH, cursor=cursor))

    assert (len(later["findings"]), later["counts"]["single_origin"], len(surveys)) == (3, 4, 1)
    assert [each["record"]["id"] for each in data(colleague.get(PATH, cursor=cursor))["findings"]] == claims[
        2:
    ]
    assert data(owner.get(PATH, limit=1))["counts"]["single_origin"] == 3


def test_the_command_shows_text_as_text(owner, owners_store):
    claim = owner.claim(owner.observe(HOSTILE, ref=HOSTILE), statement=HOSTILE)
    cli = InProcess(owners_store)
    shown = cli.text("audit")
    assert (shown.count(ESCAPED), claim in shown, "\x1b" in shown) == (3, True, False)
    assert "--kind must be one of" in cli.refusal("audit", "--kind", "odd")


def test_climate_fever_has_401_claims_with_one_origin(shared_store, owner, real_data):
    run_command(shared_store, "import", real_data / "climate-fever.csv", "--org", owner.org_id, check=True)
    counts = data(owner.get(PATH, dispute_days=0))["counts"]
    assert {kind: count for kind, count in counts.items() if count} == {
        "single_origin": 401,
        "old_dispute": 154,
    }
