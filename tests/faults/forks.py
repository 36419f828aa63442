"""Runs `claimgraph` in a fork of a process that has already imported it, so that a restart is cheap."""

import multiprocessing
import os
import re
import signal
import sys
from contextlib import contextmanager
from importlib import import_module

from tests.servers import environment
from tests.waiting import GIVE_UP_SECONDS

PRELOADED = [
    "claimgraph.api.cli.main",
    "claimgraph.api.worker",
    "claimgraph.graph.audit.verification",
    "claimgraph.graph.context.index",
    "claimgraph.graph.store.neo4j.engine",
    "claimgraph.graph.store.sqlite.engine",
    "pytest",
    "rich.table",
    "uvloop",
    __name__,
]

_forking = multiprocessing.get_context("forkserver")
_forking.set_forkserver_preload(PRELOADED)


class Fork:
    """`constants` maps names such as "api.wire.pacing.MOST_CONNECTIONS" to other values.

    Those in `later` are set when the test calls `change_constants`.
    """

    def __init__(self, settings, *arguments, constants=(), later=()):
        reading, writing = _forking.Pipe(duplex=False)
        words = list(map(str, arguments))
        self.process = _forking.Process(
            target=_run,
            args=(environment(settings), words, dict(constants), dict(later), writing),
            daemon=True,
        )
        with reading, writing:
            self.process.start()
            self.output = os.fdopen(os.dup(reading.fileno()))

    def change_constants(self):
        os.kill(self.process.pid, signal.SIGUSR1)

    def wait(self):
        self.process.join(GIVE_UP_SECONDS)
        return self.process.exitcode

    def kill(self):
        self.process.kill()
        self.process.join()
        self.output.close()


class Server(Fork):
    def __init__(self, settings, constants=(), later=()):
        super().__init__(settings, "serve", "--port", 0, constants=constants, later=later)

    def listening(self):
        for line in self.output:
            if found := re.search(r"Listening on (http://\S+)", line):
                self.url = found[1]
                return self
        raise AssertionError("The server did not start.")


@contextmanager
def serving(settings, constants=(), later=()):
    server = Server(settings, constants, later)
    try:
        yield server.listening()
    finally:
        server.kill()


def require_intact(settings):
    verify = Fork(settings, "verify")
    with verify.output:
        said = verify.output.read()
    assert verify.wait() == 0, f"verify failed: {said}"


def _set(constants):
    for name, value in constants.items():
        module, _, constant = f"claimgraph.{name}".rpartition(".")
        assert hasattr(import_module(module), constant), name
        setattr(import_module(module), constant, value)


def _run(variables, arguments, constants, later, output):
    os.environ.clear()
    os.environ.update(variables)
    _set(constants)
    signal.signal(signal.SIGUSR1, lambda *_: _set(later))
    sys.stdout = os.fdopen(output.fileno(), "w", buffering=1, closefd=False)
    sys.argv = ["claimgraph", *arguments]
    import_module("claimgraph.api.cli.main").main()
