"""A note's YAML front matter. Values stay text, so the tags `no` and `1.10` are kept as written."""

import re
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from claimgraph.graph.inputs import LARGEST_METADATA, require_storable

DEEPEST = 20
MARKING = re.compile(r"""\bsensitivity["']?[ \t]*:""", re.IGNORECASE)
"""An attempt to give a sensitivity, however wrong the YAML around it is."""


class _Loader(yaml.BaseLoader):
    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            # A few lines of them can stand for gigabytes.
            raise ValueError("it uses a YAML alias")
        if self._depth == DEEPEST:
            raise ValueError(f"it is nested more than {DEEPEST} levels deep")
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(node, yaml.ScalarNode):
            require_storable(node.value)
        return node


def split(text: str) -> tuple[dict[str, Any], str, str | None]:
    """The front matter, the body, and why the front matter could not be read, if it could not."""
    handler, text = YAMLHandler(), text.lstrip("\n").rstrip()
    if not handler.detect(text):
        return {}, text, None
    try:
        written, body = handler.split(text)
    except ValueError:
        return {}, text, "The front matter has no closing ---, so it was read as part of the note."
    try:
        if len(written) > LARGEST_METADATA:
            raise ValueError(f"it is longer than {LARGEST_METADATA:,} characters")
        matter = handler.load(written, Loader=_Loader) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        why = f"it is not valid YAML at line {mark.line + 1}" if mark else "it is not valid YAML"
    except (ValueError, OverflowError) as error:
        why = str(error)
    else:
        if isinstance(matter, dict) and (matter or not written.strip()):
            return matter, body.lstrip("\n"), None
        if matter and MARKING.search(written):
            return {}, text, 'The front matter has no "name: value", so it was read as part of the note.'
        return {}, text, None  # The dashes were horizontal rules.
    return {}, body.lstrip("\n"), f"The front matter was left out: {why}."
