from pathlib import Path

import pytest
import typer

from claimgraph.api.cli.main import app
from claimgraph.api.settings import Settings

MANUAL = "\n".join(page.read_text("utf-8") for page in (Path(__file__).parents[2] / "docs").glob("*.md"))


def commands(group, name):
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} {word}")
        else:
            yield pytest.param(f"{name} {word}", command, id=f"{name} {word}")


@pytest.mark.parametrize(("name", "command"), list(commands(typer.main.get_command(app), "claimgraph")))
def test_every_command_and_flag_is_in_the_manual(name, command):
    flags = [option.opts[0] for option in command.params if option.opts[0].startswith("--")]
    assert [word for word in (name, *flags) if word not in MANUAL] == []


def test_every_setting_is_in_the_manual():
    assert [name for name in Settings.model_fields if f"CLAIMGRAPH_{name.upper()}" not in MANUAL] == []
