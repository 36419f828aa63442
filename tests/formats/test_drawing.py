import re
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimgraph.graph.evidence.nodes import EdgeView, NodeView
from claimgraph.graph.formats.drawing import draw


def node(name, text="The kiln is hot.", type="claim", status="active"):
    return NodeView(str(name), type, text, status, "asserted", None, None, False)


def edge(source, target, type="supports", dismissed=False):
    return EdgeView(str(source), type, str(target), dismissed)


def drawn(nodes, edges=(), focus=None, href=None, **options):
    return ElementTree.fromstring(draw(nodes, edges, focus=focus, href=href, **options))


def having(picture, name):
    return [each for each in picture.iter() if name in each.get("class", "").split()]


def bounds(box):
    left, top = map(int, re.findall(r"-?\d+", box.get("transform")))
    outline = having(box, "box")[-1]
    return left, top, left + int(outline.get("width")), top + int(outline.get("height"))


def hub(count):
    claims = [node(number) for number in range(count)]
    return [node("hub", type="observation"), *claims], [edge("hub", claim.id) for claim in claims]


@given(
    st.lists(st.text(max_size=200), max_size=14),
    st.lists(st.tuples(st.integers(0, 13), st.integers(0, 13)), max_size=40, unique=True),
)
def test_any_graph_is_drawn_whole_with_its_boxes_apart_and_in_view(texts, links):
    nodes = [node(number, text) for number, text in enumerate(texts)]
    picture = drawn(nodes, [edge(*link) for link in links], expanded=[each.id for each in nodes])
    boxes = [bounds(box) for box in having(picture, "node")]
    x, y, width, height = map(int, picture.get("viewBox").split())
    assert len(boxes) == len(nodes)
    assert len(having(picture, "edge")) == sum(a != b and max(a, b) < len(nodes) for a, b in links)
    assert all(x < a and y < b and c < x + width and d < y + height for a, b, c, d in boxes)
    for a, b in combinations(boxes, 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]


def test_arrows_run_left_to_right_and_do_not_cross_needlessly():
    picture = drawn(
        [node(name) for name in "abcxyz"], [edge(*pair) for pair in ("az", "by", "cx", "ay", "bx")]
    )
    at = {box.get("data-id"): bounds(box) for box in having(picture, "node")}
    assert max(at[name][2] for name in "abc") < min(at[name][0] for name in "xyz")
    assert "".join(sorted(at, key=at.get)) in ("abczyx", "cbaxyz")


def test_more_than_eight_like_neighbours_fold_until_their_hub_is_expanded():
    assert not having(drawn(*hub(8)), "fold")
    (fold,) = having(drawn(*hub(9), expand_href=lambda name: f"?open={name}"), "fold")
    assert (having(fold, "heading")[0].text, fold.get("href")) == ("9 claims", "?open=hub.0")
    assert len(having(drawn(*hub(9), expanded=["hub"]), "node")) == 10


def test_a_crowd_of_several_kinds_folds_and_each_fold_opens_alone():
    nodes, _ = hub(15)
    edges = [edge("hub", n, ("supports", "contradicts", "qualifies")[n % 3]) for n in range(15)]
    first, *others = (each.get("href") for each in having(drawn(nodes, edges, expand_href=str), "fold"))
    opened = drawn(nodes, edges, expanded=[first], expand_href=str)
    assert {each.get("href") for each in having(opened, "fold")} == set(others)
    assert (len(others), len(having(opened, "node"))) == (2, 6)


def test_an_echo_is_drawn_after_the_run_that_was_told_its_claim():
    names = ["elsewhere", "claim", "context", "run", "echo"]
    edges = [
        edge("elsewhere", "context"),
        edge("claim", "context"),
        edge("context", "run"),
        edge("run", "echo"),
    ]
    picture = drawn(list(map(node, names)), [*edges, edge("echo", "claim", "echoes")])
    left = {each.get("data-id"): bounds(each)[0] for each in having(picture, "node")}
    assert left["claim"] < left["context"] < left["run"] < left["echo"]


def test_a_fold_hides_neither_the_focus_nor_an_unlike_neighbour():
    nodes, edges = hub(12)
    nodes[2].status, edges[2].type = "disputed", "contradicts"
    picture = drawn(nodes, edges, focus="0")
    assert {box.get("data-id") for box in having(picture, "node")} == {"hub", "0", "1", "2"}
    assert [box.get("data-id") for box in having(picture, "focus")] == ["0"]


def test_relations_differ_in_dashes_and_heads_and_are_named():
    relations = ["contradicts", "echoes", "qualifies", "supports"]
    picture = drawn([node("a"), node("b")], [edge("a", "b", relation) for relation in relations])
    lines, heads = zip(*(arrow.findall("{*}path") for arrow in having(picture, "edge")), strict=True)
    assert len({line.get("stroke-dasharray") for line in lines}) == len({h.get("d") for h in heads}) == 4
    assert list(having(picture, "legend")[0].itertext()) == relations


@pytest.mark.parametrize(("letter", "most"), [("陶", 15), ("😀", 12), ("W", 16), ("n", 27)])
def test_a_line_holds_fewer_wide_letters(letter, most):
    lines = [line.text for line in having(drawn([node("a", letter * 500)]), "text")]
    assert most - 1 <= len(lines[0]) <= most
    assert lines[-1].endswith("…")


def test_hostile_text_stays_text():
    hostile = '"><script>x</script><style/>&amp;\x00\ud800\u202e'
    picture = drawn([node(hostile, hostile, hostile, hostile)], href=lambda name: f"/explore/{name}")
    (link,) = having(picture, "node")
    assert link.find("{*}title").text == r'"><script>x</script><style/>&amp;\u0000\ud800\u202e'
    tags = {each.tag.partition("}")[2] for each in picture.iter()}
    assert tags == {"svg", "clipPath", "g", "a", "title", "rect", "text"}
    assert not any("style" in each.attrib for each in picture.iter())
