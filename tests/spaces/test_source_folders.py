import os

from hypothesis import given
from hypothesis import strategies as st

from claimgraph.graph.spaces.sources.items import LARGEST_TEXT, LONGEST_PASSAGE, paragraphs
from tests.spaces.bound import Bound


def test_patterns_choose_the_files_in_any_letter_case(owner, notes):
    for name in ("a.MD", "deep/er/b.txt", "c.png", ".git/d.md", "drafts/e.md", "empty.md"):
        (notes / name).parent.mkdir(parents=True, exist_ok=True)
        (notes / name).write_text("" if name == "empty.md" else name)
    (notes / "deep" / "circle").symlink_to(notes)
    bound = Bound(owner, folder={"path": "notes", "exclude": ["drafts/"]})
    assert bound.counts()[0] == "complete"
    assert bound.texts() == {"a.MD": ["a.MD"], "deep/er/b.txt": ["deep/er/b.txt"], "empty.md": []}


def test_a_link_cannot_lead_out_of_the_roots_even_after_binding(owner, notes, tmp_path):
    (tmp_path / "secret.md").write_text("Not for this organization.")
    bound = Bound(owner, folder={"path": "notes"})
    (notes / "file.md").symlink_to(tmp_path / "secret.md")
    (notes / "folder").symlink_to(tmp_path)
    assert ["leads outside" in problem for problem in bound.sync()["problems"]] == [True, True]
    notes.rename(notes.with_name("away"))
    notes.symlink_to(tmp_path)
    assert bound.counts() == ("failed", {})
    assert bound.observations() == {}


def test_what_is_not_a_small_text_file_is_named_and_holds_nothing_up(owner, notes):
    os.mkfifo(notes / "a.md")
    (notes / "b.md").write_bytes(b"x" * (LARGEST_TEXT + 1))
    (notes / "c.md").write_text("wide", "utf-16-le")
    (notes / "d.md").write_text("Fine.")
    pipe, large, wide = Bound(owner, folder={"path": "notes"}).sync()["problems"]
    assert ("ordinary file" in pipe, "2,000,000 bytes" in large, "not utf-8" in wide) == (True, True, True)


def test_long_paths_that_begin_alike_are_different_origins(owner, notes):
    for ending in "ab":
        (notes / f"{'x' * 220}{ending}.md").write_text("Same.")
    bound = Bound(owner, folder={"path": "notes"})
    bound.sync()
    refs = {each["source"]["ref"] for each in bound.observations().values()}
    assert [len(ref) for ref in refs] == [200, 200]


@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "é ", "\n", "\r\n", "# h\n\n", "b\n\n"]), st.integers(1, 40_000)),
        max_size=4,
    )
)
def test_splitting_loses_no_text_and_keeps_to_the_limit(runs):
    text = "".join(part * times for part, times in runs)
    passages = paragraphs(text)
    assert all(passage.strip() and len(passage) <= LONGEST_PASSAGE for passage in passages)
    assert "".join("".join(passages).split()) == "".join(text.split())
