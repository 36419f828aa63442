"""One serving process, set up from the environment."""

import gc
import sys
from importlib import import_module

from claimgraph.api.app import Service
from claimgraph.api.settings import Settings


def service() -> Service:
    app = Service(Settings().open_graph())
    # Loading it for the first request that needs it would hold up all the others.
    import_module("networkx")
    # While a long job runs in a thread, the event loop waits this long for each turn of its own.
    sys.setswitchinterval(0.0005)
    # Large walks make many objects and no cycles, and would set off the collector again and again.
    gc.freeze()
    gc.set_threshold(50_000, 10, 100)
    return app
