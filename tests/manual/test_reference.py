import re

import pytest
import typer

from claimgraph.api.cli.main import application
from claimgraph.api.settings import Settings
from tests.manual import routes
from tests.pages import ROOT

PAGES = {page: page.read_text("utf-8") for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
MANUAL, COMMANDS = "\n".join(PAGES.values()), PAGES[ROOT / "docs" / "commands.md"]


def commands(group, name):
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} {word}")
        else:
            yield pytest.param(f"{name} {word}", command, id=f"{name} {word}")


@pytest.mark.parametrize(
    ("name", "command"), list(commands(typer.main.get_command(application()), "claimgraph"))
)
def test_every_command_and_flag_is_in_the_manual(name, command):
    flags = [option.opts[0] for option in command.params if option.opts[0].startswith("--")]
    assert name in COMMANDS
    assert [flag for flag in flags if not re.search(f"{flag}(?![\\w-])", MANUAL)] == []


def test_every_setting_is_in_the_manual():
    assert [name for name in Settings.model_fields if f"`CLAIMGRAPH_{name.upper()}`" not in COMMANDS] == []


def test_the_page_of_routes_is_current():
    assert PAGES[routes.PAGE] == routes.written(), "Run `python -m tests.manual.routes`."


def test_the_readme_leads_to_every_page():
    readme = PAGES[ROOT / "README.md"]
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in readme] == ["README.md"]


def anchors(text):
    headings = re.findall("^#+ (.*)", text, re.MULTILINE)
    return {"", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)}


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub("```.*?```|`.*?`", "", PAGES[page], flags=re.DOTALL)
    for file, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        assert anchor in anchors(PAGES.get(target, "")), f"{file}#{anchor}"
