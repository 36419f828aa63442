"""The command line without a process for each command, for tests that run many."""

import json
import os

from typer.testing import CliRunner

from claimgraph.api.cli.main import application
from tests.servers import environment

HOSTILE = "[bold]x[/red] :smile: \x1b[2J\x9b31m\r\n\u202e"
ESCAPED = r"[bold]x[/red] :smile: \x1b[2J\x9b31m\r\n\u202e"


class InProcess:
    def __init__(self, settings):
        self._runner = CliRunner(env=dict.fromkeys(os.environ) | environment(settings))

    def text(self, *arguments):
        return self._run(arguments, 0).stdout_bytes.decode()

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def refusal(self, *arguments):
        message = self._run(arguments, 1).stderr_bytes.decode()
        assert message.startswith("claimgraph: "), message
        return message

    def _run(self, arguments, status):
        run = self._runner.invoke(
            application(arguments[0]), list(map(str, arguments)), catch_exceptions=False
        )
        assert run.exit_code == status, run.output
        return run
