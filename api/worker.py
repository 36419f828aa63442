"""One serving process, set up from the environment."""

import ctypes
import gc
import logging
import os
import platform
import signal
import sys
from multiprocessing import parent_process
from multiprocessing.process import BaseProcess
from pathlib import Path
from threading import Thread

from claimgraph.api.app import Service
from claimgraph.api.settings import Settings
from claimgraph.api.wire.metrics import SHARED_FOLDER_VARIABLE
from claimgraph.api.wire.operations import OperatorSettings

_M_ARENA_MAX = -8


def service() -> Service:
    _share_one_heap()
    # A warning can quote the value that it is about.
    logging.captureWarnings(True)
    settings, pool = Settings(), os.environ.get(SHARED_FOLDER_VARIABLE)
    operator = OperatorSettings(settings.operator_token, settings.backups, Path(pool) if pool else None)
    app = Service(settings.open_graph(), operator)
    # While a long job runs in a thread, the event loop waits this long for each turn of its own.
    sys.setswitchinterval(0.0005)
    # Large walks make many objects and no cycles, and would set off the collector again and again.
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)
    if supervisor := parent_process():
        Thread(target=_stop_after, args=(supervisor,), name="orphan-watch", daemon=True).start()
    return app


def _share_one_heap() -> None:
    """glibc gives each thread a heap, and what an index's builder frees in its own is lost to the others."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _stop_after(supervisor: BaseProcess) -> None:
    """Workers that outlived a killed supervisor would keep the port from its successor."""
    supervisor.join()
    os.kill(os.getpid(), signal.SIGTERM)
