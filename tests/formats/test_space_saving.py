"""A Space's export, written to a file as it is read. tests/spaces/test_moving.py covers what it holds."""

import json
import tracemalloc

import pytest

from claimgraph.graph.formats import selection
from claimgraph.graph.formats.space import exporting, saving
from claimgraph.graph.store import reader
from tests.client import data
from tests.erasure.acts import conversation, delete, remembered
from tests.formats.titen_lines import claim, imported, observation, project


def test_the_file_is_the_routes_document_in_batches_of_any_size(
    owner, graph, operator, monkeypatch, tmp_path
):
    space = owner.space()
    place = {"subject_id": space, "project_id": space}
    _, said = conversation(owner, space, 'Two\nlines, "quoted".')
    conversation(owner, space, "Another.")
    remembered(owner, space, "Fire on Mondays.")
    cited = data(owner.post(f"/v1/messages/{said}/cite"))["observation_id"]
    kept = [owner.claim(cited, statement=f"Shelf {n} is full.", **place) for n in range(3)]
    last = owner.claim(binned := owner.observe(**place), **place)
    for n in range(3):
        last = owner.claim(last, cited, statement=f"Step {n}.", **place)
    data(delete(owner, binned, "trash"))
    whole = graph.read(operator, exporting.export_space, space).model_dump(mode="json", exclude_none=True)

    monkeypatch.setattr(selection, "BATCH", 2)
    monkeypatch.setattr(exporting, "BATCH", 2)
    graph.read(operator, saving.save, space, path := tmp_path / "space.json")

    saved = json.loads(text := path.read_text())
    assert saved == whole | {"exported_at": saved["exported_at"]}
    assert ([each["id"] for each in saved["claims"]], saved["left_out"]) == (kept, 4)
    assert text == json.dumps(saved, indent=2) + "\n"


@pytest.mark.sqlite_only
def test_a_space_is_not_held_in_memory(owner, graph, operator, monkeypatch, tmp_path):
    imported(owner, space := project())
    for _ in range(10):
        seen = [observation(project_id=space["id"], content="e" * 30_000) for _ in range(25)]
        imported(owner, *seen, *(claim(each, project_id=space["id"]) for each in seen))
    monkeypatch.setattr(selection, "BATCH", 5)
    monkeypatch.setattr(reader, "LARGEST_SCAN_PAGE", 5)
    monkeypatch.setitem(reader.Reader.scan.__kwdefaults__, "expected", 5)
    graph.read(operator, saving.save, space["id"], tmp_path / "warm.json")
    tracemalloc.start()
    try:
        size = graph.read(operator, saving.save, space["id"], tmp_path / "space.json")
        assert tracemalloc.get_traced_memory()[1] < size / 4
    finally:
        tracemalloc.stop()
