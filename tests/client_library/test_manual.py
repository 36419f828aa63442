import re
import subprocess
import sys

from claimgraph.api.client import Client
from tests.pages import ROOT, blocks, page, require_shown, run_python, run_shell

TYPED = """
from typing import assert_type

from claimgraph.api.client import AsyncClient, Client
from claimgraph.graph.evidence.explanation import Explanation
from claimgraph.graph.evidence.observations import Receipt
from claimgraph.graph.evidence.views import ClaimView
from claimgraph.graph.managed.records import Space


async def both(blocking: Client, awaited: AsyncClient) -> None:
    assert_type(blocking.observe("", subject_id="", kind="decision", source=""), Receipt)
    assert_type(await awaited.observe("", subject_id="", kind="decision", source=""), Receipt)
    assert_type(Client.open().using(timeout=1).explain(""), Explanation)
    assert_type(await AsyncClient.open().using(timeout=1).why(""), Explanation)
    assert_type(list(blocking.claims()), list[ClaimView])
    assert_type([each async for each in awaited.claims()], list[ClaimView])
    assert_type(blocking.call("spaces.get", "", returns=Space), Space)
    assert_type([each async for each in awaited.each("spaces.list", returns=Space)], list[Space])
    assert_type(list(blocking.lineage("")), list[str])
    # Strict mode reports each of these comments that is not needed.
    blocking.observe("", subject_id="", kind="rumour", source="")  # type: ignore[arg-type]
    blocking.claim("", subject_id="")  # type: ignore[call-arg]
    awaited.why("").status  # type: ignore[attr-defined]
    await blocking.why("")  # type: ignore[misc]
"""


def test_the_readme_reaches_an_evidence_chain_both_ways(tmp_path):
    examples, store = (
        page("README.md", "Ask why", "From Python"),
        {"CLAIMGRAPH_DATA": str(tmp_path / "store")},
    )
    require_shown(examples, run_shell(examples, tmp_path, **store) + run_python(examples, tmp_path, **store))
    assert len(blocks(examples, "python")[0].splitlines()) <= 10


def test_the_tutorial_ends_in_a_verified_bundle(tmp_path):
    tutorial = page("docs/tutorial.md")
    require_shown(tutorial, run_python(tutorial, tmp_path) + run_shell(tutorial, tmp_path))


def test_the_clients_page_runs_as_it_is_written(url, owner, tmp_path):
    text = page("docs/client.md")
    require_shown(text, run_python(text, tmp_path, CLAIMGRAPH_URL=url, CLAIMGRAPH_KEY=owner.secret))


def test_every_call_is_in_the_manual():
    text = page("docs/client.md")
    assert [name for name in dir(Client) if name[0] != "_" and not re.search(f"`{name}[(`]", text)] == []


def test_a_users_type_checker_sees_real_types_for_both_clients(tmp_path):
    # A type checker cannot follow the editable install's mapping of folders to package names.
    (tmp_path / "claimgraph").mkdir()
    for package in ("graph", "api", "cypher"):
        (tmp_path / "claimgraph" / package).symlink_to(ROOT / package)
    (tmp_path / "typed.py").write_text(TYPED)
    (tmp_path / "manual.py").write_text("".join(blocks(page("docs/client.md"), "python")), "utf-8")
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "typed.py", "manual.py"]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
