"""The installed command, run as a process."""

import json

from tests.servers import run_command


class CommandLine:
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
