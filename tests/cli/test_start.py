import subprocess
import sys

import pytest

from tests.servers import COMMAND, environment

SLOW = {"cryptography", "fastapi", "httpx", "jinja2", "mcp", "neo4j", "networkx", "tantivy", "uvicorn"}


@pytest.mark.sqlite_only
def test_a_question_about_a_record_loads_no_other_command_and_no_slow_library(cli, owner):
    script = (
        "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); "
        f"runpy.run_path({COMMAND!r}, run_name='__main__')"
    )
    command = [sys.executable, "-c", script, "why", owner.claim(owner.observe())]
    run = subprocess.run(command, env=environment(cli.settings), capture_output=True, text=True, check=True)
    loaded = set(run.stderr.split())
    assert "claimgraph.api.cli.asking" in loaded
    assert loaded & {*SLOW, "claimgraph.api.cli.serving", "claimgraph.graph.work.records"} == set()
