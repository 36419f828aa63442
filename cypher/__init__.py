"""Every Cypher statement, one named file each.

Values always travel as parameters. `{{name}}` stands for a file in `fragments/`, or for one of the few things
that Cypher cannot take as a parameter and still plan well: a relationship type, a depth, an index's name.
"""

import re
from functools import cache
from importlib.resources import files


@cache
def statement(name: str, /, **identifiers: str) -> str:
    """The text of a statement such as `store/get`. Identifiers come from the source, never from a caller."""

    def fill(slot: re.Match[str]) -> str:
        return (
            identifiers[slot[1]]
            if slot[1] in identifiers
            else statement(f"fragments/{slot[1]}", **identifiers)
        )

    text = files(__name__).joinpath(*f"{name}.cypher".split("/")).read_text("utf-8")
    return re.sub(r"\{\{(\w+)\}\}", fill, text.strip())
