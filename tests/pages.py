"""Runs the examples on a page of the manual, as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def page(name, *sections):
    """The text of a page, or of those of its sections that are named."""
    text = (ROOT / name).read_text("utf-8")
    parts = dict(part.partition("\n")[::2] for part in text.split("\n## "))
    return "".join(parts[section] for section in sections) if sections else text


def blocks(text, language):
    return [code for kind, code in re.findall(r"```(\w*)\n(.*?)```", text, re.DOTALL) if kind == language]


def run_python(text, folder, **settings):
    """The blocks are one program, except those that begin by naming a file. Gives what it printed."""
    for block in blocks(text, "python"):
        named = re.match(r"# (\w+\.py)\n", block)
        with (folder / (named[1] if named else "main.py")).open("a", encoding="utf-8") as file:
            file.write(block)
    return _run([sys.executable, "main.py"], folder, settings)


def run_shell(text, folder, **settings):
    return _run(["bash", "-ec", "".join(blocks(text, "sh"))], folder, settings)


def require_shown(text, printed):
    """Each block with no language is output, in which an ellipsis stands for the rest of a word."""
    assert blocks(text, "")
    for block in blocks(text, ""):
        assert re.search(r"\S*".join(map(re.escape, block.split("…"))), printed), f"{block}\n{printed}"


def _run(command, folder, settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CLAIMGRAPH_")}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    usual = {"PATH": path, "NO_PROXY": "*", "COLUMNS": "200", "PYTHONUTF8": "1"}
    ran = subprocess.run(
        command, cwd=folder, env=inherited | usual | settings, capture_output=True, encoding="utf-8"
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout
