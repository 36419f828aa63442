"""Waiting for another thread or process."""

import time

GIVE_UP_SECONDS = 120
"""Only a test that is failing waits this long, so it is far more than a busy machine needs."""


def eventually(look):
    """The first true thing that `look` gives."""
    deadline = time.monotonic() + GIVE_UP_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return found
