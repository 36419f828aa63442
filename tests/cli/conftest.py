import json

import pytest

from tests.servers import run_command


class CommandLine:
    """The installed command, run as a process."""

    def __init__(self, settings):
        self.settings = settings

    def text(self, *arguments):
        run = run_command(self.settings, *arguments)
        assert run.returncode == 0, run.stderr
        return run.stdout

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def refusal(self, *arguments):
        run = run_command(self.settings, *arguments)
        assert run.returncode == 1, run.stdout + run.stderr
        assert run.stderr.startswith("claimgraph: "), run.stderr
        return run.stderr


@pytest.fixture
def cli(shared_store, owner):
    """The command line, on the organization that `owner` reaches through the running service."""
    return CommandLine(shared_store.model_copy(update={"org": owner.org_id}))


@pytest.fixture
def fresh_cli(empty_store):
    return CommandLine(empty_store)
