"""Reading a note's text, as people really write and save it."""

import pytest

from claimgraph.graph.spaces.knowledge.markdown import read_note

NOTE = """---
Epistemic type: Professional advice
tags: [no, 1.10, "#Glaze"]
aliases: Tenmoku, Oil spot
related: "[[Clay]]"
---
# Iron glaze

See [[Firing_schedule_v2#Cooling|the slow cool]], not `[[inline]] #code`. #Kiln/gas, #हिन्दी, issue #12, a#b.

```
[[fenced]] #fenced
```

    [[indented]]

- item
    - nested [[Ash\\|ashes]] [[#Here]]
"""


def test_title_tags_and_links_come_from_everything_but_code():
    note = read_note("iron.md", NOTE)
    assert (note.title, note.epistemic_type, note.problems) == ("Iron glaze", "professional_advice", [])
    assert note.tags == ["1.10", "glaze", "kiln/gas", "no", "हिन्दी"]
    assert note.aliases == ["Tenmoku", "Oil spot"]
    assert [(link.target, link.heading, link.label) for link in note.links] == [
        ("Clay", None, None),
        ("Firing_schedule_v2", "Cooling", "the slow cool"),
        ("Ash", None, "ashes"),
    ]
    assert note.statement.startswith("# Iron glaze\n\nSee")


@pytest.mark.parametrize(
    "saved", ["\ufeff" + NOTE, NOTE.replace("\n", "\r\n"), NOTE.replace("\n", "\r"), f"\n{NOTE}\n\n"]
)
def test_how_a_note_was_saved_makes_no_difference(saved):
    assert read_note("iron.md", saved) == read_note("iron.md", NOTE)


@pytest.mark.parametrize(
    ("matter", "named"),
    [
        ("title: a: b", "line 2"),
        ("a: &a [x]\nb: [*a, *a]", "alias"),
        ("a: " + "[" * 5000, "nested"),
        ('a: "\\0"', "NUL"),
        ('a: "\\ud800"', "surrogate"),
        ("a: " + "x" * 16_000, "16,000"),
        ("epistemic_type: hunch", "agent_inference"),
    ],
    ids=lambda value: value[:12],
)
def test_front_matter_that_cannot_be_used_is_named_and_the_body_is_kept(matter, named):
    note = read_note("iron.md", f"---\n{matter}\n---\nBody.")
    assert named in note.problems[0]
    assert note.statement == "iron\n\nBody."


@pytest.mark.parametrize(
    "matter",
    [
        "sensitivity: secret\n---",
        "sensitivity: sensitive\na: b: c\n---",
        "sensitivity: sensitive",
        "sensitivity:sensitive\n---",
        "- sensitivity: sensitive\n---",
        "a: b\n\tsensitivity: sensitive\n---",
        '"sensitivity": sensitive\na: b: c\n---',
        "{a: b, sensitivity: sensitive\n---",
        "a: b: c\rsensitivity: sensitive\r---",
    ],
)
def test_a_sensitivity_that_cannot_be_read_is_the_strictest(matter):
    assert read_note("a.md", f"---\n{matter}\nBody.").sensitivity == "restricted"


@pytest.mark.parametrize("between", ["Just words.", "# A heading", "Sensitivity to heat varies."])
def test_text_between_horizontal_rules_is_not_front_matter(between):
    note = read_note("a.md", f"---\n{between}\n---\nMore.")
    assert between in note.statement
    assert note.sensitivity == "normal"


def test_a_long_note_is_cut_and_keeps_its_last_link():
    note = read_note("a.md", "word " * 5000 + "[[End]]")
    assert (len(note.statement), note.links[0].target) == (4000, "End")
