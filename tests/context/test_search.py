"""What a search finds, and what it must never find a claim through."""

import json

import pytest

from tests.client import Client, data, http_to, observation, refusal
from tests.context.packs import asking, found, scores
from tests.context.stocking import flood, said
from tests.evidence.acts import retract, undo, withdraw
from tests.servers import new_owner_in, run_command, serving_as_process


def listed(client, q, **query):
    return [claim["claim_id"] for claim in data(client.get("/v1/claims", q=q, **query))["claims"]]


def test_a_statement_outranks_evidence_and_evidence_outranks_the_question_before_it(owner):
    owner.observe("Any celadon left?", ref="chat")
    by_context = owner.claim(owner.observe("Two buckets.", ref="chat"), statement="Stock is low")
    by_evidence = said(owner, "Glazes are mixed", "Mixed the celadon.")
    by_statement = said(owner, "The celadon ran")
    said(owner, "The wheel squeaks")
    assert found(owner, "celadon") == [by_statement, by_evidence, by_context]


def test_what_follows_the_evidence_lifts_a_match_but_makes_none(owner):
    plain = said(owner, "A shelf cracked")
    lifted = owner.claim(owner.observe("Noted.", ref="chat"), statement="The shelf warped")
    owner.observe("Oh.", ref="chat")
    owner.observe("That was the raku firing.", ref="chat")
    assert found(owner, "raku shelf") == [lifted, plain]
    assert found(owner, "raku") == []


def test_a_task_finds_irregular_forms_and_the_month_of_the_evidence(owner):
    went = said(owner, "Ingrid went north")
    dated = owner.claim(owner.observe("Noted.", occurred_at="2024-03-09"))
    assert found(owner, "Where did she go?") == [went]
    assert found(owner, "in March") == [dated]


@pytest.mark.parametrize(
    "task",
    [
        '"celadon',
        "celadon AND NOT",
        "-celadon",
        "text:celadon^2",
        "/celadon/ * $x `y` (z",
        "celadon \U0001f525",
        "celadon " + "x" * 3000,
        " ".join(chr(97 + n % 26) for n in range(1990)) + " celadon",
    ],
    ids=lambda task: task[:20],
)
def test_a_task_is_words_and_never_a_query(owner, task):
    claim = said(owner, "The celadon ran")
    flood(owner, [f"Shelf number{n}" for n in range(300)])
    assert found(owner, task) == listed(owner, task) == [claim]


@pytest.mark.parametrize("task", ["*", "\U0001f525", "-"])
def test_a_task_with_no_words_finds_nothing(owner, task):
    said(owner, f"The celadon ran {task}")
    assert found(owner, task) == listed(owner, task) == []


@pytest.mark.parametrize("task", ["a\0b", "a\ud800b", "word " * 2000], ids=["NUL", "surrogate", "long"])
def test_a_task_that_cannot_be_stored_is_refused(owner, task):
    assert "task" in refusal(
        owner.request("POST", "/v1/context/compile", content=json.dumps(asking(task))), 400
    )


@pytest.mark.parametrize("others", [0, 300], ids=["few texts", "many texts"])
def test_a_statement_in_any_script_is_found_by_one_of_its_words(owner, others):
    statements = {
        "温度": "窑炉的温度很高",
        "猫": "我的猫在睡觉",
        "コーヒー": "毎朝コーヒーを飲みます",
        "กาแฟ": "ฉันชอบดื่มกาแฟตอนเช้า",
        "فرن": "حرارة الفُرن مرتفعة",
        "학교": "나는 학교에 간다",
        "भट्ठी": "यह भट्ठी गरम है",
        "ПЕЧЬ": "Новая печь остыла",
        "creme": "La crème est brûlée",
    }
    claims = {word: [said(owner, statement)] for word, statement in statements.items()}
    flood(owner, [f"Shelf {n}" for n in range(others)])
    assert {word: found(owner, word) for word in claims} == claims
    assert {word: listed(owner, word) for word in claims} == claims


def test_ten_thousand_better_matches_out_of_sight_change_nothing(owner):
    mine = said(owner, "One of the older buckets may hold some celadon")
    before = scores(owner, "celadon glaze")
    flood(owner.colleague(), [f"Celadon glaze {n}" for n in range(10_000)], "private")
    assert found(owner, "celadon glaze") == listed(owner, "celadon glaze") == [mine]
    assert scores(owner, "celadon glaze") == before


def test_better_matches_that_are_no_longer_true_do_not_crowd_out_one_that_is(owner):
    ended = {"valid_from": "2020-01-01", "valid_to": "2021-01-01"}
    flood(owner, [f"Celadon glaze {n}" for n in range(2100)], **ended)
    mine = said(owner, "One of the older buckets holds some glaze")
    assert found(owner, "celadon glaze") == listed(owner, "celadon glaze old", at="2999-01-01") == [mine]


def test_scores_are_unmoved_by_other_organizations_subjects_and_hidden_records(owner, stranger):
    said(owner, "The celadon ran")
    said(owner, "The glaze is thick", "Celadon.")
    before, colleague = scores(owner, "celadon glaze"), owner.colleague()
    said(stranger, "Celadon everywhere")
    said(owner, "Celadon elsewhere", subject_id="wheel")
    said(colleague, "Celadon in private", "Celadon.", visibility="private")
    said(colleague, "Celadon in a team", visibility="team", workspace_id=owner.workspace("Glazes", colleague))
    assert len(before) == 2
    assert scores(owner, "celadon glaze") == before


def test_a_private_neighbour_finds_nothing_and_separates_nothing(owner):
    colleague = owner.colleague()
    owner.observe("Any celadon left?", ref="chat")
    colleague.observe("The tenmoku recipe is secret.", ref="chat", visibility="private")
    claim = owner.claim(owner.observe("Two buckets.", ref="chat"))
    assert found(owner, "tenmoku") == listed(owner, "tenmoku") == []
    assert found(owner, "celadon") == [claim]


def test_leaving_a_team_ends_finding_through_its_evidence(owner):
    member = owner.colleague()
    team = {"workspace_id": owner.workspace("Glazes", member)}
    source = member.observe("The tenmoku recipe.", visibility="team", **team)
    mine = member.claim(source, statement="Iron matters", visibility="private", **team)
    assert found(member, "tenmoku") == listed(member, "tenmoku") == [mine]
    owner.remove_member(team["workspace_id"], member)
    assert found(member, "tenmoku") == listed(member, "tenmoku") == []
    assert found(member, "iron") == [mine]


def test_a_confined_key_finds_nothing_through_another_subject(owner):
    derived = owner.claim(
        said(owner, "The tenmoku is secret", subject_id="recipes"), statement="Iron matters"
    )
    confined = owner.colleague(data_target_type="subject", data_target_id="kiln")
    assert derived in listed(owner, "tenmoku")
    assert found(confined, "tenmoku") == listed(confined, "tenmoku") == []
    assert listed(confined, "tenmoku", subject_id="recipes") == []
    assert found(confined, "iron") == [derived]


@pytest.mark.parametrize("others", [0, 300], ids=["few texts", "many texts"])
def test_retracted_or_withdrawn_evidence_finds_nothing(owner, others):
    flood(owner, [f"Shelf {n}" for n in range(others)])
    question, answer = owner.observe("Any celadon?", ref="chat"), owner.observe("Only tenmoku.", ref="chat")
    claim = owner.claim(answer, owner.observe("Noted."))
    assert found(owner, "celadon") == found(owner, "tenmoku") == listed(owner, "tenmoku") == [claim]
    retraction = data(retract(owner, answer))
    assert found(owner, "celadon tenmoku") == listed(owner, "tenmoku") == []
    data(undo(owner, retraction))
    data(retract(owner, question))
    assert (found(owner, "celadon"), found(owner, "tenmoku")) == ([], [claim])
    data(withdraw(owner, claim, supports=[answer]))
    assert found(owner, "tenmoku") == listed(owner, "tenmoku") == []


def test_a_list_prefers_all_of_the_words_and_pages_through_every_match(owner):
    flood(owner, [f"Celadon {'very ' * (n % 7)}pot {n}" for n in range(900)])
    both = said(owner, "The celadon ran")
    assert listed(owner, "celadon ran") == [both]
    seen, paging = [], {}
    while True:
        page = data(owner.get("/v1/claims", q="celadon", limit=100, **paging))
        seen += [claim["claim_id"] for claim in page["claims"]]
        if not page["cursor"]:
            break
        paging = {"cursor": page["cursor"]}
    assert len(seen) == len(set(seen)) == 901
    assert "cursor" in refusal(owner.get("/v1/claims", q="celadon", cursor="x"), 400)


def test_a_list_of_observations_finds_those_that_no_claim_cites(owner):
    said(owner, "The celadon ran")
    uncited = data(owner.post("/v1/observations", observation(content="Celadon, again.")))["observation_id"]
    matches = data(owner.get("/v1/observations", q="celadon"))["observations"]
    assert [each["observation_id"] for each in matches] == [uncited]


def test_a_write_is_found_at_once_whichever_process_made_it_and_after_a_kill(shared_store, graph, tmp_path):
    issued = new_owner_in(graph)
    table = tmp_path / "table.csv"
    table.write_text("claim,evidence,label,source\nThe celadon crazed,Fine cracks,supports,log\n")

    def answer(server, write=lambda client: None):
        with http_to(server.url) as http:
            write(client := Client(http, issued))
            return scores(client, "celadon")

    with serving_as_process(shared_store) as server:
        assert answer(server) == []
        assert len(answer(server, lambda client: said(client, "The celadon ran"))) == 1
        run_command(shared_store, "import", table, "--subject", "kiln", "--org", issued["org_id"], check=True)
        before = answer(server)
        server.kill()
    with serving_as_process(shared_store) as server:
        assert answer(server) == before
    assert {statement for statement, _ in before} == {"The celadon ran", "The celadon crazed"}
