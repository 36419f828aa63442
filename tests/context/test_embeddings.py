"""Search by meaning, with the real model."""

import subprocess
import sys
import threading

import pytest

from claimgraph.api.settings import Settings
from claimgraph.graph.context import embedding
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.context.shard import Scope
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.evidence.records import Observation
from tests.client import Client, data, http_to
from tests.context.packs import asking, context, found, scores
from tests.context.stocking import Potters, erase, flood, said
from tests.evidence.acts import retract
from tests.servers import new_owner_in, run_command, serving_in_thread
from tests.waiting import eventually

NAME = Settings.model_fields["embedding_model"].default
DOG, PETS = "Ingrid has a golden retriever puppy", "Who owns a dog?"


@pytest.fixture(scope="module")
def model():
    try:
        return embedding.load_model(NAME)
    except Unavailable as error:
        if error.__cause__ and not isinstance(error.__cause__, OSError):
            raise
        pytest.skip(error.message)


@pytest.fixture(scope="module")
def semantic_http(shared_store, model):
    with (
        serving_in_thread(shared_store.model_copy(update={"embeddings": True})) as url,
        http_to(url) as http,
    ):
        yield http


@pytest.fixture
def agent(graph, semantic_http):
    return Client(semantic_http, new_owner_in(graph))


def how(client):
    """What the answer and its manifest say of the model."""
    answer = client.post("/v1/context/compile", asking(PETS)).json()
    policy = data(client.get(f"/v1/context/{answer['data']['context_id']}"))["policy"]
    degraded = answer["meta"]["degraded"]
    return policy["semantic"], degraded["semantic"], degraded["vector"], degraded["embedding"]


def test_a_claim_is_found_by_its_meaning_and_unrelated_ones_are_not(agent):
    dog = said(agent, DOG)
    for statement in "The kiln reaches cone 8", "Invoices are due on Friday", "Deploys need two reviews":
        said(agent, statement)
    assert found(agent, PETS) == [dog]
    assert found(agent, "Explain photosynthesis") == []
    assert how(agent) == (True, False, "used", "enabled")


def test_by_default_only_words_are_searched(owner):
    said(owner, DOG)
    assert found(owner, PETS) == []
    assert how(owner) == (False, False, "disabled", "disabled")


def test_scripts_that_the_model_cannot_read_are_found_by_words_alone(agent):
    claims = [said(agent, text) for text in ("窑炉的温度很高", "Новая печь остыла", "ฉันชอบดื่มกาแฟ")]
    assert found(agent, "温度") == claims[:1]
    assert [found(agent, task) for task in ("我喜欢猫", "Где моя собака", "แมวนอนหลับ")] == [[], [], []]


def test_hidden_text_finds_nothing_and_moves_no_score(agent):
    colleague = agent.colleague()
    said(agent, "The dog barks")
    before = scores(agent, PETS)
    colleague.observe(DOG, ref="chat", visibility="private")
    agent.claim(agent.observe(ref="chat"))
    secret = said(colleague, DOG, visibility="private")
    assert secret in found(colleague, PETS)
    assert scores(agent, PETS) == before


@pytest.mark.parametrize("act", ["retract", "purge"])
def test_text_that_is_taken_back_leaves_the_vectors(graph, owner, operator, model, act):
    index, source = SearchIndex(model), owner.observe(DOG, ref="vet")
    owner.claim(source, owner.observe())

    def held(reader, caller):
        with index.open(reader, caller, Scope("kiln", (None,))) as (shard,):
            return bool((shard.vectors._matrix @ model.embed(DOG) > 0.99).any())

    assert context(graph, operator, index, PETS).pack.items
    assert graph.read(operator, held)
    if act == "retract":
        data(retract(owner, source))
    else:
        graph.write(operator, erase, Observation, source, purged=True, content="")
    assert not context(graph, operator, index, PETS).pack.items
    assert not graph.read(operator, held)


def test_vectors_that_followed_random_acts_answer_as_new_ones(graph, owner, operator, model):
    potters, followed = Potters(owner, seed=1), SearchIndex(model)
    for _ in range(60):
        potters.act()
        answer = context(graph, operator, followed, "iron lid")
    assert answer.pack.items
    assert answer == context(graph, operator, SearchIndex(model), "iron lid")


def test_nothing_is_embedded_on_the_event_loop(agent, model, monkeypatch):
    threads, embed = set(), model.embed
    monkeypatch.setattr(
        model, "embed", lambda text: threads.add(threading.current_thread().name) or embed(text)
    )
    for statement in DOG, "The dog barks":
        assert said(agent, statement) in found(agent, PETS)
    assert {name.partition("_")[0] for name in threads} == {"read"}


def test_a_long_backlog_is_embedded_in_the_background_and_the_answer_says_so(agent, monkeypatch):
    monkeypatch.setattr("claimgraph.graph.context.vectors.MOST_AWAITED", 5)
    dog = said(agent, DOG)
    flood(agent, [f"Shelf {n} is full" for n in range(10)])
    assert how(agent) == (False, True, "building", "enabled")
    eventually(lambda: how(agent)[0])
    assert found(agent, PETS) == [dog]


def test_a_model_loads_from_a_folder(model, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    for file in "tokenizer.json", "onnx/model.onnx":
        (tmp_path / file.removeprefix("onnx/")).symlink_to(try_to_load_from_cache(NAME, file))
    assert (embedding.load_model(str(tmp_path)).embed(DOG) == model.embed(DOG)).all()


@pytest.mark.parametrize(
    ("files", "cause"),
    [(None, "no such folder"), ([], "no tokenizer.json"), (["tokenizer.json", "model.onnx"], "Cannot load")],
)
def test_the_service_does_not_start_without_its_model(tmp_path, files, cause):
    pytest.importorskip("tokenizers", reason="needs the embeddings extra")
    folder = tmp_path / "model"
    if files is not None:
        folder.mkdir()
        for file in files:
            (folder / file).write_text("Not a model")
    settings = Settings(data=tmp_path / "store", embeddings=True, embedding_model=str(folder))
    run = run_command(settings, "serve", "--port", "0", timeout=120)
    assert (run.returncode, run.stdout) == (1, "")
    assert cause in " ".join(run.stderr.split())
    assert "Traceback" not in run.stderr


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(Unavailable, match=r"claimgraph\[embeddings\]"):
        embedding.load_model("./model")


def test_the_libraries_load_only_when_embeddings_are_on(tmp_path):
    script = f"""
import sys, claimgraph.api.app
from claimgraph.api.settings import Settings
Settings(data={str(tmp_path)!r}, neo4j=None, embeddings=False).open_graph().index
print(sorted({{"huggingface_hub", "onnxruntime", "tokenizers"}} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
