"""The statements in `analysis/`, which analysts paste into Neo4j Browser. Each describes itself.

The first line says what it answers, and a line `// $name: meaning` declares each parameter.
"""

import re
from dataclasses import dataclass
from importlib.resources import files

from claimgraph.cypher import statement


@dataclass(frozen=True)
class Analysis:
    name: str
    answers: str
    parameters: dict[str, str]
    text: str

    @property
    def is_audit(self) -> bool:
        """Any row of an audit is a fault in the graph."""
        return self.name.startswith("audit_")


def library() -> dict[str, Analysis]:
    listed = files("claimgraph.cypher").joinpath("analysis").iterdir()
    names = sorted(file.name.removesuffix(".cypher") for file in listed if file.name.endswith(".cypher"))
    return {name: _described(name, statement(f"analysis/{name}")) for name in names}


def _described(name: str, text: str) -> Analysis:
    parameters = dict(re.findall(r"^// \$(\w+): (.+)$", text, re.MULTILINE))
    return Analysis(name, text.splitlines()[0].removeprefix("// "), parameters, text)
